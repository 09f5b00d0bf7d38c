// Package link puts an object's functions and data into memory, fills in the
// references between them, and registers them with the runtime.
//
// Code goes into fresh pages, which are writable until they are full and
// executable from then on. So no page is ever both, and running code is never
// disturbed. Nothing is unmapped: descriptors, itabs and function values may
// refer to code for as long as the process lives.
//
// A module is one reservation of address space, and each link takes the next part
// of each of its arenas:
//
//	| text | static data | tables | ftab | findfunctab | data sections |
//
// A call that cannot reach its target goes through a veneer: a stub among the new
// functions that makes the long jump. An address that is out of reach is loaded
// from a word of static data.
package link

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/perfmap"
)

// A Unit is what is linked at one time.
type Unit struct {
	// Symbols has the addresses of what lies in the process already. Link adds
	// those of what it places.
	Symbols *Symbols

	Funcs []object.Func
	// Static data lies beside the code, where the collector does not look.
	Static []Datum
	// Section data goes into a data section, which the collector scans. Link leaves
	// it zero, as its pointers need barriers. See goabi.DataSection for the cost.
	Section []Datum

	// Resolve runs once all of those have addresses. It gives one to every
	// other symbol that they refer to. What it makes may be shared with later units,
	// so by then nothing is left that can fail, short of the system's refusing to run code.
	Resolve func()
	// Descriptor returns the descriptor of a capture's type, after Resolve.
	Descriptor func(object.TypeID) *goabi.Type
}

// A Datum is an object's datum, with the layout that it names.
type Datum struct {
	*object.Datum
	Layout *object.Layout
}

// staticSize returns the room for d. The spare byte keeps the addresses of empty data distinct.
func (d Datum) staticSize() int { return alignUp(int(d.Layout.Size)+1, abi.PtrSize) }

var linker struct {
	sync.Mutex
	current *module // the one that is being filled
}

// Link makes u's functions callable. It is safe for concurrent use.
func Link(arch *object.Arch, u *Unit) error {
	linker.Lock()
	defer linker.Unlock()
	l := &linking{Unit: u, arch: arch, section: arrangeSection(u.Section)}
	need := l.measure()
	if uintptr(need.text) >= arch.CallReach {
		return fmt.Errorf("the program's code is too large (%d MB)", need.text>>20)
	}
	if linker.current == nil || !linker.current.fits(need) {
		m, err := newModule(arch, need)
		if err != nil {
			return fmt.Errorf("cannot reserve memory for code: %w", err)
		}
		linker.current = m
	}
	l.module = linker.current
	if err := l.commit(need); err != nil {
		return fmt.Errorf("cannot get memory for code: %w", err)
	}

	l.placeFuncs(need.text)
	content := l.placeStatic()
	variables := l.placeSection()
	if err := l.checkReach(); err != nil {
		return err
	}
	if err := l.section.register(variables); err != nil {
		return fmt.Errorf("cannot register variables: %w", err)
	}

	u.Resolve()
	l.writeStatic(content)
	if err := l.writeFuncs(); err != nil {
		// Descriptors point into this text by now, so no other code may ever be put there.
		linker.current = nil
		return err
	}
	return nil
}

// A linking is the state of one Link.
type linking struct {
	*Unit
	*module
	arch    *object.Arch
	section section

	external []object.SymbolID // the functions outside the unit that it calls; each may need a veneer
	placed   []placedFunc      // its functions and then the veneers, in order of address
	textSize int

	veneers map[object.SymbolID]uintptr // by target
	words   map[uintptr]uintptr         // where each far address is stored
}

type placedFunc struct {
	*object.Func
	entry uintptr
}

// measure bounds the room that the unit takes, and lists the external functions.
func (l *linking) measure() (need sizes) {
	seen := make([]bool, l.Symbols.len()+1)
	for i := range l.Funcs {
		f := &l.Funcs[i]
		need.text += len(f.Text) + int(f.Align)
		need.tables += goabi.TablesSize(f)
		for _, r := range f.Relocs {
			switch {
			case r.Kind == object.Address:
				need.data += abi.PtrSize // in case the symbol is far
			case r.Kind == object.Call && !seen[r.Symbol] && l.Symbols.Addr(r.Symbol) != 0:
				seen[r.Symbol] = true
				l.external = append(l.external, r.Symbol)
			}
		}
	}
	need.funcs = len(l.Funcs) + len(l.external)
	need.text = alignUp(need.text+len(l.external)*maxVeneer, pageSize)
	for _, target := range l.external {
		need.tables += veneerRoom() + len(l.Symbols.key(target))
	}
	for _, d := range l.Static {
		need.data += d.staticSize() + int(d.Layout.Align)
	}
	need.sections = int(l.section.layout.Size + l.section.layout.Align)
	return need
}

// alignUp rounds n up to a multiple of to, a power of two.
func alignUp(n, to int) int { return (n + to - 1) &^ (to - 1) }

// placeFuncs gives addresses to the functions, and to the veneers that they need.
// All of them will fit in room bytes.
func (l *linking) placeFuncs(room int) {
	base := l.text.next()
	place := func(f *object.Func) uintptr {
		l.textSize = alignUp(l.textSize, int(f.Align))
		entry := base + uintptr(l.textSize)
		l.placed = append(l.placed, placedFunc{Func: f, entry: entry})
		l.textSize += len(f.Text)
		return entry
	}
	l.placed = make([]placedFunc, 0, len(l.Funcs))
	for i := range l.Funcs {
		l.Symbols.Set(l.Funcs[i].Symbol, place(&l.Funcs[i]))
	}
	l.veneers = make(map[object.SymbolID]uintptr)
	for _, target := range l.external {
		addr := l.Symbols.Addr(target)
		// If both ends of the new text reach it, every call between them does.
		if within(l.arch.CallReach, base, addr) && within(l.arch.CallReach, base+uintptr(room), addr) {
			continue
		}
		stub := veneer(l.Symbols.key(target), l.arch.Veneer(addr))
		l.veneers[target] = place(stub)
	}
}

// placeStatic gives addresses to the static data, and returns the memory of each.
func (l *linking) placeStatic() [][]byte {
	content := make([][]byte, len(l.Static))
	for i, d := range l.Static {
		l.data.align(int(d.Layout.Align))
		memory, addr := l.data.take(d.staticSize())
		content[i] = memory
		l.Symbols.Set(d.Symbol, addr)
	}
	return content
}

// writeStatic fills in the memory that placeStatic has returned.
func (l *linking) writeStatic(content [][]byte) {
	for i, d := range l.Static {
		copy(content[i], d.Bytes)
		for _, r := range d.Refs {
			addr := l.Symbols.target(r.Symbol, r.Addend)
			binary.NativeEndian.PutUint64(content[i][r.Offset:], uint64(addr))
		}
	}
}

// writeFuncs copies and relocates the code, makes it executable, and tells the runtime.
func (l *linking) writeFuncs() error {
	if len(l.placed) == 0 {
		return nil
	}
	base := l.text.next()
	text := l.text.peek(alignUp(l.textSize, pageSize))
	end := 0
	for _, f := range l.placed {
		start := int(f.entry - base)
		l.pad(text[end:start])
		end = start + copy(text[start:], f.Text)
		for _, r := range f.Relocs {
			l.relocate(text[start+int(r.Offset):], f.entry+uintptr(r.Offset), r)
		}
	}
	l.pad(text[end:])
	if err := seal(text); err != nil {
		return fmt.Errorf("cannot make memory executable: %w", err)
	}
	l.text.Grow(len(text))
	l.registerFuncs()
	return nil
}

// registerFuncs gives the runtime the tables of the placed functions.
func (l *linking) registerFuncs() {
	funcs := make([]goabi.Func, len(l.placed))
	for i, f := range l.placed {
		funcs[i] = goabi.Func{Entry: f.entry, Tables: &f.Tables}
		perfmap.Add(f.entry, len(f.Text), f.Tables.Name)
		for _, c := range f.Captures {
			funcs[i].Captures = append(funcs[i].Captures, goabi.Capture{
				Name:   c.Name,
				Type:   l.Descriptor(c.Type).Reflect(),
				Offset: uintptr(c.Offset),
				ByRef:  c.ByRef,
			})
		}
	}
	l.runtime.Add(funcs, l.text.next())
}

// pad fills a gap between functions with instructions that trap.
func (l *linking) pad(gap []byte) {
	for i := range gap {
		gap[i] = l.arch.Fill
	}
}

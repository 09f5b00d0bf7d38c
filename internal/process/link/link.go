// Package link puts compiled functions and their data into memory, resolves the
// references between them, and registers them with the runtime.
//
// Code goes into fresh pages, which are writable until they are full and
// executable from then on. So no page is ever both, and running code is never
// disturbed. Nothing is unmapped: descriptors, itabs and function values may
// refer to code for as long as the process lives.
package link

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A Func is a compiled function.
type Func struct {
	Sym    *ir.Symbol
	Text   []byte
	Align  int // at least goabi.FuncAlign
	Relocs []Reloc
	Tables *goabi.FuncTables
}

// A Reloc is an instruction that refers to a symbol.
type Reloc struct {
	Offset int32
	Kind   RelocKind
	Sym    *ir.Symbol
	Addend int64
}

// A RelocKind says what an instruction does with a symbol.
type RelocKind uint8

const (
	Call    RelocKind = iota // through a veneer if the symbol is out of reach
	Address                  // loaded from a word nearby if the symbol is out of reach

	// The rest are plain fields, and the offset is that of the field. Mostly assembly has them.
	Relative   // four bytes: the distance from their end, which must fit
	Absolute32 // four bytes: the symbol's value, which is an offset and no address
	Absolute64 // eight bytes: the address
)

// An Arch is what the linker must know about an instruction set.
type Arch struct {
	CallReach, AddressReach uintptr
	Fill                    byte // between functions; traps

	// Veneer returns code that jumps to target and leaves the arguments alone.
	Veneer func(target uintptr) []byte
	// Patch makes the instruction at the start of text, which will run at pc,
	// refer to target or, if indirect, to the address that is stored there.
	Patch func(text []byte, pc uintptr, kind RelocKind, target uintptr, indirect bool)
}

// A Unit is what is linked at one time.
type Unit struct {
	Funcs []*Func
	// Data goes outside the heap, so it must refer only to what is never freed.
	Data []*ir.Symbol
	// Variables go into a data section, which the collector scans. Link leaves them
	// zero, as their pointers need barriers. See goabi.DataSection for the cost.
	Variables []*ir.Symbol
	// Resolve runs once all of those have addresses. It gives one to every
	// other symbol that they refer to.
	Resolve func()
}

var linker struct {
	sync.Mutex
	current *module
}

// Link makes u's functions callable. It is safe for concurrent use.
func Link(arch *Arch, u *Unit) error {
	linker.Lock()
	defer linker.Unlock()
	need := u.measure()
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
	l := &linking{arch: arch, module: linker.current, words: make(map[uintptr]uintptr)}
	if err := l.commit(need); err != nil {
		return fmt.Errorf("cannot get memory for code: %w", err)
	}
	if err := placeVariables(u.Variables); err != nil {
		return fmt.Errorf("cannot get memory for variables: %w", err)
	}
	return l.link(u, need)
}

// maxVeneer bounds the size of a veneer, padding included.
const maxVeneer = 32

// measure bounds the room that u takes.
func (u *Unit) measure() (s sizes) {
	far := make(map[*ir.Symbol]bool)
	for _, f := range u.Funcs {
		s.text += len(f.Text) + f.Align
		s.tables += f.Tables.Size()
		for _, r := range f.Relocs {
			if r.Kind == Address {
				s.data += 8
			} else if r.Kind == Call && r.Sym.Addr != 0 {
				far[r.Sym] = true
			}
		}
	}
	s.funcs = len(u.Funcs) + len(far)
	s.text = alignUp(s.text+len(far)*maxVeneer, pageSize)
	for sym := range far {
		s.tables += veneerRoom() + len(sym.Name)
	}
	for _, d := range u.Data {
		s.data += alignUp(int(d.Data.Layout.Size)+1, 8) + int(d.Data.Layout.Align)
	}
	return s
}

func alignUp(n, to int) int { return (n + to - 1) &^ (to - 1) }

type linking struct {
	*module
	arch    *Arch
	veneers map[*ir.Symbol]*ir.Symbol
	words   map[uintptr]uintptr // where each far address is stored
}

func (l *linking) link(u *Unit, need sizes) error {
	funcs := l.withVeneers(u.Funcs, need.text)
	base, size := l.text.next(), 0
	tables, entries := make([]*goabi.FuncTables, len(funcs)), make([]uintptr, len(funcs))
	for i, f := range funcs {
		size = alignUp(size, f.Align)
		f.Sym.Addr = base + uintptr(size)
		tables[i], entries[i] = f.Tables, f.Sym.Addr
		size += len(f.Text)
	}
	content := make([][]byte, len(u.Data))
	for i, d := range u.Data {
		l.data.align(int(d.Data.Layout.Align))
		// The spare byte keeps the addresses of empty data distinct.
		content[i], d.Addr = l.data.take(alignUp(int(d.Data.Layout.Size)+1, 8))
	}
	u.Resolve()

	for i, d := range u.Data {
		copy(content[i], d.Data.Bytes)
		for _, r := range d.Data.Refs {
			binary.NativeEndian.PutUint64(content[i][r.Offset:], uint64(address(r.Sym, r.Addend)))
		}
	}
	if len(funcs) == 0 {
		return nil
	}
	text := l.text.peek(alignUp(size, pageSize))
	for i := range text {
		text[i] = l.arch.Fill
	}
	for _, f := range funcs {
		code := text[f.Sym.Addr-base:]
		copy(code, f.Text)
		for _, r := range f.Relocs {
			if !l.relocate(code[r.Offset:], f.Sym.Addr+uintptr(r.Offset), r) {
				return fmt.Errorf("%s cannot reach %s, which lies more than 2 GB away", f.Sym.Name, r.Sym.Name)
			}
		}
	}
	if err := seal(text); err != nil {
		return fmt.Errorf("cannot make memory executable: %w", err)
	}
	l.text.Grow(len(text))
	l.runtime.Add(tables, entries, l.text.next())
	return nil
}

func address(sym *ir.Symbol, addend int64) uintptr {
	if sym.Addr == 0 {
		panic("undefined symbol " + sym.Name)
	}
	return sym.Addr + uintptr(addend)
}

func within(reach, x, y uintptr) bool { return max(x, y)-min(x, y) < reach }

// withVeneers adds a veneer for each callee that some part of the next size bytes of text cannot reach.
func (l *linking) withVeneers(funcs []*Func, size int) []*Func {
	l.veneers = make(map[*ir.Symbol]*ir.Symbol)
	first, last := l.text.next(), l.text.next()+uintptr(size)
	all := funcs[:len(funcs):len(funcs)]
	for _, f := range funcs {
		for _, r := range f.Relocs {
			to := r.Sym.Addr
			if r.Kind != Call || to == 0 || l.veneers[r.Sym] != nil ||
				within(l.arch.CallReach, first, to) && within(l.arch.CallReach, last, to) {
				continue
			}
			text := l.arch.Veneer(to)
			l.veneers[r.Sym] = &ir.Symbol{Name: r.Sym.Name}
			all = append(all, &Func{Sym: l.veneers[r.Sym], Text: text, Align: goabi.FuncAlign, Tables: veneerInfo(r.Sym, len(text))})
		}
	}
	return all
}

// veneerInfo describes a veneer to the profiler, which alone can meet one. It has
// no stack maps, so it is never preempted.
func veneerInfo(target *ir.Symbol, size int) *goabi.FuncTables {
	info := goabi.FuncInfo{Name: target.Name + "-veneer", Wrapper: true, Size: int32(size), Files: []string{"<autogenerated>"}}
	info.Tables[goabi.PCSP] = []goabi.PCValue{{Value: 0}}
	info.Tables[goabi.PCFile] = []goabi.PCValue{{Value: 0}}
	info.Tables[goabi.PCLine] = []goabi.PCValue{{Value: 1}}
	return info.Encode()
}

// veneerRoom bounds the tables of a veneer, without the name of its target.
var veneerRoom = sync.OnceValue(func() int { return veneerInfo(new(ir.Symbol), maxVeneer).Size() })

// relocate completes the start of text, which will lie at pc. It reports whether the symbol is in reach.
func (l *linking) relocate(text []byte, pc uintptr, r Reloc) bool {
	target := address(r.Sym, r.Addend)
	switch r.Kind {
	case Relative:
		distance := int64(target) - int64(pc+4)
		binary.NativeEndian.PutUint32(text, uint32(distance))
		return distance == int64(int32(distance))
	case Absolute32:
		binary.NativeEndian.PutUint32(text, uint32(target))
	case Absolute64:
		binary.NativeEndian.PutUint64(text, uint64(target))
	default:
		l.patch(text, pc, r)
	}
	return true
}

// patch completes a Call or an Address, which reach any symbol.
func (l *linking) patch(text []byte, pc uintptr, r Reloc) {
	target, indirect := address(r.Sym, r.Addend), false
	if veneer := l.veneers[r.Sym]; r.Kind == Call && veneer != nil {
		target = veneer.Addr
	} else if r.Kind == Address && !within(l.arch.AddressReach, pc, target) {
		if l.words[target] == 0 {
			var word []byte
			word, l.words[target] = l.data.take(8)
			binary.NativeEndian.PutUint64(word, uint64(target))
		}
		target, indirect = l.words[target], true
	}
	l.arch.Patch(text, pc, r.Kind, target, indirect)
}

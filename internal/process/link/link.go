// Package link puts an object's functions and data into memory, fills in the
// references between them, and registers them with the runtime.
//
//	functions, data -> LayOut -> Unit -> Link -> code that can run
//
// The first step does all that needs no address. It is taken once for a program,
// however many instances that has, and the cache keeps its result.
//
// Code goes into fresh pages, which are writable until they are full and
// executable from then on. So no page is ever both, and running code is never
// disturbed. No address is used twice: descriptors, itabs and function values may
// refer to code for as long as the process lives. Its memory can be freed; see free.go.
//
// A module is one reservation of address space, and each link takes the next part
// of each of its arenas:
//
//	| text | static data | tables | ftab | findfunctab | data sections |
//
// A call that cannot reach its target goes through a veneer: a stub after the new
// functions that makes the long jump. An address that is out of reach is loaded
// from a word of static data.
package link

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/perfmap"
)

// A Binding is what one link of a unit needs to know about the process.
type Binding struct {
	// Symbols has the addresses of what lies in the process already. Link adds
	// those of what it places.
	Symbols *Symbols

	// Resolve runs once the unit's own symbols have addresses. It gives one to every
	// other symbol that they refer to. What it makes may be shared with later units,
	// so by then nothing is left that can fail, short of the system's refusing to run code.
	Resolve func()
	// Descriptor returns the descriptor of a capture's type, after Resolve.
	Descriptor func(object.TypeID) *goabi.Type

	// Tombstone is the function that is to take the calls of the unit's own once it has been
	// freed, or 0 if it is not for [Retire]. It is the same for all units, and never returns.
	Tombstone uintptr
	// Transient says that the unit will be freed, and that others like it will follow.
	Transient bool
}

// A Placement says where a link has put a unit.
type Placement struct {
	TextStart, TextEnd uintptr // of its functions, without the veneers

	module     *module
	text, data stretch // of the module's arenas
	entombed   bool    // its text lies over tombstones
}

var linker struct {
	sync.Mutex
	current *module // the one that is being filled
}

// Link makes u's functions callable. It is safe for concurrent use.
func Link(arch *object.Arch, u *Unit, b Binding) (Placement, error) {
	linker.Lock()
	defer linker.Unlock()
	need := u.need()
	if b.Transient {
		need.tables = goabi.SharedRoom(need.tables)
	}
	if linker.current == nil || !linker.current.fits(need) {
		m, err := newModule(arch, need)
		if err != nil {
			return Placement{}, fmt.Errorf("cannot reserve memory for code: %w", err)
		}
		linker.current = m
	}
	l := &linking{Unit: u, Binding: b, module: linker.current, arch: arch}
	if err := l.layTombstones(); err != nil {
		linker.current = nil // A part of its text may be gone.
		return Placement{}, fmt.Errorf("cannot map memory for code: %w", err)
	}
	if err := l.commit(need); err != nil {
		return Placement{}, fmt.Errorf("cannot get memory for code: %w", err)
	}

	l.place(need)
	if err := l.checkReach(); err != nil {
		return Placement{}, err
	}
	if err := l.copyChunks(); err != nil {
		return Placement{}, err
	}
	if err := l.registerSection(); err != nil {
		return Placement{}, fmt.Errorf("cannot register variables: %w", err)
	}

	b.Resolve()
	l.relocateData()
	if err := l.finishText(); err != nil {
		// Descriptors point into this text by now, so no other code may ever be put there.
		linker.current = nil
		return Placement{}, err
	}
	return l.placement(), nil
}

// A linking is the state of one Link.
type linking struct {
	*Unit
	Binding
	*module
	arch *object.Arch

	// Where each segment lies. The memory of the text has room for the veneers too.
	memory [numSegments][]byte
	base   [numSegments]uintptr

	veneers map[object.SymbolID]uintptr // by target
	words   map[uintptr]uintptr         // where each far address is stored
}

// need bounds the room that u takes in a module.
func (u *Unit) need() sizes {
	room := func(s Segment) int { return u.Segments[s].Size + u.Segments[s].Align }
	farWords := len(u.Addresses) + len(u.Relocs) + 1 // and one for their alignment
	return sizes{
		text:     alignUp(room(Text)+(len(u.Callees)+1)*maxVeneer, pageSize),
		data:     room(Static) + farWords*abi.PtrSize,
		tables:   room(Tables) + goabi.SharedRoom(maxVeneerTables),
		funcs:    len(u.Funcs.Funcs) + 1, // and the veneers
		sections: room(Section),
	}
}

// place finds memory for the segments, and gives the unit's symbols their addresses.
func (l *linking) place(need sizes) {
	// The text is not used up until it is sealed, since a module's functions must leave no gap.
	l.memory[Text], l.base[Text] = l.text.peek(need.text), l.text.next()
	take := func(s Segment, from *arena) {
		from.align(l.Segments[s].Align)
		l.memory[s], l.base[s] = from.take(l.Segments[s].Size)
	}
	take(Static, &l.data)
	take(Section, &l.sections)
	if l.Transient {
		l.memory[Tables] = make([]byte, l.Segments[Tables].Size) // The module takes only what it lacks.
	} else {
		take(Tables, &l.tables)
	}

	for i, p := range l.Places {
		if p != 0 {
			l.Symbols.Set(l.First+object.SymbolID(i), l.base[p.segment()]+uintptr(p.offset()))
		}
	}
}

func (l *linking) memoryOf(c *Chunk) []byte { return l.memory[c.Segment][c.Offset:][:c.Content.Len()] }

// copyChunks fills the segments. Most of the time goes to the system, which has to
// find a page for each that is touched, and can do so on several cores at once.
func (l *linking) copyChunks() error {
	if !l.Transient {
		preferHugePages(l.memory[Text])
		preferHugePages(l.memory[Tables])
	}
	errs := make([]error, len(l.Chunks))
	var taken atomic.Int64
	work := func() {
		for {
			i := int(taken.Add(1)) - 1
			if i >= len(l.Chunks) {
				return
			}
			c := &l.Chunks[i]
			errs[i] = c.Content.CopyTo(l.memoryOf(c))
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, l.Segments[Text].Size/chunkSize) {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return errors.Join(errs...)
}

// registerSection has the collector scan the section from now on.
func (l *linking) registerSection() error {
	if len(l.memory[Section]) == 0 {
		return nil
	}
	data := goabi.DataSection{Memory: l.memory[Section], PtrBytes: int(l.Pointers.PtrBytes), Mask: l.Pointers.Mask}
	return data.Register()
}

// finishText relocates the code, makes it executable, and tells the runtime.
func (l *linking) finishText() error {
	if len(l.Funcs.Funcs) == 0 {
		return nil
	}
	veneers, size := l.writeVeneers()
	l.relocateText()
	text := l.memory[Text][:alignUp(size, pageSize)]
	pad(text[size:], l.arch)
	if err := seal(text); err != nil {
		return fmt.Errorf("cannot make memory executable: %w", err)
	}
	l.text.Grow(len(text))

	if l.Transient {
		l.runtime.AddShared(&l.Funcs, l.base[Text], l.memory[Tables], l.Descriptor)
	} else {
		l.runtime.Add(&l.Funcs, l.base[Text], l.tables.offsetOf(l.base[Tables]), l.Descriptor)
	}
	if veneers != nil {
		l.runtime.AddShared(&veneers.Index, l.base[Text], veneers.Data, nil)
	}
	l.runtime.Extend(l.text.next())
	if perfmap.Enabled() {
		l.listForPerf(veneers, size)
	}
	return nil
}

// listForPerf names the functions and any veneers, which together have size bytes.
func (l *linking) listForPerf(veneers *goabi.TableWriter, size int) {
	funcs := l.Funcs.Funcs
	if veneers != nil {
		funcs = slices.Concat(funcs, veneers.Index.Funcs)
	}
	for i, f := range funcs {
		end := size
		if i+1 < len(funcs) {
			end = int(funcs[i+1].Entry)
		}
		entry := l.base[Text] + uintptr(f.Entry)
		perfmap.Add(entry, end-int(f.Entry), goabi.FuncName(entry))
	}
}

package link

import (
	"os"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

var pageSize = os.Getpagesize()

// Memory is reserved and committed in granules, so that few links need a system call for it.
const granule = 1 << 20

// sizes measures what a module holds: the bytes of each kind, and the number of functions.
type sizes struct{ text, data, tables, funcs, sections int }

// moduleSize is the least size of a module. The runtime searches its modules one by
// one, so there should be few. This is only address space, and is small enough for
// every ISA's calls to span.
var moduleSize = sizes{text: 64 << 20, data: 32 << 20, tables: 96 << 20, funcs: 1 << 20, sections: 16 << 20}

// A module is one reservation of address space, which units fill in turn.
type module struct {
	text, data             arena
	tables, funcs, buckets arena
	sections               arena // last, as it may be large and must not part the code from its data
	runtime                *goabi.Module

	// Tombstones are laid under the rest of the text for the first unit that needs them.
	triedTombstones, hasTombstones bool
}

// nextHint is where a module is best placed: near the host, so that calls and
// addresses reach it directly. Elsewhere works too.
var nextHint uintptr

// bytes returns the room that s takes in each of a module's arenas.
func (s sizes) bytes() [6]int {
	const slack = 64 // what an empty module holds
	return [...]int{
		s.text,
		s.data,
		s.tables + slack,
		s.funcs*goabi.FuncEntrySize + slack,
		s.text / goabi.TextPerBucket * goabi.BucketEntrySize,
		s.sections,
	}
}

func (m *module) arenas() [6]*arena {
	return [...]*arena{&m.text, &m.data, &m.tables, &m.funcs, &m.buckets, &m.sections}
}

// firstHint returns where the first module is best placed.
func firstHint(arch *object.Arch) uintptr {
	afterHost := (goabi.HostEnd() + 4*granule) &^ (2*granule - 1) // where a huge page can start
	// The C heap starts anywhere in the gigabyte after the host. Stay clear of it if calls reach that far.
	const pastCHeap = 1<<30 + 64<<20
	if arch.CallReach > pastCHeap {
		return afterHost + pastCHeap
	}
	return afterHost
}

// newModule reserves a module that has room for need, and registers it with the runtime.
func newModule(arch *object.Arch, need sizes) (*module, error) {
	rooms := need.bytes()
	total := 0
	for i, usual := range moduleSize.bytes() {
		rooms[i] = alignUp(max(rooms[i], usual), granule)
		total += rooms[i]
	}
	if nextHint == 0 {
		nextHint = firstHint(arch)
	}
	mem, err := reserve(nextHint, total)
	if err != nil {
		return nil, err
	}
	nextHint += uintptr(total)
	m := new(module)
	for i, a := range m.arenas() {
		a.mem = mem[:rooms[i]:rooms[i]]
		mem = mem[rooms[i]:]
	}
	if err := m.commit(sizes{}); err != nil {
		return nil, err
	}
	tables := goabi.Tables{Funcs: &m.funcs, Buckets: &m.buckets, Data: &m.tables}
	m.runtime = goabi.NewModule(m.text.next(), m.data.All(), tables)
	return m, nil
}

// fits reports whether each arena has address space left for need.
func (m *module) fits(need sizes) bool {
	for i, a := range m.arenas() {
		if a.used+need.bytes()[i] > len(a.mem) {
			return false
		}
	}
	return true
}

// commit makes room for need, so that nothing can fail once a link has begun to
// change the module.
func (m *module) commit(need sizes) error {
	for i, a := range m.arenas() {
		end := alignUp(a.used+need.bytes()[i], granule)
		if end <= a.committed {
			continue
		}
		if err := commit(a.mem[a.committed:end]); err != nil {
			return err
		}
		a.committed = end
	}
	return nil
}

// An arena is reserved memory, of which a prefix is accessible and a shorter one is in use.
// It implements goabi.Table.
type arena struct {
	mem             []byte
	used, committed int
	users           []uint16 // how many units have a part in each page, if pages are ever freed
}

func (a *arena) All() []byte { return a.mem }

func (a *arena) Grow(n int) int {
	a.peek(n) // This panics if the bytes have not been committed.
	a.used += n
	return a.used - n
}

// peek returns the next n bytes, which must have been committed.
func (a *arena) peek(n int) []byte { return a.mem[a.used : a.used+n : a.committed] }

// take uses up the next n bytes, and returns them with their address.
func (a *arena) take(n int) (mem []byte, addr uintptr) {
	mem = a.peek(n)
	addr = a.next()
	a.used += n
	return mem, addr
}

// align skips to the next multiple of n, a power of two or zero.
func (a *arena) align(n int) { a.Grow(alignUp(a.used, max(n, 1)) - a.used) }

// next returns the address of the first byte that is not in use.
func (a *arena) next() uintptr { return uintptr(unsafe.Pointer(&a.mem[0])) + uintptr(a.used) }

// offsetOf returns the offset of an address in the arena.
func (a *arena) offsetOf(addr uintptr) int { return a.used - int(a.next()-addr) }

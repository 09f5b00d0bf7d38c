package goabi

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

type moduledata struct {
	pcHeader              *pcHeader
	funcnametab           []byte
	cutab                 []uint32
	filetab               []byte
	pctab                 []byte
	pclntable             []byte
	ftab                  []functab
	findfunctab           uintptr
	minpc, maxpc          uintptr
	text, etext           uintptr
	noptrdata, enoptrdata uintptr
	data, edata           uintptr
	bss, ebss             uintptr
	noptrbss, enoptrbss   uintptr
	covctrs, ecovctrs     uintptr
	end, gcdata, gcbss    uintptr
	typeSection
	rodata      uintptr
	gofunc      uintptr
	epclntab    uintptr
	textsectmap [3]uintptr
	typeLinks
	ptab                  [3]uintptr
	pluginpath            string
	pkghashes             [3]uintptr
	inittasks             [3]uintptr
	modulename            string
	modulehashes          [3]uintptr
	hasmain               uint8
	bad                   bool
	gcdatamask, gcbssmask [2]uintptr
	typemap               uintptr
	next                  unsafe.Pointer // *moduledata
}

type pcHeader struct {
	magic       uint32
	_, _, minLC uint8
}

type functab struct{ entryoff, funcoff uint32 }

type findfuncbucket struct {
	idx        uint32
	subbuckets [16]byte
}

const bucketSize = 4096 // abi.FuncTabBucketSize

//go:linkname lastmoduledatap runtime.lastmoduledatap
var lastmoduledatap *moduledata

// plugin.Open takes the last module of the list for its own, and may run at any
// time. So the list's end is touched only once, during initialisation, to add
// the anchor, which has types but no code. Graft's modules go in behind that.
//
// All but that of a [DataSection] are marked bad. That keeps them out of activeModules,
// which serves only data sections and typelinks, while findmoduledatap still sees them.
var (
	host      *moduledata // the module that holds the runtime
	anchor    moduledata
	anchorErr error
	anchored  *moduledata // the module before the anchor

	modulesMu sync.Mutex
	modules   []*moduledata // the list itself is invisible to the collector
)

func init() {
	last := lastmoduledatap
	host = last
	if !knownRelease {
		return
	}
	// The last module is not the host's if an earlier initialiser has opened a plugin.
	_, host = findfunc(funcPC(runtime.GC))

	// A wrong layout would shift these fields.
	if host.pcHeader.magic != 0xfffffff1 || host.hasmain > 1 || host.bad || last.next != nil ||
		host.gofunc > host.epclntab || host.types >= host.etypes {
		anchorErr = errors.New("the module layout of " + runtime.Version() + " is not the one that Graft knows")
		return
	}
	if _, own := findfunc(funcPC(func() {})); own != host {
		anchorErr = errors.New("the runtime is in another module: link Graft into the main program, not into a Go plugin or shared library")
		return
	}
	anchor.bad = true
	anchor.openTypeSection()
	anchored = last
	atomic.StorePointer(&last.next, unsafe.Pointer(&anchor))
	lastmoduledatap = &anchor
}

// insert puts md into the runtime's list. The caller holds modulesMu.
func (md *moduledata) insert() {
	modules = append(modules, md)
	md.next = anchored.next
	atomic.StorePointer(&anchored.next, unsafe.Pointer(md))
}

func funcPC(f func()) uintptr { return **(**uintptr)(unsafe.Pointer(&f)) }

// HostEnd returns the address at which the image of the host ends.
func HostEnd() uintptr { return host.end }

// A Table is a stretch of address space that a module's table grows into. The
// runtime reads tables without a lock, so they cannot move.
type Table interface {
	// All returns the whole stretch, of which only the grown part is accessible.
	All() []byte
	// Grow makes n more bytes accessible and returns their offset.
	Grow(n int) (off int)
}

// Tables are the tables of one module.
type Tables struct {
	Funcs   Table // ftab: 8 bytes a function
	Buckets Table // findfunctab: 20 bytes for 4 KiB of text
	Data    Table // all the rest, each item a multiple of 4 bytes
}

// A Module is a growing set of functions that the runtime knows. It is not safe
// for concurrent use, but code may run while it grows.
type Module struct {
	md     moduledata
	tables Tables
	nfunc  int
	names  map[string]uint32
}

// NewModule registers an empty module whose code will start at text. Its variables,
// which hold no pointers, will lie in vars: finalizers and weak pointers ask.
func NewModule(text uintptr, vars []byte, tables Tables) *Module {
	m := &Module{tables: tables, names: make(map[string]uint32)}
	data := tables.Data.All()
	base := uintptr(unsafe.Pointer(&data[0]))
	m.md = moduledata{
		pcHeader:    host.pcHeader,
		funcnametab: data, filetab: data, pctab: data, pclntable: data,
		cutab:       view[uint32](data),
		ftab:        view[functab](tables.Funcs.All()),
		findfunctab: uintptr(unsafe.Pointer(&tables.Buckets.All()[0])),
		minpc:       text, maxpc: text, text: text, etext: text,
		rodata: base, gofunc: base, epclntab: base + uintptr(len(data)),
		noptrdata: uintptr(unsafe.Pointer(&vars[0])), enoptrdata: uintptr(unsafe.Pointer(&vars[len(vars)-1])),
		bad: true,
	}
	tables.Data.Grow(8)  // offset 0 means "missing"
	tables.Funcs.Grow(8) // the entry that marks the end of the last function

	modulesMu.Lock()
	defer modulesMu.Unlock()
	m.md.insert()
	return m
}

func view[T any](b []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), uintptr(len(b))/unsafe.Sizeof(zero))
}

// Add registers functions, which are in order of address. The first
// starts where the module's text ended, and the text now extends to end, a
// multiple of 4 KiB.
func (m *Module) Add(funcs []Func, end uintptr) {
	md := &m.md
	first := m.nfunc
	m.nfunc += len(funcs)
	m.tables.Funcs.Grow(len(funcs) * int(unsafe.Sizeof(functab{})))
	for i, f := range funcs {
		off := uint32(f.Entry - md.text)
		md.ftab[first+i] = functab{off, m.place(f, off)}
	}
	md.ftab[m.nfunc].entryoff = uint32(end - md.text)

	const subSize = bucketSize / len(findfuncbucket{}.subbuckets)
	from, to := int(md.etext-md.text)/bucketSize, int(end-md.text)/bucketSize
	m.tables.Buckets.Grow((to - from) * int(unsafe.Sizeof(findfuncbucket{})))
	buckets := view[findfuncbucket](m.tables.Buckets.All())
	at := first
	for b := from; b < to; b++ {
		for s := range buckets[b].subbuckets {
			for int(md.ftab[at+1].entryoff) <= b*bucketSize+s*subSize {
				at++
			}
			if s == 0 {
				buckets[b].idx = uint32(at)
			}
			buckets[b].subbuckets[s] = byte(at - int(buckets[b].idx))
		}
	}
	// Signal handlers search the list too, so the range grows last.
	atomic.StoreUintptr(&md.etext, end)
	atomic.StoreUintptr(&md.maxpc, end)
}

// put copies b into the data table, aligned for a pointer, and returns its offset.
func (m *Module) put(b []byte) uint32 {
	off := m.tables.Data.Grow((len(b) + 7) &^ 7)
	copy(m.tables.Data.All()[off:], b)
	return uint32(off)
}

// name returns the offset of a function's or a file's name.
func (m *Module) name(s string) uint32 {
	off, ok := m.names[s]
	if !ok {
		off = m.put(append([]byte(s), 0))
		m.names[unsafe.String(&m.tables.Data.All()[off], len(s))] = off
	}
	return off
}

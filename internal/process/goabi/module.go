package goabi

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

// The runtime knows code only through modules: the program is one, and each plugin is
// another. To unwind a frame it finds the module that has the address, and then the
// function in that module's tables:
//
//	pc -> findfunctab -> ftab -> _func -> pc-value tables, stack maps, names
//
// So Graft adds modules of its own to the list. Each has room for many links.

// moduledata is the runtime's record of a module. Fields that Graft never uses are plain words.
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
	inittasks             []unsafe.Pointer
	modulename            string
	modulehashes          [3]uintptr
	hasmain               uint8
	bad                   bool
	gcdatamask, gcbssmask bitvector
	typemap               uintptr
	next                  unsafe.Pointer // *moduledata
}

type bitvector struct {
	n        int32 // the number of bits
	bytedata *uint8
}

// pcHeaderMagic starts the tables of every release since Go 1.20.
const pcHeaderMagic = 0xfffffff1

// A pcHeader is the start of a runtime.pcHeader. Graft's modules share the host's.
type pcHeader struct {
	magic uint32
}

// A functab is an entry of a module's list of functions, which is in order of address.
type functab struct{ entryoff, funcoff uint32 }

// A findfuncbucket says where in ftab to start looking for an address. It covers TextPerBucket
// bytes of text in sixteen parts, each of which starts at function idx + subbuckets[part].
type findfuncbucket struct {
	idx        uint32
	subbuckets [16]byte
}

// These say how much room a module's Tables need.
const (
	FuncEntrySize   = int(unsafe.Sizeof(functab{}))
	BucketEntrySize = int(unsafe.Sizeof(findfuncbucket{}))
	TextPerBucket   = 4096 // abi.FuncTabBucketSize
)

//go:linkname lastmoduledatap runtime.lastmoduledatap
var lastmoduledatap *moduledata

// plugin.Open takes the last module of the list for its own, and may run at any
// time. So the list's end is touched only once, during initialisation, to add
// the anchor, which has types but no code. Graft's modules go in before the anchor.
//
// All but that of a [DataSection] are marked bad. That keeps them out of activeModules,
// which serves only data sections and typelinks, while findmoduledatap still sees them.
var (
	host         *moduledata // the module that holds the runtime
	anchor       moduledata
	anchorErr    error
	beforeAnchor *moduledata // the last module that is not Graft's, at the time of initialisation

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

	if !host.isPlausible() || last.next != nil {
		anchorErr = errors.New("the module layout of " + runtime.Version() + " is not the one that Graft knows")
		return
	}
	_, own := findfunc(funcPC(func() {}))
	if own != host {
		anchorErr = errors.New("the runtime is in another module: link Graft into the main program, not into a Go plugin or shared library")
		return
	}
	anchor.bad = true
	anchor.openTypeSection()
	beforeAnchor = last
	atomic.StorePointer(&last.next, unsafe.Pointer(&anchor))
	lastmoduledatap = &anchor
}

// isPlausible reports whether some fields of the host's module have values that
// make sense. With a wrong layout they would be read from other places.
func (md *moduledata) isPlausible() bool {
	return md.pcHeader.magic == pcHeaderMagic && md.hasmain <= 1 && !md.bad &&
		md.gofunc <= md.epclntab && md.types < md.etypes
}

// insert puts md into the runtime's list. The caller holds modulesMu.
func (md *moduledata) insert() {
	modules = append(modules, md)
	md.next = beforeAnchor.next
	atomic.StorePointer(&beforeAnchor.next, unsafe.Pointer(md))
}

// funcPC returns the entry of f, which is the first word of its funcval.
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
	Funcs   Table // ftab: an entry for each function
	Buckets Table // findfunctab: an entry for each TextPerBucket bytes of text
	Data    Table // all the rest: what each TableWriter has written
}

// A Module is a growing set of functions that the runtime knows. It is not safe
// for concurrent use, but code may run while it grows.
type Module struct {
	md     moduledata
	tables Tables
	nfunc  int // in ftab
	shown  int // of those, how many the runtime can find

	items map[uint32]uint32 // the offset of each shared item of the data, by its hash; see share.go
}

// NewModule registers an empty module whose code will start at text. Its variables,
// which hold no pointers, will lie in vars. The runtime needs to know that, as it
// refuses a finalizer or a weak pointer for memory that it has never heard of.
func NewModule(text uintptr, vars []byte, tables Tables) *Module {
	m := &Module{tables: tables}
	// The runtime has a table for each kind of item, and refers to items by offset.
	// Here all of those tables are the same stretch of memory.
	data := tables.Data.All()
	base := uintptr(unsafe.Pointer(&data[0]))
	m.md = moduledata{
		pcHeader:    host.pcHeader,
		funcnametab: data,
		cutab:       view[uint32](data),
		filetab:     data,
		pctab:       data,
		pclntable:   data,
		ftab:        view[functab](tables.Funcs.All()),
		findfunctab: uintptr(unsafe.Pointer(&tables.Buckets.All()[0])),
		minpc:       text,
		maxpc:       text,
		text:        text,
		etext:       text,
		noptrdata:   uintptr(unsafe.Pointer(&vars[0])),
		enoptrdata:  uintptr(unsafe.Pointer(&vars[len(vars)-1])),
		rodata:      base,
		gofunc:      base,
		epclntab:    base + uintptr(len(data)),
		bad:         true,
	}
	tables.Funcs.Grow(FuncEntrySize) // the entry that marks the end of the last function

	modulesMu.Lock()
	defer modulesMu.Unlock()
	m.md.insert()
	return m
}

// view returns the memory of b as a slice of T.
func view[T any](b []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), uintptr(len(b))/unsafe.Sizeof(zero))
}

// Add lists the functions of a TableWriter, whose data has been copied to the offset base of
// the module's data table. Their entries count from text, which is past all earlier functions.
// The runtime does not see them until [Module.Extend].
func (m *Module) Add(index *FuncIndex, text uintptr, base int, descriptor func(object.TypeID) *Type) {
	data := m.tables.Data.All()[base:]
	textOff, dataOff := uint32(text-m.md.text), uint32(base)
	for _, c := range index.Captures {
		record[captureRecord](data, c.Record).typ = descriptor(c.Type).Addr()
	}
	m.tables.Funcs.Grow(len(index.Funcs) * FuncEntrySize)
	for _, f := range index.Funcs {
		// The first functions of a module, which under the command are all, lie where they were written for.
		if textOff != 0 || dataOff != 0 {
			record[_func](data, f.Record).rebase(data, textOff, dataOff)
		}
		m.md.ftab[m.nfunc] = functab{entryoff: textOff + f.Entry, funcoff: dataOff + f.Record}
		m.nfunc++
	}
}

// Extend shows the runtime the functions that have been added since the last call. The
// first starts where the module's text ended, and the text now extends to end, a multiple of 4 KiB.
func (m *Module) Extend(end uintptr) {
	md := &m.md
	md.ftab[m.nfunc].entryoff = uint32(end - md.text)
	m.addBuckets(m.shown, end)
	m.shown = m.nfunc

	// Signal handlers search the list too, so the range grows last.
	atomic.StoreUintptr(&md.etext, end)
	atomic.StoreUintptr(&md.maxpc, end)
}

// addBuckets extends findfunctab over the new text, which starts with function first and stops at end.
func (m *Module) addBuckets(first int, end uintptr) {
	const subSize = TextPerBucket / len(findfuncbucket{}.subbuckets)
	md := &m.md
	from := int(md.etext-md.text) / TextPerBucket
	to := int(end-md.text) / TextPerBucket
	m.tables.Buckets.Grow((to - from) * BucketEntrySize)
	buckets := view[findfuncbucket](m.tables.Buckets.All())
	at := first // the function in which the current subbucket starts
	for b := from; b < to; b++ {
		for s := range buckets[b].subbuckets {
			for int(md.ftab[at+1].entryoff) <= b*TextPerBucket+s*subSize {
				at++
			}
			if s == 0 {
				buckets[b].idx = uint32(at)
			}
			buckets[b].subbuckets[s] = byte(at - int(buckets[b].idx))
		}
	}
}

//go:build linux && amd64 && goexperiment.greenteagc && !(race || msan || asan || valgrind || goexperiment.runtimefreegc || goexperiment.runtimesecret)

//lint:file-ignore U1000 Some names are used only by the assembly.

package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// A helperSet has an entry for each helper that has a shortcut.
type helperSet struct {
	mallocgc, makeslice, growslice              uintptr
	convT64, convTstring, convTslice            uintptr
	concatstring2, concatstring3, concatstrings uintptr
	slicebytetostring                           uintptr
}

func (s *helperSet) byHelper() map[abi.Helper]*uintptr {
	return map[abi.Helper]*uintptr{
		abi.Mallocgc:      &s.mallocgc,
		abi.MakeSlice:     &s.makeslice,
		abi.GrowSlice:     &s.growslice,
		abi.ConvT64:       &s.convT64,
		abi.ConvTString:   &s.convTstring,
		abi.ConvTSlice:    &s.convTslice,
		abi.ConcatString2: &s.concatstring2,
		abi.ConcatString3: &s.concatstring3,
		abi.ConcatStrings: &s.concatstrings,
		abi.BytesToString: &s.slicebytetostring,
	}
}

const bufferSize = abi.TmpStringBuf

// The assembly reads these.
var (
	helpers helperSet // the runtime's own

	profileRate = &runtime.MemProfileRate // the linker does not let assembly name it

	// For a size in words less one: the span class for an object with pointers, and the size of its slot.
	spanClasses [MaxSize / abi.PtrSize]uint8
	slotSizes   [MaxSize / abi.PtrSize]uint16

	stringType = typeOf("")
	sliceType  = typeOf([]byte(nil))
)

func typeOf(x any) *Type { return *(**Type)(unsafe.Pointer(&x)) }

// getShortcuts stores the entries of the shortcuts in s.
//
//go:noescape
func getShortcuts(s *helperSet)

func getg() *G

func shortcuts(addr func(abi.Helper) uintptr) map[abi.Helper]uintptr {
	if isWatched() || !mirrorsFit() {
		return nil
	}
	for i := range spanClasses {
		class, _ := slices.BinarySearch(SlotSizes[:], uint16(i+1)*abi.PtrSize)
		spanClasses[i] = uint8(2 * class)
		slotSizes[i] = SlotSizes[class]
	}
	for h, entry := range helpers.byHelper() {
		*entry = addr(h)
	}

	var ours helperSet
	getShortcuts(&ours)
	entries := make(map[abi.Helper]uintptr)
	for h, entry := range ours.byHelper() {
		entries[h] = *entry
	}
	return entries
}

// isWatched reports whether a setting asks the runtime to see each allocation.
func isWatched() bool {
	isSet := func(name string) bool { return strings.Contains(os.Getenv("GODEBUG"), name+"=") }
	return slices.ContainsFunc([]string{"sbrk", "checkfinalizers", "traceallocfree"}, isSet)
}

// A probe is an object whose pointers make a pattern that is unlikely to be there by chance.
type probe struct {
	a, b *byte
	_    [2]uintptr
	c    *byte
	_    uintptr
	d    *byte
	_    uintptr
}

const (
	probeClass = 6
	probeMask  = 0b01010011
)

// mirrorsFit reports whether the mirrors describe what the runtime does for an allocation.
// A patch release is free to change that.
func mirrorsFit() (fit bool) {
	// A mirror that is wrong may take any word for a pointer.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()

	// A try fails if the goroutine is preempted, or if the allocation refills the cache.
	const tries = 8
	for range tries {
		if allocationIsAsExpected() {
			return true
		}
	}
	return false
}

//go:noinline
func newProbe() *probe { return new(probe) }

//go:nocheckptr
func allocationIsAsExpected() bool {
	g := getg()
	m := g.m
	if m.curg != g || m.p.m != m {
		return false
	}
	cache := m.p.mcache
	span := cache.alloc[2*probeClass]
	spanBefore := *span
	sampleBefore, scanBefore := cache.nextSample, cache.scanAlloc

	const size = unsafe.Sizeof(probe{})
	p := unsafe.Pointer(newProbe())
	offset := uintptr(p) - span.startAddr
	tookSlot := span.spanclass == 2*probeClass && span.elemsize == size &&
		span.nelems == pointerBits/uint16(size) &&
		span.allocCount == spanBefore.allocCount+1 &&
		uintptr(span.freeindex) == offset/size+1 &&
		span.allocCache == spanBefore.allocCache>>(span.freeindex-spanBefore.freeindex)
	counted := cache.memProfRate == runtime.MemProfileRate &&
		cache.nextSample == sampleBefore-int64(size) &&
		cache.scanAlloc == scanBefore+typeOf(probe{}).ptrBytes
	if !tookSlot || !counted {
		return false
	}
	bits := (*byte)(unsafe.Add(p, pointerBits+offset/size-offset)) // a probe has one byte of them
	return *bits == probeMask
}

package goabi

import (
	"sync"
	"unsafe"
)

// The runtime's page allocator has a radix tree of summaries, each of which has the
// longest run of free pages in its part of the address space.
const (
	pageSize          = 8192
	summaryLevels     = 5
	summaryL0Bits     = 14 // the root has 1<<summaryL0Bits summaries
	summaryLevelBits  = 3  // and each has 1<<summaryLevelBits children
	logMaxPackedValue = 21 // the bits of each of a summary's three numbers, of which the longest run is the second
)

// rootSummaries is the root of that tree, or nil if it was not found. The tree is an
// array of slices among the host's variables, and their capacities give it away.
var rootSummaries = sync.OnceValue(findRootSummaries)

//go:norace
//go:nocheckptr
func findRootSummaries() []uint64 {
	const sliceWords, capWord = 3, 2
	words := bssWords()
search:
	for i := range len(words) - summaryLevels*sliceWords {
		for level := range summaryLevels {
			if words[i+level*sliceWords+capWord] != 1<<(summaryL0Bits+level*summaryLevelBits) {
				continue search
			}
		}
		return *(*[]uint64)(unsafe.Pointer(&words[i]))
	}
	return nil
}

// LongestFreeRun returns the size of the largest object that the heap could hold
// without taking more addresses from the system. If it cannot tell, it returns zero.
//
//go:norace
func LongestFreeRun() int64 {
	const maxPacked = 1 << logMaxPackedValue
	var pages uint64
	for _, summary := range rootSummaries() {
		if allFree := summary>>63 != 0; allFree {
			return maxPacked * pageSize
		}
		pages = max(pages, summary>>logMaxPackedValue%maxPacked)
	}
	return int64(pages) * pageSize
}

// HeapBase returns the start of the block of the heap that p points into, or nil if it points elsewhere.
//
//go:nocheckptr
func HeapBase(p unsafe.Pointer) unsafe.Pointer {
	base, _, _ := findObject(uintptr(p), 0, 0)
	if base == 0 {
		return nil
	}
	return unsafe.Add(p, -int(uintptr(p)-base))
}

// TakesFinalizer reports whether runtime.SetFinalizer accepts p, a pointer into the heap to a value of type t.
// It wants the start of an object, except for a value so small that it may share a block with others.
//
//go:nocheckptr
func TakesFinalizer(p unsafe.Pointer, t *Type) bool {
	const maxTinySize, headerSize = 16, 8
	base, span, _ := findObject(uintptr(p), 0, 0)
	sizeClass, noScan := span.spanclass>>1, span.spanclass&1 != 0
	if !noScan && sizeClass != 0 && span.elemsize > maxWithoutHeader {
		base += headerSize
	}
	return uintptr(p) == base || t.ptrBytes == 0 && t.size < maxTinySize
}

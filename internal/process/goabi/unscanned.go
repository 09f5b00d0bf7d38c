package goabi

import (
	"runtime"
	"sync"
	"unsafe"
)

// Each collection follows every pointer in the host's data section, although those in a
// static table lead only to other parts of the image. The collector finds them by a mask,
// which has a bit for each word of the section. Clearing the bits makes the table free.

var maskMu sync.Mutex

// StopScanning tells the collector to pass over a table, which nothing may change
// from now on. Any word of it that lies in the heap, or points there, is still scanned.
//
//go:nocheckptr
func StopScanning[T any](table []T) {
	if len(table) == 0 || !knownRelease || anchorErr != nil {
		return
	}
	start := uintptr(unsafe.Pointer(&table[0]))
	end := start + uintptr(len(table))*unsafe.Sizeof(table[0])
	if start < host.data || end > host.edata {
		return
	}

	// A collection may be reading the mask. It is right whichever bits it sees.
	maskMu.Lock()
	defer maskMu.Unlock()
	words := dataWords()
	mask := dataMask()
	for i := (start - host.data) / wordSize; i < (end-host.data)/wordSize; i++ {
		if words[i] == 0 || host.text <= words[i] && words[i] < host.end {
			mask[i/8] &^= 1 << (i % 8)
		}
	}
}

// AfterCollection calls f once the next collection has ended. It is the time for
// StopScanning, which is of no use to a process that ends before its first.
func AfterCollection(f func()) {
	// Nothing refers to the new object.
	runtime.AddCleanup(new(*int), func(f func()) { f() }, f)
}

// dataMask returns the collector's mask of the host's data section.
func dataMask() []byte {
	return unsafe.Slice(host.gcdatamask.bytedata, (host.gcdatamask.n+7)/8)
}

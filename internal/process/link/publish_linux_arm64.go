package link

import (
	"sync"

	"golang.org/x/sys/unix"
)

// cacheLines returns the least size of a line in each cache, or zero if the
// processor keeps that cache coherent by itself. Where its cores differ, Linux
// answers for the worst.
func cacheLines() (data, instructions int) {
	const (
		idc = 1 << 28 // the data cache need not be written back
		dic = 1 << 29 // the instruction cache need not be dropped
	)
	// Each size is the logarithm of a number of 4-byte words, in a field of four bits.
	ctr := cacheType()
	if ctr&idc == 0 {
		data = 4 << (ctr >> 16 & 15)
	}
	if ctr&dic == 0 {
		instructions = 4 << (ctr & 15)
	}
	return data, instructions
}

// The commands of membarrier(2).
const (
	membarrierSyncCore         = 1 << 5
	membarrierRegisterSyncCore = 1 << 6
)

func membarrier(command uintptr) bool {
	_, _, errno := unix.Syscall(unix.SYS_MEMBARRIER, command, 0, 0)
	return errno == 0
}

var canSyncCores = sync.OnceValue(func() bool { return membarrier(membarrierRegisterSyncCore) })

// syncCores has each running thread of the process execute an instruction barrier.
//
// A kernel before 4.16 or a sandbox may refuse. What is left then is what macOS
// has: the pages have never been executable, so no core has fetched from them.
func syncCores() {
	if canSyncCores() {
		membarrier(membarrierSyncCore)
	}
}

package link

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for large pages wherever one fits wholly within memory, all of which
// is about to be written. That saves 511 faults in 512, and entries of the TLB afterwards.
func preferHugePages(memory []byte) {
	const hugePage = 2 << 20
	start := int(uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % hugePage)
	from := alignUp(start, hugePage) - start
	to := (start+len(memory))/hugePage*hugePage - start
	if from < to {
		_ = unix.Madvise(memory[from:to], unix.MADV_HUGEPAGE) // a kernel may have none
	}
}

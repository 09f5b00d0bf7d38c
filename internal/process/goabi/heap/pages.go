//go:build linux && amd64 && goexperiment.greenteagc && !(race || msan || asan || valgrind || goexperiment.runtimefreegc || goexperiment.runtimesecret)

//lint:file-ignore U1000 Some names are used only by the assembly.

package heap

import "syscall"

// When the heap grows, the runtime maps a whole number of chunks, for reading and writing, over
// addresses that it has reserved. That drops any advice that the addresses had. So the advice
// has to follow each mapping, and the only way to see one is to be the runtime's mmap. The
// runtime calls through the variable _cgo_mmap if that is set, which it has for sanitizers.

const (
	sysMmap      = syscall.SYS_MMAP
	sysMadvise   = syscall.SYS_MADVISE
	readWrite    = syscall.PROT_READ | syscall.PROT_WRITE
	mapFixed     = syscall.MAP_FIXED
	madvHugePage = syscall.MADV_HUGEPAGE
)

// hugeRoom is how many more bytes may get huge pages. The runtime holds its lock of the heap
// while it maps more.
var hugeRoom uintptr

func preferHugePages(limit uintptr) {
	hugeRoom = limit
	replaceMmap()
}

func replaceMmap()

package memory

import (
	"syscall"
	"unsafe"
)

var globalMemoryStatusEx = syscall.NewLazyDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

// memoryStatus is a MEMORYSTATUSEX.
type memoryStatus struct {
	length        uint32
	_             uint32
	_             [3]uint64
	availPageFile uint64 // what the process can still commit
	_             [3]uint64
}

// askSystem goes by what is committed, which is all that the runtime has not released.
func askSystem() allowance {
	left := unlimited
	status := memoryStatus{length: uint32(unsafe.Sizeof(memoryStatus{}))}
	if ok, _, _ := globalMemoryStatusEx.Call(uintptr(unsafe.Pointer(&status))); ok != 0 {
		left = int64(status.availPageFile)
	}
	return allowance{resident: unlimited, residentLeft: left, addressesLeft: unlimited}
}

package goabi

import (
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// funcIDWrapper marks a function that tracebacks, runtime.Caller and recover skip.
const funcIDWrapper = 23

func funcID(wrapper bool) uint8 {
	if wrapper {
		return funcIDWrapper
	}
	return 0
}

// These are the indexes of a function's funcdata: its tables that do not vary with the program counter.
const (
	funcdataArgs = iota
	funcdataLocals
	funcdataObjects
	funcdataInlTree
	funcdataOpenDefers
	funcdataArgInfo
	funcdataArgLiveInfo
	numFuncdata

	funcdataCaptures = 8 // Graft's own, after all of the runtime's; see capture.go
)

// noFuncdata is the offset of funcdata that a function lacks.
const noFuncdata = ^uint32(0)

// A _func is the runtime's record of a function, with the two lists of offsets that follow it.
type _func struct {
	entryOff, nameOff  uint32
	args               int32
	deferreturn        uint32
	pcsp, pcfile, pcln uint32
	npcdata, cuOffset  uint32
	startLine          int32
	funcID, flag, _    uint8
	nfuncdata          uint8
	pcdata             [abi.PCSP]uint32
	funcdata           [funcdataCaptures + 1]uint32 // only nfuncdata of them are stored
}

type inlinedCall struct {
	funcID    uint8
	_         [3]byte
	nameOff   uint32
	parentPc  int32
	startLine int32
}

type stackObjectRecord struct {
	off, size, ptrBytes int32
	gcdataoff           uint32
}

// bytesOf returns the memory of s.
func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(s[0]))
}

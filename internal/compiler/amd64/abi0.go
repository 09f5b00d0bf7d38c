package amd64

import (
	"runtime"

	"github.com/graftgo/graft/internal/object"
)

// The prefixes that select a segment.
const segmentFS, segmentGS = 0x64, 0x65

// restoreFixedRegs follows assembly, which is free to use the two registers that
// Go's internal ABI keeps fixed. It finds the goroutine in thread-local storage.
//
//	XORPS X15, X15
//	MOVQ  offset(FS), R14
func (e *emitter) restoreFixedRegs() {
	e.restoreZeroReg()
	if runtime.GOOS == "linux" {
		e.bytes(segmentFS)
	} else {
		e.bytes(segmentGS)
	}
	// A SIB byte with neither base nor index makes the displacement absolute.
	e.bytes(rex|rexW|highBit(gReg)*rexR, opLoad.code)
	e.bytes(modNoDisp|lowBits(gReg)<<3|rmSIB, sibNoIndex<<3|sibNoBase)
	e.AddReloc(object.Absolute32, e.rt.ThreadLocal, 0)
	e.int32(0)
	if runtime.GOOS == "windows" {
		// There the slot only points to the word that holds g.
		e.load(8, gReg, at(gReg, 0))
	}
}

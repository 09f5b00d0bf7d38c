package opt

import (
	"runtime"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// The race detector does not unwind the stack. It keeps a copy of each goroutine's return addresses.
var (
	raceEnter = &ir.Symbol{Kind: object.Runtime, Name: object.RaceEnter, Flags: ir.Runtime | ir.Leaf, Leaks: []ir.Leak{}}
	raceExit  = &ir.Symbol{Kind: object.Runtime, Name: object.RaceExit, Flags: ir.Runtime | ir.Leaf, Leaks: []ir.Leak{}}
)

// showFrames keeps that copy up to date, in a host that has the detector:
//
//	entry:  racefuncenter(the return address)
//	        ...
//	        racefuncexit()
//	        return
//
// It runs after inlining, as the runtime's tables give the frames that a return address stands for.
// Package irgen has reported the accesses.
func (j *Job) showFrames() bool {
	f := j.F
	if !abi.Race || f.Sig.ABI0 || !anyValue(f, func(v *ir.Value) bool { return v.Op.IsCall() }) {
		return false
	}
	entered := false
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if !entered && !v.Op.Arrives() {
			entered = true
			b.CallScalars(raceEnter, nil, returnAddress(b))
		}
		if v.Op == ir.OpReturn {
			b.CallScalars(raceExit, nil)
		}
		if !v.IsControl() {
			b.Append(v)
		}
	})
	return true
}

// returnAddress loads that from the frame. On amd64 it lies below the function's own arguments, and
// on arm64 below those of its calls.
func returnAddress(b *ir.Builder) *ir.Value {
	above := ir.OpInArgs
	if runtime.GOARCH == "arm64" {
		above = ir.OpOutArgs
	}
	return b.Load(ir.I64, ir.Full, b.F.Base(above), -abi.PtrSize)
}

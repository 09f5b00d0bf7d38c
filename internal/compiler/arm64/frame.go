package arm64

import (
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
)

// A frame, from high addresses to low:
//
//	stack arguments, results and the spill area    InArgs
//	the caller's return address                    SP on entry
//	the frame pointer that the caller saved        varp
//	locals
//	padding, to keep SP a multiple of 16
//	arguments of calls                             OutArgs
//	return address                                 SP
//	the caller's frame pointer                     R29
//
// So the top word of a frame is not its own, and its last word lies below SP.
// Signals leave that alone: their handlers have another stack, and a call that
// one injects skips it.
//
// A function that has no locals and calls only to panic has no frame. The
// runtime then takes its return address from LR.

const (
	linkSize = 8 // of the return address, which lies below the arguments
	minFrame = 2 * linkSize
)

func (e *emitter) local(off int32) address       { return at(sp, e.frameSize-abi.PtrSize+int64(off)) }
func (e *emitter) spillWord(v *ir.Value) address { return e.local(e.Code.Frame.Spills[v.ID]) }

func (e *emitter) Prologue() {
	frame := &e.Code.Frame
	barrier, context := emit.Needs(e.Code.Func)
	calls, content := frame.Calls || barrier, frame.Locals+frame.OutArgs
	if !calls && content == 0 {
		return
	}
	e.frameSize = (minFrame + content + 15) &^ 15
	if calls || e.frameSize >= abi.StackSmall {
		e.checkStack(context)
	}
	e.openFrame(e.frameSize)
	e.clear(e.local(frame.Pinned.From), int64(frame.Pinned.To-frame.Pinned.From))
}

// openFrame moves SP in one step, and not before the return address is in place:
// a profiler's signal may unwind the stack at any instruction.
func (e *emitter) openFrame(n int64) {
	if n <= maxPush {
		e.push(lr, n)
		e.Set(abi.PCSP, int32(n))
		e.store(8, fp, at(sp, -abi.PtrSize))
	} else {
		e.offset(scratch, sp, -n)
		// A preemption would build its frame over what has been stored.
		e.Set(abi.PCUnsafe, abi.UnsafePoint)
		e.pair(store, fp, lr, scratch, -abi.PtrSize)
		e.move(sp, scratch)
		e.Set(abi.PCUnsafe, abi.SafePoint)
		e.Set(abi.PCSP, int32(n))
	}
	e.offset(fp, sp, -abi.PtrSize)
}

func (e *emitter) epilogue() {
	switch n := e.frameSize; {
	case n > maxPush:
		e.offset(scratch, sp, n)
		e.pair(load, fp, lr, sp, -abi.PtrSize)
		e.move(sp, scratch)
	case n > 0:
		e.load(8, fp, at(sp, -abi.PtrSize))
		e.pop(lr, n)
	}
	e.Set(abi.PCSP, 0)
	e.ret()
	e.Set(abi.PCSP, int32(e.frameSize))
}

// checkStack grows the stack if the frame does not fit. The runtime also makes
// the check fail to ask the goroutine to yield.
func (e *emitter) checkStack(context bool) {
	entry, grow := e.Here(), e.NewLabel()
	// A preemption here could consume the request that failed the check, and
	// newstack would then double a stack that is not full.
	e.Set(abi.PCUnsafe, abi.UnsafePoint)
	e.load(8, scratch, at(gReg, abi.GStackGuard0))
	lowest := sp
	if excess := e.frameSize - abi.StackSmall; e.frameSize > abi.StackBig {
		lowest = temp
		e.movImm(8, temp, excess)
		e.addSP(opSubs, temp, sp, temp)
		e.jumpTo(when(ccLO), grow)
	} else if excess > 0 {
		lowest = temp
		e.offset(temp, sp, -excess)
	}
	e.addSP(opSubs, zr, lowest, scratch)
	e.jumpTo(when(ccLS), grow)
	e.Set(abi.PCUnsafe, abi.SafePoint)

	e.Later(func() {
		e.Bind(grow)
		e.At(e.EntryPos())
		e.Set(abi.PCSP, 0)
		e.Set(abi.PCUnsafe, abi.UnsafePoint)
		e.Set(abi.PCStackMap, regalloc.EntryMap)
		e.transferArgs(store)
		e.move(r3, lr) // morestack puts it back
		e.call(e.rt.Morestack(context))
		e.transferArgs(load)
		e.jumpTo(always, entry)
		e.Set(abi.PCUnsafe, abi.SafePoint)
		e.Set(abi.PCSP, int32(e.frameSize))
	})
}

// transferArgs moves the arguments in registers to or from the spill area, while there is no frame.
func (e *emitter) transferArgs(t transfer) {
	for r, p := range e.RegisterArgs(intArgs, floatArgs) {
		e.transfer(t, size(p.Width.Size(p.Type)), r, at(sp, linkSize+p.Offset))
	}
}

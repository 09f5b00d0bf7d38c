package arm64

import (
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
)

// A frame is laid out as gc does it, so that the runtime can walk it. From high
// addresses to low:
//
//	stack arguments, results and the spill area    InArgs
//	the caller's return address                    SP on entry
//	the frame pointer that the caller saved        varp
//	locals                                         see regalloc.Frame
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
// runtime then takes its return address from the link register, LR.

const (
	linkSize   = 8            // of the return address, which lies below the arguments
	minFrame   = 2 * linkSize // the return address, and the top word
	stackAlign = 16
)

// local returns the memory at an offset of the regalloc.Frame.
func (e *emitter) local(offset int32) address {
	varp := e.frameSize - abi.PtrSize
	return at(sp, varp+int64(offset))
}

func (e *emitter) spillWord(v *ir.Value) address { return e.local(e.Code.Frame.Spills[v.ID]) }

// StoreArg stores a parameter in its home.
func (e *emitter) StoreArg(p ir.Piece, src reg) {
	e.store(size(p.Width.Size(p.Type)), src, e.local(int32(regalloc.ArgsOffset+p.Offset)))
}

// Prologue checks the stack, opens the frame and clears its pinned slots, as far as the
// function needs that.
func (e *emitter) Prologue() {
	frame := &e.Code.Frame
	hasBarrier, usesContext := emit.PrologueNeeds(e.Code.Func)
	calls := frame.Calls || hasBarrier
	content := frame.Locals + frame.OutArgs
	if !calls && content == 0 {
		return
	}
	e.frameSize = (minFrame + content + stackAlign - 1) &^ (stackAlign - 1)

	// A leaf with a small frame fits in the room that the runtime keeps below the guard.
	if calls || e.frameSize >= abi.StackSmall {
		e.checkStack(usesContext)
	}
	e.openFrame(e.frameSize)
	e.clear(e.local(frame.Pinned.From), int64(frame.Pinned.To-frame.Pinned.From))
}

// openFrame makes a frame of n bytes. It moves SP in one step, and not before the return
// address is in place: a profiler's signal may unwind the stack at any instruction.
//
//	small frame                large
//	str  x30, [sp, #-n]!       sub x16, sp, #n
//	stur x29, [sp, #-8]        stp x29, x30, [x16, #-8]
//	                           mov sp, x16
//	sub  x29, sp, #8           sub x29, sp, #8
func (e *emitter) openFrame(n int64) {
	if n <= maxPush {
		e.push(lr, n)
		e.Set(abi.PCSP, int32(n))
		e.store(8, fp, at(sp, -abi.PtrSize))
	} else {
		e.addOffset(scratch, sp, -n)
		// A preemption would build its frame over what has been stored.
		e.Set(abi.PCUnsafe, abi.UnsafePoint)
		e.pair(store, fp, lr, scratch, -abi.PtrSize)
		e.move(sp, scratch)
		e.Set(abi.PCUnsafe, abi.SafePoint)
		e.Set(abi.PCSP, int32(n))
	}
	e.addOffset(fp, sp, -abi.PtrSize)
}

// epilogue closes the frame, again in one step, and returns.
//
//	small frame                large
//	                           add x16, sp, #n
//	ldur x29, [sp, #-8]        ldp x29, x30, [sp, #-8]
//	ldr  x30, [sp], #n         mov sp, x16
//	ret                        ret
func (e *emitter) epilogue() {
	switch n := e.frameSize; {
	case n > maxPush:
		e.addOffset(scratch, sp, n)
		e.pair(load, fp, lr, sp, -abi.PtrSize)
		e.move(sp, scratch)
	case n > 0:
		e.load(8, fp, at(sp, -abi.PtrSize))
		e.pop(lr, n)
	}
	e.Set(abi.PCSP, 0)
	e.ret()
	e.Set(abi.PCSP, int32(e.frameSize)) // for the block that follows
}

// checkStack grows the stack if the frame does not fit. The runtime also makes the check
// fail to ask the goroutine to yield. A frame may extend StackSmall bytes below the guard,
// so only the excess over that counts. With g.stackguard0 in x16:
//
//	small frame      medium                    big
//	                                           mov  x17, #excess
//	                                           subs x17, sp, x17
//	                 sub  x17, sp, #excess     b.lo grow
//	cmp  sp, x16     cmp  x17, x16             cmp  x17, x16
//	b.ls grow        b.ls grow                 b.ls grow
func (e *emitter) checkStack(usesContext bool) {
	retry := e.Here()
	grow := e.NewLabel()
	// A preemption here could consume the request that failed the check, and
	// newstack would then double a stack that is not full.
	e.Set(abi.PCUnsafe, abi.UnsafePoint)
	e.load(8, scratch, at(gReg, abi.GStackGuard0))

	lowest := sp
	excess := e.frameSize - abi.StackSmall
	switch {
	case e.frameSize > abi.StackBig:
		// The subtraction could wrap around below address zero.
		lowest = temp
		e.movImm(8, temp, excess)
		e.addSP(opSubs, temp, sp, temp)
		e.jumpTo(when(ccLO), grow)
	case excess > 0:
		lowest = temp
		e.addOffset(temp, sp, -excess)
	}
	e.addSP(opSubs, zr, lowest, scratch)
	e.jumpTo(when(ccLS), grow)
	e.Set(abi.PCUnsafe, abi.SafePoint)

	e.Later(func() {
		e.Bind(grow)
		e.growStack(usesContext, retry)
	})
}

// growStack encodes the call of morestack, before there is a frame. That preserves no
// argument register, so those go to the spill area which the caller has reserved. There
// the runtime also finds the pointers among them, and adjusts them if the stack moves.
func (e *emitter) growStack(usesContext bool, retry label) {
	e.SetPos(e.EntryPos())
	e.Set(abi.PCSP, 0)
	e.Set(abi.PCUnsafe, abi.UnsafePoint)
	e.Set(abi.PCStackMap, regalloc.EntryMap)

	e.transferArgs(store)
	e.move(r3, lr) // The call overwrites LR. Morestack takes it in R3, and puts it back.
	e.call(e.rt.Morestack(usesContext))
	e.transferArgs(load)
	e.jumpTo(always, retry)

	// What follows in the text belongs to the body again.
	e.Set(abi.PCUnsafe, abi.SafePoint)
	e.Set(abi.PCSP, int32(e.frameSize))
}

// transferArgs moves the arguments in registers to or from the spill area, while there is no frame.
func (e *emitter) transferArgs(t transfer) {
	for r, p := range e.RegisterArgs(intArgs, floatArgs) {
		e.transfer(t, size(p.Width.Size(p.Type)), r, at(sp, linkSize+p.Offset))
	}
}

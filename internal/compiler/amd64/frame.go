package amd64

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
//	return address                                 SP on entry
//	caller's BP                                    BP, varp
//	locals                                         see regalloc.Frame
//	arguments of calls                             SP, OutArgs
//
// SP does not move in the body, and all of the frame is addressed from it. BP only links
// the frames, for unwinders that follow frame pointers.
//
// A function that has no locals and calls only to panic has no frame.

// linkSize is the size of the return address, and of the saved BP.
const linkSize = abi.PtrSize

// spDelta returns the distance from SP to the return address in the body.
func (e *emitter) spDelta() int64 {
	if e.hasFrame {
		return e.frameSize + linkSize
	}
	return 0
}

// local returns the memory at an offset of the regalloc.Frame.
func (e *emitter) local(offset int32) operand { return at(sp, e.frameSize+int64(offset)) }

func (e *emitter) spillWord(v *ir.Value) operand { return e.local(e.Code.Frame.Spills[v.ID]) }

// StoreArg stores a parameter in its home.
func (e *emitter) StoreArg(p ir.Piece, src reg) {
	e.store(size(p.Width.Size(p.Type)), e.local(int32(regalloc.ArgsOffset+p.Offset)), src)
}

// Prologue encodes what the function needs of this:
//
//	check the stack
//	PUSHQ BP
//	MOVQ  SP, BP
//	SUBQ  $frameSize, SP
//	clear the pinned slots
func (e *emitter) Prologue() {
	if e.Code.Func.Sig.ABI0 {
		e.restoreFixedRegs() // The caller is assembly.
	}
	frame := &e.Code.Frame
	hasBarrier, usesContext := emit.PrologueNeeds(e.Code.Func)
	calls := frame.Calls || hasBarrier
	e.frameSize = frame.Locals + frame.OutArgs
	e.hasFrame = calls || e.frameSize > 0
	if !e.hasFrame {
		return
	}

	// A leaf with a small frame fits in the room that the runtime keeps below the guard.
	if calls || e.spDelta() >= abi.StackSmall {
		e.checkStack(usesContext)
	}
	e.pushBP()
	e.Set(abi.PCSP, linkSize)
	e.move(bp, sp)
	if e.frameSize > 0 {
		e.aluImm(aluSub, 8, direct(sp), e.frameSize)
	}
	e.Set(abi.PCSP, int32(e.spDelta()))
	e.clear(e.local(frame.Pinned.From), int64(frame.Pinned.To-frame.Pinned.From))
}

// checkStack grows the stack if the frame does not fit. The runtime also makes the check
// fail to ask the goroutine to yield. A frame may extend StackSmall bytes below the guard,
// so only the excess over that counts:
//
//	small frame             medium                     big
//	                                                   MOVQ SP, R12
//	                                                   SUBQ $excess, R12
//	                        LEAQ -excess(SP), R12      JCS  grow
//	CMPQ SP, stackguard0    CMPQ R12, stackguard0      CMPQ R12, stackguard0
//	JLS  grow               JLS  grow                  JLS  grow
func (e *emitter) checkStack(usesContext bool) {
	retry := e.Here()
	grow := e.NewLabel()
	// A preemption here could consume the request that failed the check, and
	// newstack would then double a stack that is not full.
	e.Set(abi.PCUnsafe, abi.UnsafePoint)

	lowest := sp
	excess := e.spDelta() - abi.StackSmall
	switch {
	case e.spDelta() > abi.StackBig:
		// The subtraction could wrap around below address zero.
		lowest = scratch
		e.move(scratch, sp)
		e.aluImm(aluSub, 8, direct(scratch), excess)
		e.jumpTo(ccB, grow)
	case excess > 0:
		lowest = scratch
		e.inst(opLea, 8, scratch, at(sp, -excess))
	}
	e.alu(aluCmp, 8, lowest, at(gReg, abi.GStackGuard0))
	e.jumpTo(ccBE, grow)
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

	for r, p := range e.RegisterArgs(intArgs, floatArgs) {
		e.store(size(p.Width.Size(p.Type)), at(sp, linkSize+p.Offset), r)
	}
	e.call(e.rt.Morestack(usesContext))
	for r, p := range e.RegisterArgs(intArgs, floatArgs) {
		e.load(size(p.Width.Size(p.Type)), r, at(sp, linkSize+p.Offset))
	}
	e.jumpTo(always, retry)

	// What follows in the text belongs to the body again.
	e.Set(abi.PCUnsafe, abi.SafePoint)
	e.Set(abi.PCSP, int32(e.spDelta()))
}

// epilogue closes the frame and returns.
//
//	ADDQ $frameSize, SP
//	POPQ BP
//	RET
func (e *emitter) epilogue() {
	if e.hasFrame {
		if e.frameSize > 0 {
			e.aluImm(aluAdd, 8, direct(sp), e.frameSize)
		}
		e.Set(abi.PCSP, linkSize)
		e.popBP()
		e.Set(abi.PCSP, 0)
	}
	e.ret()
	e.Set(abi.PCSP, int32(e.spDelta())) // for the block that follows
}

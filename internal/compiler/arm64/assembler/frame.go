package assembler

import (
	"math"
	"slices"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/object/abi"
)

// A frame is laid out as in preprocess of the toolchain's cmd/internal/obj/arm64, because assembly depends on where
// things lie. From high addresses to low:
//
//	arguments and results                          x+0(FP) is the lowest
//	the caller's return address                    RSP on entry
//	the frame pointer that the caller saved        and 8 bytes of padding, if RSP needs them
//	the size that TEXT asks for                    x-8(SP) is the highest, and 8(RSP) the lowest
//	return address                                 RSP
//	the caller's frame pointer                     R29
type frame struct {
	size     int64 // by which the prologue lowers RSP; zero if there is no frame
	declared int64 // the size that TEXT asks for
	leaf     bool  // the return address stays in LR
	checked  bool  // the prologue checks that the frame fits in the stack
	growAt   int32 // the offset of the code that runs if it does not
}

const (
	linkSize = 8 // of the return address

	// maxPush is the largest frame that the store of the return address can also open.
	maxPush = 240
)

func layOutFrame(fn *asm.Func) frame {
	declared, frameless := fn.FrameSize, fn.Flags&asm.NoFrame != 0
	if declared == -8 {
		declared, frameless = 0, true // an older way to write NOFRAME
	}
	switch {
	case declared < 0:
		fn.Failf("frame size %d is negative", declared)
	case declared%8 != 0:
		fn.Failf("frame size %d is not a multiple of 8", declared)
	case declared != 0 && frameless:
		fn.Failf("a NOFRAME function must have frame size 0, not %d", declared)
	}

	calls := slices.ContainsFunc(fn.Body, func(s asm.Statement) bool { return s.Op == "CALL" || s.Op == "BL" })
	if frameless || !calls && declared == 0 {
		return frame{leaf: true}
	}
	f := frame{size: (declared + 2*linkSize + 15) &^ 15, declared: declared, leaf: !calls}
	f.checked = fn.Flags&asm.NoSplit == 0 && (calls || f.size >= abi.StackSmall)
	return f
}

// arguments and locals return the offsets from RSP of the pseudo-registers FP and SP. As in the toolchain, these do
// not follow the function's own changes to RSP.
func (f *frame) arguments() int64 { return f.size + linkSize }

func (f *frame) locals() int64 {
	if f.size == 0 {
		return 0
	}
	return f.declared + linkSize
}

// setSP notes how far RSP is below its value on entry, from the next instruction on.
func (a *assembler) setSP(delta int64) {
	if delta == a.spDelta {
		return
	}
	if delta < math.MinInt32 || delta > math.MaxInt32 {
		fail("RSP moves by more than 2 GB")
	}
	a.spDelta = delta
	if last := &a.code.SP[len(a.code.SP)-1]; last.PC == a.pc() {
		last.Value = int32(delta)
	} else {
		a.code.SP = append(a.code.SP, asm.PCValue{PC: a.pc(), Value: int32(delta)})
	}
}

// The operands that the prologue and the epilogue give to encoders.
func generalOperand(r register) *operand { return &operand{kind: general, reg: r} }
func rspOperand() *operand               { return &operand{kind: stackPointer, reg: r31} }

// prologue opens the frame. RSP moves in one step, and not before the return address is in place: a profiler's signal
// may unwind the stack at any instruction.
func (a *assembler) prologue() {
	size := a.frame.size
	if size == 0 {
		return
	}
	if a.frame.checked {
		a.checkStack()
	}
	if size <= maxPush {
		a.accessUnscaled(doubleword.store(), preIndex, lr, r31, -size)
		a.setSP(size)
		a.accessDirectly(doubleword.store(), fp, r31, -8)
	} else {
		a.addConstant(opSub64, generalOperand(r20), rspOperand(), uint64(size))
		a.accessPair(storeDoublewords, noWriteback, fp, lr, r20, -8)
		a.loadAddress(r31, r20, 0)
		a.setSP(size)
	}
	a.loadAddress(fp, r31, -8)
}

// checkStack branches to growStack if the frame does not fit. The runtime also makes the check fail to ask the
// goroutine to yield.
func (a *assembler) checkStack() {
	a.accessDirectly(doubleword, r16, g, abi.GStackGuard0)

	// A small frame may reach below the guard.
	switch excess := a.frame.size - abi.StackSmall; {
	case excess <= 0:
		a.addExtended(opSubs64, r31, r31, r16, uxtx, 0)
	case a.frame.size <= abi.StackBig:
		a.addConstant(opSub64, generalOperand(r17), rspOperand(), uint64(excess))
		a.emit(opSubs64 | rm(r16) | rn(r17) | rd(r31))
	default:
		// The frame may be larger than the stack's address.
		a.addConstant(opSubs64, generalOperand(r17), rspOperand(), uint64(excess))
		a.jumpOnFlags(lower, grow)
		a.emit(opSubs64 | rm(r16) | rn(r17) | rd(r31))
	}
	a.jumpOnFlags(lowerOrSame, grow)
}

// growStack calls morestack, and starts the function again. The arguments are on the stack, so none need saving.
func (a *assembler) growStack() {
	morestack := asm.Symbol{Name: "runtime.morestack_noctxt"}
	if a.fn.Flags&asm.NeedCtxt != 0 {
		morestack.Name = "runtime.morestack"
	}
	a.frame.growAt = a.pc()
	a.setSP(0)
	a.moveRegister(wide, r3, lr) // morestack puts it back
	a.relocate(asm.Call, morestack, 0)
	a.emit(opBl)
	a.jump(opB, branchReach, entry)
}

// ret encodes "RET", "RET Rn", and "RET name(SB)", which is a tail call.
func ret(a *assembler, in *instruction) {
	in.count(0, 1)
	before := a.spDelta
	a.epilogue()
	switch {
	case len(in.args) == 0:
		a.emit(opRet | rn(lr))
	case in.last().kind == global:
		a.branchToSymbol(opB, in.last())
	default:
		a.emit(opRet | rn(in.last().codeAddress()))
	}
	a.setSP(before) // what follows is reached by a branch, with the frame open
}

// epilogue closes the frame.
func (a *assembler) epilogue() {
	size := a.frame.size
	switch {
	case size == 0:
		return
	case a.frame.leaf:
		// The caller's frame pointer is just below its RSP.
		a.addConstant(opAdd64, generalOperand(fp), rspOperand(), uint64(size-8))
		a.raiseSP(size)
	case size <= maxPush:
		a.accessDirectly(doubleword, fp, r31, -8)
		a.accessUnscaled(doubleword, postIndex, lr, r31, size)
	default:
		a.accessPair(storeDoublewords|loadsPair, noWriteback, fp, lr, r31, -8)
		a.raiseSP(size)
	}
	a.setSP(a.spDelta - size)
}

// raiseSP adds to RSP in one step, so that a signal never finds a part of a frame.
func (a *assembler) raiseSP(size int64) {
	if size <= 0xfff {
		a.addImmediate(opAdd64, r31, r31, uint64(size))
		return
	}
	a.loadConstant(wide, temp, uint64(size))
	a.addExtended(opAdd64, r31, r31, temp, uxtx, 0)
}

// callerPC encodes "GETCALLERPC Rd".
func callerPC(a *assembler, in *instruction) {
	dst := in.one().orZero()
	if a.frame.leaf {
		a.moveRegister(wide, dst, lr)
	} else {
		a.accessDirectly(doubleword, dst, r31, 0)
	}
}

// Package abi has what compiled code takes for granted about the Go runtime, as
// plain constants: offsets, sizes, the functions that it calls, and the tables that
// describe it. The compiler needs these, and must not depend on a running process.
//
// Package goabi, which alone touches the runtime, tests each against $GOROOT.
package abi

// PtrSize is the size of a pointer on every platform that Graft targets.
const PtrSize = 8

// Offsets and sizes that compiled code relies on.
const (
	GStackHi     = 8   // g.stack.hi
	GStackGuard0 = 16  // g.stackguard0
	GLockedM     = 208 // g.lockedm

	StackSmall = 128  // a frame this small may extend below the stack guard
	StackBig   = 4096 // a frame this large must be checked for wraparound

	TypeHash = 16 // abi.Type.Hash
	ItabType = 8  // abi.ITab.Type
	ItabFun  = 24 // abi.ITab.Fun

	DeferSize = 48 // runtime._defer
	DeferFn   = 24 // _defer.fn

	SelectCaseSize = 16 // runtime.scase: the channel, then the address of the element
	MaxOpenDefers  = 8  // the bits of a frame's deferBits
	TmpStringBuf   = 32 // runtime.tmpStringBufSize

	// The first 32 bits of a sync.Mutex are 0 if it is free, and this if it is held and nobody waits.
	MutexLocked = 1

	// MinFaultOffset bounds the addresses whose access sigpanic reports as a nil dereference.
	MinFaultOffset = 4096
)

// A Bounds is a kind of failed bounds check: an abi.BoundsErrorCode.
type Bounds uint8

const (
	BoundsIndex      Bounds = iota // s[x], x < len(s)
	BoundsSliceAlen                // s[:x], x <= len(s)
	BoundsSliceAcap                // s[:x], x <= cap(s)
	BoundsSliceB                   // s[x:y], x <= y
	BoundsSlice3Alen               // s[::x], x <= len(s)
	BoundsSlice3Acap               // s[::x], x <= cap(s)
	BoundsSlice3B                  // s[:x:y], x <= y
	BoundsSlice3C                  // s[x:y:], x <= y
	BoundsConvert                  // [x]T(s), x <= len(s)
	NumBounds
)

// PCData returns the value that tells runtime.panicBounds what failed and which
// of the registers it saves hold the operands, as abi.BoundsEncode does.
func (b Bounds) PCData(signed bool, xReg, yReg int) int32 {
	const (
		bothInRegisters = 0b011
		isSigned        = 0b100
		xShift, yShift  = 3, 7 // each register takes four bits
	)
	code := bothInRegisters | xReg<<xShift | yReg<<yShift
	if signed {
		code |= isSigned
	}
	return int32(code*int(NumBounds) + int(b))
}

// A RangeState is the state of a loop over a function: an abi.RF_State.
type RangeState int64

const (
	RangeDone         RangeState = iota // the body has left the loop
	RangeReady                          // the body may be called
	RangePanic                          // the body is running, or has panicked
	RangeExhausted                      // the iterator has returned
	RangeMissingPanic                   // the iterator swallowed the body's panic
)

// FuncAlign is the least alignment and size of a function: abi.MINFUNC.
const FuncAlign = 16

// Package goabi is the only part of Graft that knows the private layouts and
// entry points of the Go runtime. Everything else asks it.
//
// Mirrored types keep the names that the runtime gives them. What differs
// between Go releases is in one file per release, and the tests compare each
// mirror with the source in $GOROOT.
package goabi

import (
	"fmt"
	"runtime"
	"sync"
)

// PtrSize is the size of a pointer on every platform that Graft targets.
const PtrSize = 8

// Offsets and sizes that compiled code relies on.
const (
	GStackHi     = 8   // g.stack.hi
	GStackGuard0 = 16  // g.stackguard0
	GLockedM     = 208 // g.lockedm
	GStackGuard1 = 24  // g.stackguard1; see G.Interrupt

	StackSmall = 128  // a frame this small may extend below the stack guard
	StackBig   = 4096 // a frame this large must be checked for wraparound

	TypeHash = 16 // abi.Type.Hash
	ItabType = 8  // abi.ITab.Type
	ItabFun  = 24 // abi.ITab.Fun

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
	numBounds
)

// PCData returns the value that tells runtime.panicBounds what failed and which
// of the registers it saves hold the operands, as abi.BoundsEncode does.
func (b Bounds) PCData(signed bool, xReg, yReg int) int32 {
	code := 0b11 | xReg<<3 | yReg<<7
	if signed {
		code |= 0b100
	}
	return int32(code*int(numBounds) + int(b))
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

// CheckRelease reports why the mirrors do not fit this program's runtime, if they do not.
func CheckRelease() error {
	if !knownRelease {
		return fmt.Errorf("unsupported Go release %s: Graft knows the runtimes of Go 1.26 and 1.27", runtime.Version())
	}
	return nil
}

// Check reports why this program's runtime cannot take generated code, if it cannot.
var Check = sync.OnceValue(func() error {
	if err := CheckRelease(); err != nil {
		return err
	}
	if anchorErr != nil {
		return anchorErr
	}
	return findHelpers()
})

// Package emit is the part of writing out a function that every instruction set
// shares: the walk over allocated code, labels, and the tables that describe the
// code to the runtime. It knows no opcode.
//
// A back end embeds a [Writer] and implements [Encoder]. For each function it calls
// [Writer.Start], then [Writer.Walk], which calls the encoder for each instruction, and
// then [Writer.Finish]. The text comes out in this order:
//
//	prologue
//	hot blocks
//	cold blocks
//	what was set aside    growing the stack, failed checks, write barriers, constants
//	inline marks          a trap for each inlined call, and one at the very end
//
// The runtime may stop a goroutine at any instruction, for a profile or a preemption,
// and then looks its PC up in the tables. So they must be right at every instruction,
// and not only at calls. [Writer.Set] changes a table from the next instruction on:
//
//	PUSHQ BP          Set(PCSP, 8)         SP is now 8 bytes below where it was on entry
//	MOVQ  SP, BP
//	SUBQ  $32, SP     Set(PCSP, 40)
//	...               Set(PCStackMap, 2)   for the call that follows
//	CALL  f
package emit

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// An ISA is a back end: all that the other stages must know about an instruction set.
type ISA struct {
	// Features names the extensions of the processor that the code uses.
	Features string

	Target  ir.Target        // for lowering and the passes
	Machine regalloc.Machine // for the register allocator
	Arch    object.Arch      // for the linker

	// Emit encodes a function. It is safe for concurrent use.
	Emit func(*regalloc.Code, *Runtime) *Func
	Jump JumpFunc
}

// A JumpFunc returns code that jumps to the address in a word of data. It leaves the
// arguments and the context register alone, and so can stand for any function.
type JumpFunc func(word *ir.Symbol) ([]byte, Reloc)

// Runtime has the symbols of the Go runtime that a back end refers to by itself.
type Runtime struct {
	Helpers      [abi.NumHelpers]*ir.Symbol
	WriteBarrier *ir.Symbol // the flag that says whether write barriers are on
	ThreadLocal  *ir.Symbol // on amd64, its value is the offset of g in the thread's storage
}

// Morestack returns the function that grows the stack. A function that uses its
// context register needs the variant that preserves it.
func (r *Runtime) Morestack(usesContext bool) *ir.Symbol {
	if usesContext {
		return r.Helpers[abi.Morestack]
	}
	return r.Helpers[abi.MorestackNoCtxt]
}

// BarrierHelper returns the function that reserves entries in the write barrier's
// buffer for n stores, two for each.
func (r *Runtime) BarrierHelper(n int) *ir.Symbol {
	return r.Helpers[abi.WriteBarrier2+abi.Helper(n-1)]
}

// A Func is a finished function. It becomes an object.Func once its symbols have numbers.
type Func struct {
	Sym    *ir.Symbol
	Text   []byte
	Align  int // at least abi.FuncAlign
	Relocs []Reloc
	Tables *abi.FuncTables
}

// A Reloc is an instruction that the linker must complete with the address of a symbol.
// It becomes an object.Reloc once that symbol has a number.
type Reloc struct {
	Offset int32
	Kind   object.RelocKind
	Sym    *ir.Symbol
	Addend int64
}

// PrologueNeeds reports two things that the prologue of f depends on and its frame does
// not show. The slow path of a write barrier calls a function that has no stack check
// of its own, and the context register must survive growing the stack.
func PrologueNeeds(f *ir.Func) (hasBarrier, usesContext bool) {
	for v := range f.All {
		hasBarrier = hasBarrier || v.Flags&ir.Barrier != 0
		usesContext = usesContext || v.Op == ir.OpContext
	}
	return hasBarrier, usesContext
}

// IsFixedBase reports whether the address v is SP or g plus a constant. An access can
// use such an address without a register of its own.
func IsFixedBase(v *ir.Value) bool {
	return v.Op.Floats() && v.Op != ir.OpConst && v.Op != ir.OpAddr
}

// ClearsUpperHalf reports whether the register of the I32 v is sure to have zeros in its
// upper half. On every instruction set that is so after an instruction on 32 bits. It is
// not so after a Trunc, which is only a move, nor for what other code has computed.
func ClearsUpperHalf(v *ir.Value) bool {
	return v.Op == ir.OpLoad || v.Op.IsPure() && v.Op != ir.OpTrunc
}

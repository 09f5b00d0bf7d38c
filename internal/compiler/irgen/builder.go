// Package irgen emits the IR for operations on Go values: arithmetic, comparison,
// conversion, and what strings, slices, maps and interfaces can do. It knows Go's
// types and the runtime's helpers, but no syntax. Package lower decides which
// operations a program performs and in what order, and calls this one for each.
//
// The IR has only scalars, so a Go value is a Value: either a few scalars, if its
// type is split, or the address of memory that holds it. A Place is where a value is
// kept. For s[i] = x + y, with the operands evaluated:
//
//	index := b.CheckBounds(abi.BoundsIndex, i, s.Len())
//	elem := b.ElementAt(s.Type.Elem(), s.Ptr(), index)
//	b.StoreValue(elem, b.Arith(token.ADD, x, y))
//
// Three things must stay true:
//   - An integer narrower than 32 bits is kept extended according to its sign.
//   - No pointer points past the end of its object, even for a moment, as the collector may see it.
//   - Escape analysis does not look into the runtime. Code that has a helper copy a value
//     to the heap says so, with Escape or in the helper's Leaks.
package irgen

import (
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/flow"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Builder emits the code of one function.
type Builder struct {
	flow.Builder
	Unit *Unit

	// Source is the position of what is being emitted. It is more exact than Pos, which
	// is only a line. Objects record it, so that tools can say where each is made.
	Source token.Pos

	NoRace bool // the race detector is not told of the function's accesses
}

// The results of the runtime's helpers and of support functions, as scalars.
var (
	ReturnsPointer = []ir.Type{ir.Ptr}
	ReturnsInt     = []ir.Type{ir.I64}
	ReturnsBool    = []ir.Type{ir.I32} // to be passed through ExtendBool
	ReturnsString  = []ir.Type{ir.Ptr, ir.I64}
	ReturnsSlice   = []ir.Type{ir.Ptr, ir.I64, ir.I64}
	ReturnsEface   = []ir.Type{ir.I64, ir.Ptr}
)

// Basic returns the predeclared type of the given kind.
func (b *Builder) Basic(kind reflect.Kind) *concrete.Type { return b.Unit.Types.Basic(kind) }

// Helper returns the symbol of a function of the runtime.
func (b *Builder) Helper(h abi.Helper) *ir.Symbol { return b.Unit.Runtime.Helpers[h] }

// CallHelper calls a function of the runtime, whose results have the types out.
func (b *Builder) CallHelper(h abi.Helper, out []ir.Type, args ...*ir.Value) []*ir.Value {
	return b.CallScalars(b.Helper(h), out, args...)
}

// CallSupport calls a function of Graft's own, whose results have the types out.
func (b *Builder) CallSupport(key object.SupportKey, out []ir.Type, args ...*ir.Value) []*ir.Value {
	return b.CallScalars(b.Unit.Support(key), out, args...)
}

// CallNoReturn calls a helper that panics. What is emitted next is unreachable.
func (b *Builder) CallNoReturn(h abi.Helper, args ...*ir.Value) {
	b.CallHelper(h, nil, args...)
	b.End(ir.OpExit, nil)
	b.Block = b.NewBlock()
}

// ExtendBool makes a proper bool of one that a helper has returned. The ABI defines
// only the low byte of its register.
func (b *Builder) ExtendBool(v *ir.Value) *ir.Value { return b.Ext(ir.U8, v) }

// Return returns from the function. What is emitted next is unreachable.
func (b *Builder) Return(values []Value) {
	b.End(ir.OpReturn, Flatten(nil, values))
	b.Block = b.NewBlock()
}

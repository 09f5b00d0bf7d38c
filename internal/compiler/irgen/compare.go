package irgen

import (
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// Scalars are compared by one instruction, and strings are ordered by the runtime.
// Equality of anything else is a chain of tests, each of which leaves at a difference.
// For two values of type struct{ n int; s string }:
//
//	if x.n != y.n goto differ
//	if len(x.s) != len(y.s) goto differ
//	if !memequal(x.s, y.s, len(y.s)) goto differ
//	goto equal

var signedConds = [...]ir.Cond{
	token.EQL: ir.Eq,
	token.NEQ: ir.Ne,
	token.LSS: ir.Lt,
	token.LEQ: ir.Le,
	token.GTR: ir.Gt,
	token.GEQ: ir.Ge,
}

// condFor returns the condition for a comparison of two values of type t.
func condFor(op token.Token, t *concrete.Type) ir.Cond {
	cond := signedConds[op]
	if isOrdering(op) && t.IsInteger() && !t.IsSigned() {
		cond += ir.LtU - ir.Lt // the unsigned conditions are in the order of the signed ones
	}
	return cond
}

func isOrdering(op token.Token) bool { return op != token.EQL && op != token.NEQ }

func isScalar(t *concrete.Type) bool {
	return t.Kind != reflect.Struct && t.Kind != reflect.Array && len(t.Parts()) == 1
}

// NilOperands returns the operands for comparing x with nil: the first word of x, and zero.
func (b *Builder) NilOperands(x Value) (word, zero Value) {
	t := b.Basic(reflect.UnsafePointer)
	if x.Type.IsInterface() {
		t = b.Basic(reflect.Uintptr) // the collector does not see an itab
	}
	return b.ValueOf(t, x.Parts[0]), b.ZeroValue(t)
}

// Compare returns x op y as a bool.
func (b *Builder) Compare(op token.Token, x, y Value) *ir.Value {
	cond, left, right, ok := b.reduceToScalars(op, x, y)
	if ok {
		return b.Cmp(cond, left, right)
	}
	return b.BoolOfBranch(func(yes, no *ir.Block) { b.BranchOn(op, x, y, yes, no) })
}

// BranchOn ends the current block with a branch on x op y.
func (b *Builder) BranchOn(op token.Token, x, y Value, yes, no *ir.Block) {
	cond, left, right, ok := b.reduceToScalars(op, x, y)
	if ok {
		b.Branch(cond, left, right, yes, no)
		return
	}
	equal, differ := yes, no
	if op == token.NEQ {
		equal, differ = no, yes
	}
	b.jumpIfDiffer(x, y, differ)
	b.Jump(equal)
}

// reduceToScalars turns x op y into a comparison of two scalars. If it cannot, it
// emits nothing and reports false.
func (b *Builder) reduceToScalars(op token.Token, x, y Value) (cond ir.Cond, left, right *ir.Value, ok bool) {
	cond = condFor(op, x.Type)
	switch {
	case isScalar(x.Type) && isScalar(y.Type):
		if x.Type.IsFloat() && (cond == ir.Gt || cond == ir.Ge) { // the IR has only < and <= for floats
			return cond.Swap(), y.Scalar(), x.Scalar(), true
		}
		return cond, x.Scalar(), y.Scalar(), true
	case isOrdering(op): // of strings
		order := b.CallHelper(abi.CmpString, ReturnsInt, x.Ptr(), x.Len(), y.Ptr(), y.Len())[0]
		return cond, order, b.Int(0), true
	}
	return cond, nil, nil, false
}

// jumpIfDiffer jumps to differ if x != y.
func (b *Builder) jumpIfDiffer(x, y Value, differ *ir.Block) {
	if y.Type.IsInterface() && !x.Type.IsInterface() {
		x, y = y, x
	}
	switch t := x.Type; {
	case t.IsInterface():
		b.jumpIfInterfaceDiffers(x, y, differ)
	case t.Kind == reflect.String:
		b.JumpIfStringsDiffer(x, y, differ)
	case t.IsSplit() && t.Kind == reflect.Array:
		if t.Len() == 1 { // or else it is empty
			b.jumpIfDiffer(x.As(t.Elem()), y.As(t.Elem()), differ)
		}
	case t.IsSplit() && t.Kind == reflect.Struct:
		for i, field := range t.Fields() {
			if field.Name != "_" {
				xField := b.LoadValue(PlaceOf(x).Field(i))
				yField := b.LoadValue(PlaceOf(y).Field(i))
				b.jumpIfDiffer(xField, yField, differ)
			}
		}
	case t.IsSplit():
		for i := range x.Parts {
			b.JumpIf(ir.Ne, x.Parts[i], y.Parts[i], differ)
		}
	case t.IsRegular():
		b.JumpIfBytesDiffer(x.Addr, y.Addr, b.Int(t.Size()), differ)
	case countComparisons(t) <= maxInlineParts:
		b.jumpIfPartsDiffer(x, y, differ)
	default:
		equal := b.CallSupport(object.CallEqual, ReturnsBool, b.F.Addr(ir.I64, t.Equal()), x.Addr, y.Addr)[0]
		b.jumpIfFalse(equal, differ)
	}
}

// maxInlineParts is the most strings, interfaces and runs of bytes that are compared without a call.
const maxInlineParts = 8

// countComparisons returns how many comparisons the code for one of t has. An array takes a loop.
func countComparisons(t *concrete.Type) (n int) {
	switch {
	case t.IsRegular() || !isCompound(t):
		return 1
	case t.Kind == reflect.Array:
		return 1 + countComparisons(t.Elem())
	}
	for _, part := range t.ComparedParts {
		n += countComparisons(part)
		if n > maxInlineParts {
			break
		}
	}
	return n
}

// jumpIfPartsDiffer compares two structs or arrays in memory, a part at a time and in order.
func (b *Builder) jumpIfPartsDiffer(x, y Value, differ *ir.Block) {
	compare := func(p, q Place) { b.jumpIfDiffer(b.LoadValue(p), b.LoadValue(q), differ) }
	t := x.Type
	if t.Kind == reflect.Struct {
		for offset, part := range t.ComparedParts {
			compare(Memory(part, x.Addr).Plus(offset), Memory(part, y.Addr).Plus(offset))
		}
		return
	}
	b.CountTo(b.IntValue(b.Int(t.Len())), func(i Value, _, _ *ir.Block) {
		compare(b.ElementAt(t.Elem(), x.Addr, i.Scalar()), b.ElementAt(t.Elem(), y.Addr, i.Scalar()))
	})
}

// jumpIfFalse tests a bool that a helper has returned.
func (b *Builder) jumpIfFalse(result *ir.Value, to *ir.Block) {
	b.JumpIf(ir.Eq, b.ExtendBool(result), b.Bool(false), to)
}

// jumpIfInterfaceDiffers compares the interface x with y, which need not be one.
func (b *Builder) jumpIfInterfaceDiffers(x, y Value, differ *ir.Block) {
	if !y.Type.IsInterface() && y.Type.IsComparable() {
		b.JumpIf(ir.Ne, x.Tab(), b.F.Addr(ir.I64, TabFor(y.Type, x.Type)), differ)
		b.jumpIfDiffer(b.Unbox(y.Type, x.Data()), y, differ)
		return
	}
	if !y.Type.IsInterface() {
		// Only generic code compares what is not comparable. The runtime has the right panic.
		y = b.Convert(y, x.Type)
	}
	if x.Type != y.Type {
		// An itab names its interface, so those of two interfaces cannot be compared.
		x = b.Convert(x, b.Unit.Types.Any())
		y = b.Convert(y, b.Unit.Types.Any())
	}
	b.JumpIf(ir.Ne, x.Tab(), y.Tab(), differ)
	helper := abi.IfaceEq
	if x.Type.IsEmptyInterface() {
		helper = abi.EfaceEq
	}
	equal := b.CallHelper(helper, ReturnsBool, x.Tab(), x.Data(), y.Data())[0]
	b.jumpIfFalse(equal, differ)
}

// JumpIfStringsDiffer jumps to differ unless two strings, or slices of bytes, have the same content.
func (b *Builder) JumpIfStringsDiffer(x, y Value, differ *ir.Block) {
	if x.Len().Op == ir.OpConst {
		x, y = y, x // the size comes from y, and a constant one may spare the call
	}
	b.JumpIf(ir.Ne, x.Len(), y.Len(), differ)
	b.JumpIfBytesDiffer(x.Ptr(), y.Ptr(), y.Len(), differ)
}

// maxInlineCompare is the most bytes that are compared without a call.
const maxInlineCompare = 32

// loadUnits has the ways to load an integer, the widest first.
var loadUnits = []ir.Piece{{Type: ir.I64}, {Type: ir.I32}, {Type: ir.I32, Width: ir.U16}, {Type: ir.I32, Width: ir.U8}}

// JumpIfBytesDiffer jumps to differ unless the size bytes at p and at q are the same.
//
// A few are compared in line, by the widest load that fits. The last load may overlap
// the one before, so 7 bytes take two loads of 4, at 0 and 3. Loads from a constant will fold.
func (b *Builder) JumpIfBytesDiffer(p, q, size *ir.Value, differ *ir.Block) {
	if size.Op != ir.OpConst || size.Aux > maxInlineCompare {
		equal := b.CallHelper(abi.Memequal, ReturnsBool, p, q, size)[0]
		b.jumpIfFalse(equal, differ)
		return
	}
	for _, unit := range loadUnits {
		width := unit.Width.Size(unit.Type)
		if width > size.Aux {
			continue
		}
		for next := int64(0); next < size.Aux; next += width {
			offset := min(next, size.Aux-width)
			x := b.Load(unit.Type, unit.Width, p, offset)
			y := b.Load(unit.Type, unit.Width, q, offset)
			b.JumpIf(ir.Ne, x, y, differ)
		}
		return
	}
}

package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// convert returns x as it is assigned to something of type t.
func (f *function) convert(x value, t *concrete.Type) value {
	switch {
	case !t.IsInterface() || x.t == t:
		return x.as(t)
	case x.t.IsInterface():
		return f.changeInterface(x, t)
	}
	data := f.box(x)
	f.observeBoxing(x.t, t, data)
	return f.of(t, f.tabFor(x.t, t), data)
}

// conversion lowers T(x).
func (f *function) conversion(e *ast.CallExpr, t *concrete.Type) value {
	arg := e.Args[0]
	if f.isNil(arg) {
		return f.zero(t)
	}
	f.hoist(arg)
	if f.makesPointer(e) {
		f.evaluateTerms(arg)
	}
	x := f.expr(arg)
	f.at(e.Lparen)
	switch from, to := x.t.Kind, t.Kind; {
	case t.IsInterface() || from == to && !isNumber(t):
		return f.convert(x, t)
	case isNumber(x.t) && isNumber(t):
		return f.round(f.convertNumber(x, t))
	case from == reflect.String || to == reflect.String:
		return f.convertString(x, t)
	case from == reflect.Slice && to == reflect.Pointer:
		f.checkBounds(abi.BoundsConvert, f.integer(f.Int(t.Elem().Len())), x.len())
		return f.of(t, x.ptr())
	case from == reflect.Slice:
		f.checkBounds(abi.BoundsConvert, f.integer(f.Int(t.Len())), x.len())
		return f.load(memory(t, x.ptr()))
	case from == reflect.Uintptr || to == reflect.Uintptr:
		cast := f.Emit(ir.OpCast, t.Parts()[0].Type, x.scalar())
		if from == reflect.Uintptr && f.hidesPointer(arg) {
			cast.Flags |= ir.Hidden
		}
		return f.of(t, cast)
	}
	return x.as(t)
}

// hidesPointer reports whether e is n ^ 0 for a variable n, which is the idiom
// for hiding a pointer from escape analysis (abi.NoEscape). gc loses sight of a
// pointer in any uintptr variable, but elsewhere a program hardly means that.
func (f *function) hidesPointer(e ast.Expr) bool {
	xor, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if !ok || xor.Op != token.XOR {
		return false
	}
	_, isVariable := ast.Unparen(xor.X).(*ast.Ident)
	zero := f.info.Types[xor.Y].Value
	return isVariable && zero != nil && constant.Sign(zero) == 0
}

func isNumber(t *concrete.Type) bool { return reflect.Int <= t.Kind && t.Kind <= reflect.Complex128 }

// round keeps the product in an explicit conversion from being fused with an addition.
func (f *function) round(x value) value {
	if !f.p.target.FusesMultiplyAdd || x.t.IsInteger() {
		return x
	}
	rounded := f.of(x.t, x.parts...)
	for i, part := range x.parts {
		rounded.parts[i] = f.Op(ir.OpRound, part)
	}
	return rounded
}

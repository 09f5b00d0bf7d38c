package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// conversion makes both passes over T(x), where t is T.
func (f *function) conversion(e *ast.CallExpr, t *concrete.Type) value {
	arg := e.Args[0]
	if f.isNil(arg) {
		return f.ZeroValue(t)
	}
	f.hoist(arg)
	if f.isBytesOfSum(e) {
		return f.ConcatBytes(t, f.concatOperands(arg))
	}
	makesPointer := f.makesPointer(e)
	if makesPointer {
		f.evaluateTerms(arg)
	}
	x := f.expr(arg)
	f.at(e.Lparen)
	result := f.ConvertExplicitly(x, t)
	if makesPointer && f.hidesPointer(arg) {
		result.Ptr().Flags |= ir.Hidden
	}
	return result
}

// hasStaticBox reports whether e is a literal that an interface can find in read-only data.
// Package irgen sees to one that is split into scalars.
func (s *scope) hasStaticBox(e ast.Expr) bool {
	const maxSize = 1 << 10
	_, isLiteral := ast.Unparen(e).(*ast.CompositeLit)
	if !isLiteral {
		return false
	}
	t := s.typeOf(e)
	return !t.IsSplit() && !t.IsDirect() && 0 < t.Size() && t.Size() <= maxSize && s.isStatic(e, t, false)
}

// staticInterface returns such a literal as a value of the interface type t.
func (f *function) staticInterface(e ast.Expr, t *concrete.Type) value {
	held := f.typeOf(e)
	box := ir.NewData("box", held.Size(), ir.ReadOnly)
	staticWriter{f: f}.put(wholeOf(box, held), e)
	return f.ValueOf(t, f.F.Addr(ir.I64, irgen.TabFor(held, t)), f.F.Addr(ir.Ptr, box))
}

// hidesPointer reports whether e is n ^ 0 for a variable n, which is the idiom
// for hiding a pointer from escape analysis (abi.NoEscape). gc loses sight of a
// pointer in any uintptr variable, but elsewhere a program hardly means that.
func (s *scope) hidesPointer(e ast.Expr) bool {
	xor, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if !ok || xor.Op != token.XOR {
		return false
	}
	_, isVariable := ast.Unparen(xor.X).(*ast.Ident)
	mask := s.info.Types[xor.Y].Value
	return isVariable && mask != nil && constant.Sign(mask) == 0
}

// convertedFrom returns x if e is a conversion T(x) from the given kind of type
// to another that is no interface, and has yet to be evaluated. Otherwise it returns nil.
func (f *function) convertedFrom(e ast.Expr, kind reflect.Kind) ast.Expr {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || !f.isConversion(call) || f.typeOf(call.Args[0]).Kind != kind || f.isRemembered(call) {
		return nil
	}
	if to := f.typeOf(call); to.Kind == kind || to.IsInterface() {
		return nil
	}
	return call.Args[0]
}

// borrow is expr for a value that is used at once and not kept, as in a comparison or
// a look-up. If it is string(bytes), the string borrows the bytes in place of copying them.
func (f *function) borrow(e ast.Expr) value {
	if bytes := f.borrowable(e); bytes != nil {
		x := f.expr(bytes)
		return f.ValueOf(f.typeOf(e), x.Ptr(), x.Len())
	}
	return f.expr(e)
}

// borrowable returns b if e is string(b) for a slice of bytes, and otherwise nil.
func (f *function) borrowable(e ast.Expr) ast.Expr {
	x := f.convertedFrom(e, reflect.Slice)
	if x != nil && f.typeOf(e).Kind == reflect.String && f.typeOf(x).Elem().Size() == 1 {
		return x
	}
	return nil
}

// concatOperands makes the second pass over the operands of a chain of string additions.
func (f *function) concatOperands(e ast.Expr) (list []value) {
	// The runtime returns an operand itself if all the others are empty. After one that
	// is known not to be, the result is sure to be a copy of the rest, so those can borrow.
	canBorrow := false
	var visit func(ast.Expr)
	visit = func(e ast.Expr) {
		sum, ok := ast.Unparen(e).(*ast.BinaryExpr)
		if ok && sum.Op == token.ADD && !f.isConstant(sum) {
			visit(sum.X)
			visit(sum.Y)
			f.at(sum.OpPos)
			return
		}
		var x value
		if canBorrow {
			x = f.borrow(e)
		} else {
			x = f.expr(e)
		}
		if x.Len().Op == ir.OpConst && x.Len().Aux > 0 {
			canBorrow = true
		}
		list = append(list, x)
	}
	visit(e)
	return list
}

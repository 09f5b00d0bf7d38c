package lower

import (
	"go/ast"
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// comparands evaluates the operands of a comparison. If one is nil, the other is
// cut down to the word that tells.
func (f *function) comparands(e *ast.BinaryExpr) (x, y value) {
	switch {
	case f.isNil(e.Y):
		x, y = f.againstNil(f.expr(e.X))
	case f.isNil(e.X):
		x, y = f.againstNil(f.expr(e.Y))
	default:
		x, y = f.borrow(e.X), f.borrow(e.Y)
	}
	f.at(e.OpPos)
	return x, y
}

func (f *function) againstNil(x value) (word, zero value) {
	t := f.basic(reflect.UnsafePointer)
	if x.t.IsInterface() {
		t = f.basic(reflect.Uintptr)
	}
	return f.of(t, x.parts[0]), f.zero(t)
}

func condFor(op token.Token, t *concrete.Type) ir.Cond {
	c := [...]ir.Cond{token.EQL: ir.Eq, token.NEQ: ir.Ne, token.LSS: ir.Lt, token.LEQ: ir.Le, token.GTR: ir.Gt, token.GEQ: ir.Ge}[op]
	if c >= ir.Lt && t.IsInteger() && !t.IsSigned() {
		c += ir.LtU - ir.Lt
	}
	return c
}

func isScalar(t *concrete.Type) bool {
	return t.Kind != reflect.Struct && t.Kind != reflect.Array && len(t.Parts()) == 1
}

// simpleComparison reduces x op y to a comparison of two scalars, if it can.
func (f *function) simpleComparison(op token.Token, x, y value) (cond ir.Cond, a, b *ir.Value, ok bool) {
	cond = condFor(op, x.t)
	switch {
	case isScalar(x.t) && isScalar(y.t):
		if x.t.IsFloat() && cond >= ir.Gt {
			return cond.Swap(), y.scalar(), x.scalar(), true
		}
		return cond, x.scalar(), y.scalar(), true
	case cond >= ir.Lt: // of strings
		return cond, f.callHelper(abi.CmpString, oneInt, x.ptr(), x.len(), y.ptr(), y.len())[0], f.Int(0), true
	}
	return cond, nil, nil, false
}

// compare returns x op y as a bool.
func (f *function) compare(op token.Token, x, y value) *ir.Value {
	if cond, a, b, ok := f.simpleComparison(op, x, y); ok {
		return f.Cmp(cond, a, b)
	}
	return f.truth(func(yes, no *ir.Block) { f.branchOn(op, x, y, yes, no) })
}

// branchOn branches on x op y.
func (f *function) branchOn(op token.Token, x, y value, yes, no *ir.Block) {
	if cond, a, b, ok := f.simpleComparison(op, x, y); ok {
		f.Branch(cond, a, b, yes, no)
		return
	}
	if op == token.NEQ {
		yes, no = no, yes
	}
	f.requireEqual(x, y, no)
	f.Jump(yes)
}

// requireEqual goes on if x == y, and otherwise goes to differ.
func (f *function) requireEqual(x, y value, differ *ir.Block) {
	holds := func(result []*ir.Value) { f.unless(ir.Eq, f.flag(result[0]), f.Bool(false), differ) }
	if y.t.IsInterface() && !x.t.IsInterface() {
		x, y = y, x
	}
	switch t := x.t; {
	case t.IsInterface() && !y.t.IsInterface():
		if !y.t.IsComparable() { // in generic code; the runtime has the right panic
			f.requireEqual(x, f.convert(y, t), differ)
			return
		}
		f.unless(ir.Ne, x.tab(), f.tabFor(y.t, t), differ)
		f.requireEqual(f.unbox(y.t, x.data()), y, differ)
	case t.IsInterface():
		if t != y.t { // an itab names its interface
			x, y = f.convert(x, f.p.Types.Any()), f.convert(y, f.p.Types.Any())
		}
		f.unless(ir.Ne, x.tab(), y.tab(), differ)
		helper := abi.IfaceEq
		if x.t.IsEmptyInterface() {
			helper = abi.EfaceEq
		}
		holds(f.callHelper(helper, oneBool, x.tab(), x.data(), y.data()))
	case t.Kind == reflect.String:
		f.requireEqualStrings(x, y, differ)
	case t.IsSplit() && t.Kind == reflect.Array:
		if t.Len() == 1 {
			f.requireEqual(x.as(t.Elem()), y.as(t.Elem()), differ)
		}
	case t.IsSplit() && t.Kind == reflect.Struct:
		for i, field := range t.Fields() {
			if field.Name != "_" {
				f.requireEqual(f.field(x, i), f.field(y, i), differ)
			}
		}
	case t.IsSplit():
		for i := range x.parts {
			f.unless(ir.Ne, x.parts[i], y.parts[i], differ)
		}
	case t.IsRegular():
		f.requireEqualBytes(x.addr, y.addr, f.Int(t.Size()), differ)
	default:
		holds(f.CallScalars(f.p.Support(object.CallEqual), oneBool, f.F.Addr(ir.I64, t.Equal()), x.addr, y.addr))
	}
}

func (f *function) requireEqualStrings(x, y value, differ *ir.Block) {
	if x.len().Op == ir.OpConst {
		x, y = y, x
	}
	f.unless(ir.Ne, x.len(), y.len(), differ)
	f.requireEqualBytes(x.ptr(), y.ptr(), y.len(), differ)
}

// requireEqualBytes compares a few bytes in line, the widest loads first. Loads
// from a constant will fold.
func (f *function) requireEqualBytes(p, q, size *ir.Value, differ *ir.Block) {
	const inline = 32
	if size.Op != ir.OpConst || size.Aux > inline {
		f.unless(ir.Eq, f.flag(f.callHelper(abi.Memequal, oneBool, p, q, size)[0]), f.Bool(false), differ)
		return
	}
	units := []ir.Piece{{Type: ir.I64}, {Type: ir.I32}, {Type: ir.I32, Width: ir.U16}, {Type: ir.I32, Width: ir.U8}}
	for off := int64(0); off < size.Aux; {
		u := units[0]
		n := u.Width.Size(u.Type)
		if n > size.Aux {
			units = units[1:]
			continue
		}
		off = min(off, size.Aux-n) // the last load may overlap the one before
		f.unless(ir.Ne, f.Load(u.Type, u.Width, p, off), f.Load(u.Type, u.Width, q, off), differ)
		off += n
	}
}

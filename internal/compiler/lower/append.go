package lower

import (
	"go/ast"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// appendCall lowers a call of append. If the result is assigned to the place
// that the slice came from, dst is that place, and then only what changes is stored.
func (f *function) appendCall(e *ast.CallExpr, dst *place) value {
	t := f.typeOf(e)
	elem := t.Elem()
	if e.Ellipsis.IsValid() {
		return f.appendSlice(e, t)
	}
	var args []value
	if f.isTuple(e.Args) {
		args = f.tuple(e.Args[0])
	} else {
		args = append(args, value{})
		if dst == nil { // or else the caller has made the first pass
			f.hoist(e.Args[0])
			f.hoistAppendItems(e)
			args[0] = f.exprAs(e.Args[0], t)
		}
		for _, arg := range e.Args[1:] {
			args = append(args, f.exprAs(arg, elem))
		}
	}
	s, items := args[0].as(t), args[1:]
	for i := range items {
		items[i] = f.convert(items[i], elem)
	}
	// A large item is only an address so far. Storing one item may change the next,
	// and growing in place changes the header, which may lie within an item.
	if len(items) > 1 || dst != nil && elem.HasPointers() {
		for i := range items {
			items[i] = f.snapshot(items[i])
		}
	}
	if dst != nil {
		s = f.load(*dst)
	}
	f.at(e.Lparen)
	grown := f.grow(s, f.Int(int64(len(items))), dst, f.firstArrayFor(e.Args[0]))
	for i, x := range items {
		f.store(f.elementAt(elem, grown.ptr(), f.OpConst(ir.OpAdd, s.len(), int64(i))), x)
	}
	return grown
}

// hoistAppendItems makes the first pass over x and y in append(s, x, y).
func (f *function) hoistAppendItems(e *ast.CallExpr) {
	for _, arg := range e.Args[1:] {
		f.hoistAs(arg, f.typeOf(e).Elem())
	}
}

// grow returns s with n more elements, which are not cleared. If dst is not nil
// it holds s, and is brought up to date. If array is not nil, s may start in it.
func (f *function) grow(s value, n *ir.Value, dst *place, array *firstArray) value {
	length, result := f.Op(ir.OpAdd, s.len(), n), f.newVars(s.t)
	f.store(result, s)
	full, done := f.coldBlock(), f.newBlock()
	f.Branch(ir.GtU, length, s.cap(), full, done)
	if f.Block = full; array != nil {
		f.startIn(array, s, length, result, done)
	}
	if s.t.Elem().HasPointers() {
		f.Emit(ir.OpEscape, ir.Void, s.ptr()).Aux = 1
	}
	bigger := f.of(s.t, f.callHelper(abi.GrowSlice, aSlice, s.ptr(), length, s.cap(), n, f.layout(s.t.Elem()))...)
	if f.store(result, bigger); dst != nil {
		f.store(*dst, bigger)
	}
	f.enter(done)
	if dst != nil {
		f.Store(ir.Full, dst.addr, dst.off+s.t.Parts()[1].Offset, length)
	}
	grown := f.load(result)
	return f.of(s.t, grown.ptr(), length, grown.cap())
}

// appendSlice lowers append(s, more...).
func (f *function) appendSlice(e *ast.CallExpr, t *concrete.Type) value {
	// append(s, make([]T, n)...) is how Go says "extend with zeros".
	zeros, _ := ast.Unparen(e.Args[1]).(*ast.CallExpr)
	isZeros := f.builtinName(e.Args[1]) == "make" && len(zeros.Args) == 2
	var s, more value
	if isZeros {
		f.hoist(e.Args[0], zeros.Args[1])
		s, more = f.exprAs(e.Args[0], t), f.of(t, nil, f.widen(f.expr(zeros.Args[1])))
		f.at(zeros.Lparen)
		f.PanicIf(ir.Lt, more.len(), f.Int(0), f.helper(abi.PanicMakeSliceLen))
	} else {
		f.hoist(e.Args...)
		if s, more = f.exprAs(e.Args[0], t), f.zero(t); !f.isNil(e.Args[1]) {
			more = f.expr(e.Args[1])
		}
	}
	f.at(e.Lparen)
	grown := f.grow(s, more.len(), nil, nil)
	end := f.advance(t.Elem(), grown.ptr(), s.len(), more.len())
	if isZeros {
		f.clearElements(t.Elem(), end, more.len())
	} else {
		f.copyElements(t.Elem(), end, more.ptr(), more.len())
	}
	return grown
}

// appendsInPlace reports whether lhs = rhs has the form s = append(s, x), for a
// slice in memory.
func (f *function) appendsInPlace(lhs, rhs ast.Expr) bool {
	call, ok := rhs.(*ast.CallExpr)
	if !ok || f.builtinName(call) != "append" || call.Ellipsis.IsValid() || !f.same(lhs, call.Args[0]) {
		return false
	}
	if f.typeOf(lhs) != f.typeOf(call) {
		return false
	}
	for sel, ok := lhs.(*ast.SelectorExpr); ok; sel, ok = lhs.(*ast.SelectorExpr) {
		if s := f.info.Selections[sel]; s == nil || s.Indirect() {
			return true
		}
		lhs = sel.X
	}
	_, ok = lhs.(*ast.StarExpr)
	if id, isName := lhs.(*ast.Ident); isName {
		v := f.vars[f.info.Uses[id].(*types.Var)]
		ok = v == nil || v.inMemory()
	}
	return ok
}

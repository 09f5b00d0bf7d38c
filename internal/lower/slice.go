package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/goabi"
	"github.com/graftgo/graft/internal/ir"
	"github.com/graftgo/graft/internal/rtype"
)

// sliceExpr lowers x[i:j:k], with its checks in gc's order.
func (f *function) sliceExpr(e *ast.SliceExpr) value {
	f.hoist(e.X, e.Low, e.High, e.Max)
	x := f.place(e.X)
	var whole value
	if x.t.Kind != reflect.Array {
		whole = f.load(x)
	}
	index := func(e ast.Expr) (v value) {
		if e != nil {
			v = f.expr(e)
		}
		return v
	}
	low, high, limit := index(e.Low), index(e.High), index(e.Max)
	f.at(e.Lbrack)
	outer := goabi.BoundsSliceAlen
	switch x.t.Kind {
	case reflect.Slice:
		outer = goabi.BoundsSliceAcap
	case reflect.String:
		whole = f.of(x.t, whole.ptr(), whole.len(), whole.len())
	case reflect.Pointer:
		x = f.deref(whole)
		fallthrough
	default:
		whole = f.of(x.t.Elem().Slice(), f.address(x), f.Int(x.t.Len()), f.Int(x.t.Len()))
	}
	i, j, k, inner := f.Int(0), whole.len(), whole.cap(), goabi.BoundsSliceB
	if e.Slice3 {
		k = f.checkBounds(outer+goabi.BoundsSlice3Alen-goabi.BoundsSliceAlen, limit, k)
		outer, inner = goabi.BoundsSlice3B, goabi.BoundsSlice3C
	}
	if e.High != nil {
		j = f.checkBounds(outer, high, k)
	}
	if e.Low != nil {
		i = f.checkBounds(inner, low, j)
	}
	t := f.typeOf(e)
	length, capacity := f.Op(ir.OpSub, j, i), f.Op(ir.OpSub, k, i)
	if t.Kind == reflect.String {
		return f.of(t, f.advance(t.Elem(), whole.ptr(), i, length), length)
	}
	return f.of(t, f.advance(t.Elem(), whole.ptr(), i, capacity), length, capacity)
}

// advance returns the address of element i, after which there is room for the
// given number. If that is zero it returns base, so as not to point past the array.
func (f *function) advance(elem *rtype.Type, base, i, room *ir.Value) *ir.Value {
	if i.IsConst(0) {
		return base
	}
	mask := f.OpConst(ir.OpSar, f.Op(ir.OpNeg, room), 63)
	return f.Op(ir.OpAdd, base, f.Op(ir.OpAnd, f.OpConst(ir.OpMul, i, elem.Size()), mask))
}

// copyElements copies n elements, which may overlap.
func (f *function) copyElements(elem *rtype.Type, dst, src, n *ir.Value) {
	if elem.HasPointers() {
		f.callHelper(goabi.TypedSliceCopy, none, f.layout(elem), dst, n, src, n)
	} else {
		f.callHelper(goabi.Memmove, none, dst, src, f.OpConst(ir.OpMul, n, elem.Size()))
	}
}

func (f *function) clearElements(elem *rtype.Type, p, n *ir.Value) {
	helper := goabi.Memclr
	if elem.HasPointers() {
		helper = goabi.MemclrPointers
	}
	f.when(ir.Ne, n, f.Int(0), f.newBlock(), func() { f.callHelper(helper, none, p, f.OpConst(ir.OpMul, n, elem.Size())) })
}

// The sizes of the largest slices that make may put on the stack: with a constant capacity, and with any.
const maxFixedMake, maxVariableMake = 64 << 10, 32

func (f *function) makeSlice(t *rtype.Type, length, capacity *ir.Value) value {
	elem, name := t.Elem(), "make("+t.String()+")"
	onHeap := func() *ir.Value {
		return f.callHelper(goabi.MakeSlice, onePointer, f.layout(elem), length, capacity)[0]
	}
	if capacity.Op != ir.OpConst && 0 < elem.Size() && elem.Size() <= maxVariableMake {
		room := maxVariableMake / elem.Size()
		return f.of(t, f.orElse(f.object(elem.Array(room), name, ir.Optional), func(giveUp *ir.Block) {
			f.unless(ir.GtU, capacity, f.Int(room), giveUp)
			f.unless(ir.GtU, length, capacity, giveUp)
		}, onHeap), length, capacity)
	} else if capacity.Op != ir.OpConst || uint64(capacity.Aux) > uint64(maxFixedMake/max(elem.Size(), 1)) {
		return f.of(t, onHeap(), length, capacity)
	}
	f.PanicIf(ir.Lt, length, f.Int(0), f.helper(goabi.PanicMakeSliceLen))
	f.PanicIf(ir.Gt, length, capacity, f.helper(goabi.PanicMakeSliceCap))
	return f.of(t, f.object(elem.Array(capacity.Aux), name, ir.Implicit), length, capacity)
}

// sliceOf returns a new slice of the given elements, or nil if there are none.
func (f *function) sliceOf(t *rtype.Type, elems []value, name string) value {
	if len(elems) == 0 {
		return f.zero(t)
	}
	n := f.Int(int64(len(elems)))
	base := f.object(t.Elem().Array(n.Aux), name, ir.Implicit)
	for i, x := range elems {
		f.store(f.elementAt(t.Elem(), base, f.Int(int64(i))), x)
	}
	return f.of(t, base, n, n)
}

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
		f.hoist(e.Args...)
		if args = append(args, value{}); dst == nil {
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
	if f.snapshotAll(items); dst != nil {
		s = f.load(*dst)
	}
	f.at(e.Lparen)
	grown := f.grow(s, f.Int(int64(len(items))), dst)
	for i, x := range items {
		f.store(f.elementAt(elem, grown.ptr(), f.OpConst(ir.OpAdd, s.len(), int64(i))), x)
	}
	return grown
}

// grow returns s with n more elements, which are not cleared. If dst is not nil
// it holds s, and is brought up to date.
func (f *function) grow(s value, n *ir.Value, dst *place) value {
	length, result := f.Op(ir.OpAdd, s.len(), n), f.newVars(s.t)
	f.store(result, s)
	f.when(ir.GtU, length, s.cap(), f.coldBlock(), func() {
		if s.t.Elem().HasPointers() {
			f.Emit(ir.OpEscape, ir.Void, s.ptr()).Aux = 1
		}
		bigger := f.of(s.t, f.callHelper(goabi.GrowSlice, aSlice, s.ptr(), length, s.cap(), n, f.layout(s.t.Elem()))...)
		if f.store(result, bigger); dst != nil {
			f.store(*dst, bigger)
		}
	})
	if dst != nil {
		f.Store(ir.Full, dst.addr, dst.off+s.t.Parts()[1].Offset, length)
	}
	grown := f.load(result)
	return f.of(s.t, grown.ptr(), length, grown.cap())
}

// appendSlice lowers append(s, more...).
func (f *function) appendSlice(e *ast.CallExpr, t *rtype.Type) value {
	// append(s, make([]T, n)...) is how Go says "extend with zeros".
	zeros, _ := ast.Unparen(e.Args[1]).(*ast.CallExpr)
	isZeros := f.builtinName(e.Args[1]) == "make" && len(zeros.Args) == 2
	var s, more value
	if isZeros {
		f.hoist(e.Args[0], zeros.Args[1])
		s, more = f.exprAs(e.Args[0], t), f.of(t, nil, f.widen(f.expr(zeros.Args[1])))
		f.at(zeros.Lparen)
		f.PanicIf(ir.Lt, more.len(), f.Int(0), f.helper(goabi.PanicMakeSliceLen))
	} else {
		f.hoist(e.Args...)
		if s, more = f.exprAs(e.Args[0], t), f.zero(t); !f.isNil(e.Args[1]) {
			more = f.expr(e.Args[1])
		}
	}
	f.at(e.Lparen)
	grown := f.grow(s, more.len(), nil)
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

// same reports whether x and y name the same place, without any effect.
func (f *function) same(x, y ast.Expr) bool {
	switch x := x.(type) {
	case *ast.Ident:
		y, ok := y.(*ast.Ident)
		return ok && f.info.Uses[x] != nil && f.info.Uses[x] == f.info.Uses[y]
	case *ast.SelectorExpr:
		y, ok := y.(*ast.SelectorExpr)
		return ok && f.same(x.X, y.X) && f.same(x.Sel, y.Sel)
	case *ast.StarExpr:
		y, ok := y.(*ast.StarExpr)
		return ok && f.same(x.X, y.X)
	}
	return false
}

// clearsSlice reports whether s has the form for i := range x { x[i] = zero }.
func (f *function) clearsSlice(s *ast.RangeStmt) bool {
	key, ok := s.Key.(*ast.Ident)
	if !ok || s.Value != nil || s.Tok != token.DEFINE || len(s.Body.List) != 1 || f.typeOf(s.X).Kind != reflect.Slice {
		return false
	}
	set, ok := s.Body.List[0].(*ast.AssignStmt)
	if !ok || set.Tok != token.ASSIGN || len(set.Lhs) != 1 {
		return false
	}
	elem, ok := set.Lhs[0].(*ast.IndexExpr)
	if !ok || !f.same(elem.X, s.X) {
		return false
	}
	index, ok := elem.Index.(*ast.Ident)
	if !ok || f.info.Uses[index] != f.info.Defs[key] {
		return false
	}
	c, t := f.info.Types[set.Rhs[0]].Value, f.typeOf(elem)
	return f.isNil(set.Rhs[0]) || c != nil && (t.Kind == reflect.Bool || t.IsInteger() || t.IsFloat()) && constantBits(t, c, 0) == 0
}

package lower

import (
	"go/ast"
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// sliceExpr lowers x[i:j:k], with its checks in gc's order.
func (f *function) sliceExpr(e *ast.SliceExpr) value {
	f.hoist(e.X)
	f.hoistCheap(e.Low)
	f.hoistCheap(e.High)
	f.hoistCheap(e.Max)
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
	outer := abi.BoundsSliceAlen
	switch x.t.Kind {
	case reflect.Slice:
		outer = abi.BoundsSliceAcap
	case reflect.String:
		whole = f.of(x.t, whole.ptr(), whole.len(), whole.len())
	case reflect.Pointer:
		x = f.deref(whole)
		fallthrough
	default:
		whole = f.of(x.t.Elem().Slice(), f.address(x), f.Int(x.t.Len()), f.Int(x.t.Len()))
	}
	i, j, k, inner := f.Int(0), whole.len(), whole.cap(), abi.BoundsSliceB
	if e.Slice3 {
		k = f.checkBounds(outer+abi.BoundsSlice3Alen-abi.BoundsSliceAlen, limit, k)
		outer, inner = abi.BoundsSlice3B, abi.BoundsSlice3C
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
func (f *function) advance(elem *concrete.Type, base, i, room *ir.Value) *ir.Value {
	if i.IsConst(0) {
		return base
	}
	mask := f.OpConst(ir.OpSar, f.Op(ir.OpNeg, room), 63)
	return f.Op(ir.OpAdd, base, f.Op(ir.OpAnd, f.OpConst(ir.OpMul, i, elem.Size()), mask))
}

// copyElements copies n elements, which may overlap.
func (f *function) copyElements(elem *concrete.Type, dst, src, n *ir.Value) {
	if elem.HasPointers() {
		f.callHelper(abi.TypedSliceCopy, none, f.layout(elem), dst, n, src, n)
	} else {
		f.callHelper(abi.Memmove, none, dst, src, f.OpConst(ir.OpMul, n, elem.Size()))
	}
}

func (f *function) clearElements(elem *concrete.Type, p, n *ir.Value) {
	helper := abi.Memclr
	if elem.HasPointers() {
		helper = abi.MemclrPointers
	}
	f.when(ir.Ne, n, f.Int(0), f.newBlock(), func() { f.callHelper(helper, none, p, f.OpConst(ir.OpMul, n, elem.Size())) })
}

// The sizes of the largest arrays that a slice may get on the stack: from make with a constant capacity, and otherwise.
const maxFixedMake, smallArray = 64 << 10, 32

func (f *function) makeSlice(t *concrete.Type, length, capacity *ir.Value) value {
	elem, name := t.Elem(), "make("+t.String()+")"
	onHeap := func() *ir.Value {
		return f.callHelper(abi.MakeSlice, onePointer, f.layout(elem), length, capacity)[0]
	}
	if capacity.Op != ir.OpConst && 0 < elem.Size() && elem.Size() <= smallArray {
		room := smallArray / elem.Size()
		return f.of(t, f.orElse(f.object(elem.Array(room), name, ir.Optional), func(giveUp *ir.Block) {
			f.unless(ir.GtU, capacity, f.Int(room), giveUp)
			f.unless(ir.GtU, length, capacity, giveUp)
		}, onHeap), length, capacity)
	} else if capacity.Op != ir.OpConst || uint64(capacity.Aux) > uint64(maxFixedMake/max(elem.Size(), 1)) {
		return f.of(t, onHeap(), length, capacity)
	}
	f.PanicIf(ir.Lt, length, f.Int(0), f.helper(abi.PanicMakeSliceLen))
	f.PanicIf(ir.Gt, length, capacity, f.helper(abi.PanicMakeSliceCap))
	return f.of(t, f.object(elem.Array(capacity.Aux), name, ir.Implicit), length, capacity)
}

// sliceOf returns a new slice of the given elements, or nil if there are none.
func (f *function) sliceOf(t *concrete.Type, elems []value, name string) value {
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
	if !ok || !f.same(elem.X, s.X) || mentionsIndex(s.X) {
		return false
	}
	index, ok := elem.Index.(*ast.Ident)
	if !ok || f.info.Uses[index] != f.info.Defs[key] {
		return false
	}
	c, t := f.info.Types[set.Rhs[0]].Value, f.typeOf(elem)
	return f.isNil(set.Rhs[0]) || c != nil && (t.Kind == reflect.Bool || t.IsInteger() || t.IsFloat()) && constantBits(t, c, 0) == 0
}

// mentionsIndex reports whether e has an index expression, whose value clearing a slice might change.
func mentionsIndex(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if _, ok := n.(*ast.IndexExpr); ok {
			return true
		}
	}
	return false
}

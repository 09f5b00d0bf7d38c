package lower

import (
	"go/ast"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// An append calls the runtime only if the slice is full. For append(s, x, y):
//
//	      n = len(s) + 2
//	      result = s
//	      if n > cap(s) goto full else done
//	full: result = growslice(s, n)    // or the array of firstarray.go
//	done: result[len(s)], result[len(s)+1] = x, y
//	      result[:n]
//
// If the statement is s = append(s, ...) and s is in memory, it is updated in place: its pointer
// and capacity are stored only in the block full. That spares most appends a write barrier.

// appendCall makes both passes over a call of append.
func (f *function) appendCall(e *ast.CallExpr) value {
	t := f.typeOf(e)
	if e.Ellipsis.IsValid() {
		return f.appendSlice(e, t)
	}
	if f.isTuple(e.Args) {
		args := f.tuple(e.Args[0])
		items := args[1:]
		for i, item := range items {
			items[i] = f.Convert(item, t.Elem())
		}
		f.SnapshotAll(items)
		return f.appendItems(e, args[0].As(t), items, nil)
	}
	f.hoist(e.Args[0])
	f.hoistAppendItems(e)
	s := f.exprAs(e.Args[0], t)
	items := f.evaluateAppendItems(e)
	// A large item is only an address so far, and storing one item may change the next.
	f.SnapshotAll(items)
	return f.appendItems(e, s, items, nil)
}

// appendInPlace lowers lhs = call, for which appendsInPlace holds.
func (f *function) appendInPlace(lhs ast.Expr, call *ast.CallExpr) {
	f.hoistTargets(lhs)
	f.hoistAppendItems(call)
	dst := f.place(lhs)
	items := f.evaluateAppendItems(call)
	f.SnapshotAll(items)
	if len(items) == 1 && dst.Type.Elem().HasPointers() {
		// Growing in place changes the slice's header, which may lie within the item.
		items[0] = f.Snapshot(items[0])
	}
	f.appendItems(call, f.LoadValue(dst), items, &dst)
}

// hoistAppendItems makes the first pass over x and y in append(s, x, y).
func (f *function) hoistAppendItems(e *ast.CallExpr) {
	for _, arg := range e.Args[1:] {
		f.hoistAs(arg, f.typeOf(e).Elem())
	}
}

// evaluateAppendItems makes the second pass over them.
func (f *function) evaluateAppendItems(e *ast.CallExpr) []value {
	elem := f.typeOf(e).Elem()
	items := make([]value, len(e.Args)-1)
	for i, arg := range e.Args[1:] {
		items[i] = f.exprAs(arg, elem)
	}
	return items
}

// appendItems returns s with the items of the call e added. See grow for dst.
func (f *function) appendItems(e *ast.CallExpr, s value, items []value, dst *place) value {
	f.at(e.Lparen)
	n := f.Int(int64(len(items)))
	grown := f.grow(s, n, dst, f.firstArrayFor(e.Args[0]))
	for i, item := range items {
		index := f.OpConst(ir.OpAdd, s.Len(), int64(i))
		f.StoreValue(f.ElementAt(s.Type.Elem(), grown.Ptr(), index), item)
	}
	return grown
}

// grow returns s with n more elements, which are not cleared. If dst is not nil
// it holds s, and is brought up to date. If array is not nil, s may start in it.
func (f *function) grow(s value, n *ir.Value, dst *place, array *firstArray) value {
	elem := s.Type.Elem()
	length := f.Op(ir.OpAdd, s.Len(), n)
	result := f.NewVars(s.Type)
	f.StoreValue(result, s)
	full := f.ColdBlock()
	done := f.NewBlock()
	f.Branch(ir.GtU, length, s.Cap(), full, done)

	f.Block = full
	if array != nil {
		array.tryToUse(&f.Builder, s, length, result, done)
	}
	if elem.HasPointers() {
		f.EscapeContents(s.Ptr()) // growslice copies the old elements to the heap
	}
	parts := f.CallHelper(abi.GrowSlice, irgen.ReturnsSlice, s.Ptr(), length, s.Cap(), n, f.Layout(elem))
	bigger := f.ValueOf(s.Type, parts...)
	f.StoreValue(result, bigger)
	if dst != nil {
		f.StoreValue(*dst, bigger)
	}

	f.FallInto(done)
	if dst != nil {
		f.StoreLength(*dst, length)
	}
	grown := f.LoadValue(result)
	return f.ValueOf(s.Type, grown.Ptr(), length, grown.Cap())
}

// appendSlice lowers append(s, more...), whose type is t.
func (f *function) appendSlice(e *ast.CallExpr, t *concrete.Type) value {
	if f.builtinName(e.Args[1]) == "make" {
		if makeCall := ast.Unparen(e.Args[1]).(*ast.CallExpr); len(makeCall.Args) == 2 {
			return f.appendZeros(e, t, makeCall)
		}
	}
	f.hoist(e.Args...)
	s := f.exprAs(e.Args[0], t)
	more := f.ZeroValue(t)
	if !f.isNil(e.Args[1]) {
		more = f.expr(e.Args[1]) // it may be a string
	}
	f.at(e.Lparen)
	grown := f.grow(s, more.Len(), nil, nil)
	added := f.Advance(t.Elem(), grown.Ptr(), s.Len(), more.Len())
	f.CopyElements(t.Elem(), added, more.Ptr(), more.Len())
	return grown
}

// appendZeros lowers append(s, make([]T, n)...), which is how Go says "extend with
// zeros". The second slice is never made.
func (f *function) appendZeros(e *ast.CallExpr, t *concrete.Type, makeCall *ast.CallExpr) value {
	f.hoist(e.Args[0], makeCall.Args[1])
	s := f.exprAs(e.Args[0], t)
	n := f.Widen(f.expr(makeCall.Args[1]))
	f.at(makeCall.Lparen)
	f.PanicIf(ir.Lt, n, f.Int(0), f.Helper(abi.PanicMakeSliceLen))
	f.at(e.Lparen)
	grown := f.grow(s, n, nil, nil)
	added := f.Advance(t.Elem(), grown.Ptr(), s.Len(), n)
	f.ClearElements(t.Elem(), added, n)
	return grown
}

// appendsInPlace reports whether lhs = rhs has the form s = append(s, x), for a slice in memory.
func (s *scope) appendsInPlace(lhs, rhs ast.Expr) bool {
	call, ok := rhs.(*ast.CallExpr)
	if !ok || s.builtinName(call) != "append" || call.Ellipsis.IsValid() {
		return false
	}
	return s.sameSafeExpr(lhs, call.Args[0]) && s.typeOf(lhs) == s.typeOf(call) && s.isInMemory(lhs)
}

// isInMemory reports whether e is a variable, a field or the target of a pointer, and has an address.
func (s *scope) isInMemory(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.StarExpr:
		return true
	case *ast.SelectorExpr:
		sel := s.info.Selections[e]
		return sel == nil || sel.Indirect() || s.isInMemory(e.X)
	case *ast.Ident:
		local := s.vars[s.info.Uses[e].(*types.Var)]
		return local == nil || local.inMemory()
	}
	return false
}

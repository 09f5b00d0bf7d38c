package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/goabi"
	"github.com/graftgo/graft/internal/ir"
	"github.com/graftgo/graft/internal/rtype"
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
	grown := f.grow(s, f.Int(int64(len(items))), dst, f.firstArrayFor(e.Args[0]))
	for i, x := range items {
		f.store(f.elementAt(elem, grown.ptr(), f.OpConst(ir.OpAdd, s.len(), int64(i))), x)
	}
	return grown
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
	bigger := f.of(s.t, f.callHelper(goabi.GrowSlice, aSlice, s.ptr(), length, s.cap(), n, f.layout(s.t.Elem()))...)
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

// As in gc's ssagen.append, a local slice that grows from empty starts in a small
// array in the frame, if that does not escape. The array is used at most once a call.
//
// Being returned would be an escape. So as in gc's package slice, a variable that
// has no alias is moved to the heap then, if it is still in the array.
// That spares the allocations for 1 and 2 elements on the way to 3:
//
//	var s []int                   var s []int; var array [4]int
//	for ... {                     for ... {
//		s = append(s, x)              s = append(s, x)    // may start in array
//	}                             }
//	return s                      return detach(s, &array)

// A firstArray is that array.
type firstArray struct {
	addr *ir.Value // nil at run time if it escapes
	len  int64
	used int32 // a variable
}

// firstArrayFor returns the array in which the operand e of an append may start, or nil.
// Only the first append to a variable has one.
func (f *function) firstArrayFor(e ast.Expr) *firstArray {
	v := f.localSlice(e)
	if v == nil || v.appended {
		return nil
	}
	v.appended = true
	return f.firstArrayOf(v)
}

// localSlice returns the variable e, if it is a slice of f's own that can have a first array.
func (f *function) localSlice(e ast.Expr) *variable {
	id, _ := ast.Unparen(e).(*ast.Ident)
	obj, _ := f.info.Uses[id].(*types.Var)
	if v := f.vars[obj]; v != nil && f.canStartInFrame(v) {
		return v
	}
	return nil
}

func (f *function) canStartInFrame(v *variable) bool {
	if v.owner != f || v.shared || v.t.Kind != reflect.Slice || v.obj.Kind() != types.LocalVar && v.obj.Kind() != types.ResultVar {
		return false
	}
	return 0 < v.t.Elem().Size() && v.t.Elem().Size() <= smallArray
}

func (f *function) firstArrayOf(v *variable) *firstArray {
	if v.array == nil {
		block, n := f.Block, smallArray/v.t.Elem().Size()
		f.Block = f.prologue // where no loop makes it anew
		v.array = &firstArray{f.object(v.t.Elem().Array(n), "", ir.Optional), n, f.F.NewVar(ir.I32)}
		f.Block = block
	}
	return v.array
}

// startIn sets result to the array and goes to done, if that can take the place of s with the given length.
func (f *function) startIn(array *firstArray, s value, length *ir.Value, result place, done *ir.Block) {
	giveUp := f.coldBlock()
	f.unless(ir.Eq, array.addr, f.Nil(), giveUp)
	f.unless(ir.GtU, length, f.Int(array.len), giveUp)
	f.unless(ir.Ne, s.len(), f.Int(0), giveUp)
	f.unless(ir.Ne, f.Get(array.used), f.Bool(false), giveUp)
	f.Set(array.used, f.Bool(true))
	f.store(result, f.of(s.t, array.addr, length, f.Int(array.len)))
	f.Jump(done)
	f.Block = giveUp
}

// detachResults moves the results that are the given variables, of which any may be nil, out of their first arrays.
//
// Escape analysis does not see a slice flow through the move. That is sound because
// the variable has held only its own array and the heap's. A pointer to an element
// either escapes, or dies at the return, which is why the function must stay a function.
func (f *function) detachResults(results []value, vars []*variable) {
	for i, v := range vars {
		if v == nil || results[i].t.Kind != reflect.Slice || slices.Contains(vars[:i], v) || f.defers != nil || !f.canStartInFrame(v) {
			continue
		} else if use := f.usage.Vars[v.obj]; use == nil || !use.Exclusive || use.Appends < 2 {
			continue
		}
		s := results[i]
		if f.F.NoInline = true; s.t.Elem().HasPointers() {
			f.Emit(ir.OpEscape, ir.Void, s.ptr()).Aux = 1
		}
		moved := f.CallScalars(f.p.Support("goabi.Detach", goabi.Detach), aString, s.ptr(), s.len(), s.cap(), f.firstArrayOf(v).addr, f.layout(s.t.Elem()))
		results[i] = f.of(s.t, moved[0], s.len(), moved[1])
	}
}

package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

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
		moved := f.CallScalars(f.p.Support(object.Detach), aString, s.ptr(), s.len(), s.cap(), f.firstArrayOf(v).addr, f.layout(s.t.Elem()))
		results[i] = f.of(s.t, moved[0], s.len(), moved[1])
	}
}

package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
)

// As in gc's ssagen.append, a local slice that grows from empty starts in a small
// array in the frame, if that does not escape. The array is used at most once a call.
//
// Being returned or stored would be an escape. So as in gc's package slice, a variable that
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
	addr    *ir.Value // nil at run time if it escapes
	len     int64
	usedVar int32 // the IR variable that says whether a slice has been put in it
}

// firstArrayFor returns the array in which the operand e of an append may start, or nil.
// Only the first append to a variable has one.
func (f *function) firstArrayFor(e ast.Expr) *firstArray {
	v := f.localSlice(e)
	if v == nil || v.appended {
		return nil
	}
	v.appended = true
	return v.firstArray()
}

// localSlice returns the variable e, if it is a slice of f's own that can have a first array.
func (f *function) localSlice(e ast.Expr) *variable {
	id, _ := ast.Unparen(e).(*ast.Ident)
	obj, _ := f.info.Uses[id].(*types.Var)
	if v := f.vars[obj]; v != nil && v.canStartInFrameOf(f) {
		return v
	}
	return nil
}

func (v *variable) canStartInFrameOf(f *function) bool {
	if v.owner != f || v.byRef || v.typ.Kind != reflect.Slice {
		return false
	}
	isParameter := v.obj.Kind() != types.LocalVar && v.obj.Kind() != types.ResultVar
	elemSize := v.typ.Elem().Size()
	return !isParameter && 0 < elemSize && elemSize <= irgen.SmallArray
}

// firstArray returns the array of v, which it makes when it is first asked.
func (v *variable) firstArray() *firstArray {
	if v.array != nil {
		return v.array
	}
	f, elem := v.owner, v.typ.Elem()
	current := f.Block
	f.Block = f.prologue // where no loop makes it anew
	n := irgen.SmallArray / elem.Size()
	v.array = &firstArray{
		addr:    f.NewObject(elem.Array(n), "", ir.Optional),
		len:     n,
		usedVar: f.F.NewVar(ir.I32),
	}
	f.Block = current
	return v.array
}

// tryToUse sets result to the array and jumps to done, if the array can take the
// place of s with the given length. What is emitted next runs otherwise.
func (a *firstArray) tryToUse(b *irgen.Builder, s value, length *ir.Value, result place, done *ir.Block) {
	giveUp := b.ColdBlock()
	b.JumpIf(ir.Eq, a.addr, b.Nil(), giveUp)
	b.JumpIf(ir.GtU, length, b.Int(a.len), giveUp)
	b.JumpIf(ir.Ne, s.Len(), b.Int(0), giveUp)
	b.JumpIf(ir.Ne, b.Get(a.usedVar), b.Bool(false), giveUp)
	b.Set(a.usedVar, b.Bool(true))
	b.StoreValue(result, b.ValueOf(s.Type, a.addr, length, b.Int(a.len)))
	b.Jump(done)
	b.Block = giveUp
}

// detachResults moves the results that are the given variables, of which any may be nil, out of their first arrays.
func (f *function) detachResults(results []value, vars []*variable) {
	for i, v := range vars {
		if results[i].Type.Kind == reflect.Slice && f.isDetachable(v) && !slices.Contains(vars[:i], v) {
			results[i] = f.detach(results[i], v)
		}
	}
}

// detachHandedOver moves s out of its first array, if stmt has the form x = s.
func (f *function) detachHandedOver(stmt *ast.AssignStmt) {
	if len(stmt.Rhs) != 1 {
		return
	}
	if v := f.localSlice(stmt.Rhs[0]); f.isDetachable(v) {
		f.StoreValue(v.home, f.detach(f.LoadValue(v.home), v))
	}
}

// isDetachable reports whether v, which may be nil, can leave its first array unnoticed, and gains by that.
func (f *function) isDetachable(v *variable) bool {
	if v == nil || !v.canStartInFrameOf(f) {
		return false
	}
	// After a single append, the move would cost what the array has saved.
	use := f.usage.Vars[v.obj]
	return use != nil && use.Exclusive && use.Appends >= 2
}

// detach returns s, the value of v, with an array on the heap if it is still in its first.
//
// Escape analysis does not see s flow through the move. That is sound because
// the variable has held only its own array and the heap's.
func (f *function) detach(s value, v *variable) value {
	elem := s.Type.Elem()
	if elem.HasPointers() {
		f.EscapeContents(s.Ptr())
	}
	moved := f.CallSupport(object.Detach, []ir.Type{ir.Ptr, ir.I64},
		s.Ptr(), s.Len(), s.Cap(), v.firstArray().addr, f.Layout(elem))
	ptr, capacity := moved[0], moved[1]
	return f.ValueOf(s.Type, ptr, s.Len(), capacity)
}

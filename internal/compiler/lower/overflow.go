package lower

import (
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// All the calls in a literal run before any of its variables is read, so the result of each
// call is live during all that follow. For a table of thousands, liveness and stack maps
// would be of quadratic size. So past the first few, results wait in one object on the heap:
//
//	[]T{f(0), x, f(1), ..., f(999)}    r0 := f(0); ...; r63 := f(63)
//	                                   o := new(struct{ r64, ..., r999 T })
//	                                   o.r64 = f(64); ...; o.r999 = f(999)
//	                                   []T{r0, x, r1, ..., o.r999}

// maxWaiting is how many results of one literal, with those nested in it, wait as IR values.
const maxWaiting = 64

// An overflow is the state of the first pass over an outermost literal.
type overflow struct {
	waiting int

	// The object grows by a field for each result, and gets its type at the end.
	object *ir.Value
	fields []*concrete.Type
	size   int64
}

// overflows counts v, a result of the first pass, and reports whether it must wait in memory.
func (f *function) overflows(v value) bool {
	if f.overflow == nil || v.t.Size() == 0 {
		return false
	}
	f.overflow.waiting++
	return f.overflow.waiting > maxWaiting
}

// spill copies v to a new field of the object.
func (f *function) spill(v value) place {
	o := f.overflow
	if o.object == nil {
		o.object = f.Alloc(ir.Object{Source: f.source, Placement: ir.Declared})
		// If it did not escape, the optimiser would turn the fields back into values.
		f.Emit(ir.OpEscape, ir.Void, o.object)
	}
	offset := (o.size + v.t.Align() - 1) &^ (v.t.Align() - 1)
	o.fields, o.size = append(o.fields, v.t), offset+v.t.Size()
	field := memory(v.t, o.object).plus(offset)
	f.store(field, v)
	return field
}

func (f *function) closeOverflow() {
	if o := f.overflow; o.object != nil {
		f.F.Objects[o.object.Index].Type = f.p.Types.Tuple(o.fields...).Layout()
	}
	f.overflow = nil
}

package lower

import (
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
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

// mustSpill counts v, a result of the first pass, and reports whether it must wait in memory.
// Outside a literal, o is nil.
func (o *overflow) mustSpill(v value) bool {
	if o == nil || v.Type.Size() == 0 {
		return false
	}
	o.waiting++
	return o.waiting > maxWaiting
}

// spill copies v to a new field of the object.
func (o *overflow) spill(b *irgen.Builder, v value) place {
	if o.object == nil {
		o.object = b.Alloc(ir.Object{Source: b.Source, Placement: ir.Declared})
		// If it did not escape, the optimiser would turn the fields back into values.
		b.Emit(ir.OpEscape, ir.Void, o.object)
	}
	offset := alignUp(o.size, v.Type.Align())
	o.fields = append(o.fields, v.Type)
	o.size = offset + v.Type.Size()

	field := irgen.Memory(v.Type, o.object).Plus(offset)
	b.StoreValue(field, v)
	return field
}

// close gives the object its type, now that all its fields are known.
func (o *overflow) close(b *irgen.Builder) {
	if o.object != nil {
		b.F.Objects[o.object.Index].Type = b.Unit.Types.Tuple(o.fields...).Layout()
	}
}

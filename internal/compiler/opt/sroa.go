package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// A cell is a part of an object that is always loaded and stored whole.
type cell struct {
	off, size int64
	typ       ir.Type
	variable  int32 // that it becomes
}

// maxCells bounds the variables that one object becomes. One with more parts stays in memory.
const maxCells = 32

// sroa is scalar replacement of aggregates. It promotes an object to variables, and so
// to registers, if its address is only ever loaded from and stored to, at constant offsets:
//
//	p = alloc 16 bytes
//	store [p+8], x          =>     v is x
//	v = load [p+8]                 w is 0
//	w = load [p]
//
// Inlining makes many such objects, of variables that closures captured and that
// methods took the address of.
func (j *Job) sroa() bool {
	f := j.F
	if len(f.Objects) == 0 {
		return false
	}
	promotable := findPromotable(f)
	if len(promotable) == 0 {
		return false
	}
	f.CFG() // so that each Alloc, which makes the variables, is visited before its uses
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		object := v
		if v.Op == ir.OpLoad || v.Op == ir.OpStore || v.Op == ir.OpZero {
			object = v.Args[0]
		}
		if cells, ok := promotable[object]; ok {
			promoteAccess(b, v, cells)
		} else if !v.IsControl() {
			b.Append(v)
		}
	})
	f.BuildSSA()
	return true
}

// findPromotable returns the cells of each Alloc that can become variables.
func findPromotable(f *ir.Func) map[*ir.Value][]cell {
	promotable := make(map[*ir.Value][]cell)
	for v := range f.All {
		if v.Op == ir.OpAlloc {
			promotable[v] = nil
		}
	}
	for v := range f.All {
		for i, arg := range v.Args {
			if arg.Op != ir.OpAlloc {
				continue
			}
			cells, ok := promotable[arg]
			if !ok {
				continue
			}
			cells, ok = addCell(cells, v, f.Objects[arg.Index].Type.Layout)
			if isAddress := i == 0; ok && isAddress {
				promotable[arg] = cells
			} else {
				delete(promotable, arg)
			}
		}
	}
	return promotable
}

// addCell adds the cell that v accesses in an object with the given layout, and
// reports whether the object can still be promoted.
func addCell(cells []cell, v *ir.Value, layout *object.Layout) ([]cell, bool) {
	if v.Op == ir.OpZero {
		return cells, v.Sym.Layout.Size == layout.Size
	}
	if v.Op != ir.OpLoad && v.Op != ir.OpStore {
		return nil, false
	}
	c := cell{off: v.Aux, size: accessSize(v), typ: accessType(v)}
	for _, old := range cells {
		if overlaps := old.off < c.off+c.size && c.off < old.off+old.size; overlaps {
			// One variable can serve as an integer and a float, but a pointer must stay one.
			samePlace := old.off == c.off && old.size == c.size
			return cells, samePlace && (old.typ == ir.Ptr) == (c.typ == ir.Ptr)
		}
	}
	return append(cells, c), len(cells) < maxCells
}

// promoteAccess does with variables what v, an Alloc, a Zero, a Load or a Store, did with the object.
func promoteAccess(b *ir.Builder, v *ir.Value, cells []cell) {
	if v.Op == ir.OpAlloc {
		for i := range cells {
			cells[i].variable = b.F.NewVar(cells[i].typ)
		}
	}
	if v.Op == ir.OpAlloc || v.Op == ir.OpZero {
		for _, c := range cells {
			b.Set(c.variable, b.F.Const(c.typ, 0))
		}
		return
	}
	c := cells[slices.IndexFunc(cells, func(c cell) bool { return c.off == v.Aux })]
	if v.Op == ir.OpStore {
		b.Set(c.variable, reinterpret(b, v.Args[1], c.typ))
		return
	}
	x := reinterpret(b, b.Get(c.variable), v.Type)
	v.Replace(b.Ext(v.Width, x))
}

// reinterpret returns the bits of x as a value of type t, which has the same size.
func reinterpret(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return b.Emit(ir.OpBits, t, x)
}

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
	variable  int32
}

// maxCells bounds the variables that one object becomes.
const maxCells = 32

// promote turns an object into variables if its address is only ever loaded from
// and stored to, at constant offsets. Inlining makes many such objects, of
// variables that closures captured and that methods took the address of.
func (j *Job) promote() bool {
	f := j.F
	if len(f.Objects) == 0 {
		return false
	}
	cells := make(map[*ir.Value][]cell)
	for v := range f.All {
		if v.Op == ir.OpAlloc {
			cells[v] = nil
		}
	}
	for v := range f.All {
		for i, arg := range v.Args {
			if arg.Op != ir.OpAlloc {
				continue
			}
			if list, ok := cells[arg]; !ok {
				continue
			} else if list, ok = addCell(list, v, f.Objects[arg.Index].Type.Layout); ok && i == 0 {
				cells[arg] = list
			} else {
				delete(cells, arg)
			}
		}
	}
	if len(cells) == 0 {
		return false
	}
	f.CFG()
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		object := v
		if v.Op == ir.OpLoad || v.Op == ir.OpStore || v.Op == ir.OpZero {
			object = v.Args[0]
		}
		if list, ok := cells[object]; object.Op == ir.OpAlloc && ok {
			promoteAccess(b, v, list)
		} else if !v.IsControl() {
			b.Append(v)
		}
	})
	f.BuildSSA()
	return true
}

// addCell adds the cell that v accesses, and reports whether it fits in with the others.
func addCell(list []cell, v *ir.Value, layout *object.Layout) ([]cell, bool) {
	if v.Op == ir.OpZero {
		return list, v.Sym.Layout.Size == layout.Size
	} else if v.Op != ir.OpLoad && v.Op != ir.OpStore {
		return nil, false
	}
	c := cell{off: v.Aux, size: accessSize(v), typ: accessType(v)}
	for _, old := range list {
		if old.off < c.off+c.size && c.off < old.off+old.size {
			return list, old.off == c.off && old.size == c.size && (old.typ == ir.Ptr) == (c.typ == ir.Ptr)
		}
	}
	return append(list, c), len(list) < maxCells
}

func promoteAccess(b *ir.Builder, v *ir.Value, cells []cell) {
	reinterpret := func(x *ir.Value, t ir.Type) *ir.Value {
		if x.Type == t {
			return x
		}
		return b.Emit(ir.OpBits, t, x)
	}
	if v.Op == ir.OpAlloc || v.Op == ir.OpZero {
		for i := range cells {
			if v.Op == ir.OpAlloc {
				cells[i].variable = b.F.NewVar(cells[i].typ)
			}
			b.Set(cells[i].variable, b.F.Const(cells[i].typ, 0))
		}
		return
	}
	c := cells[slices.IndexFunc(cells, func(c cell) bool { return c.off == v.Aux })]
	if v.Op == ir.OpStore {
		b.Set(c.variable, reinterpret(v.Args[1], c.typ))
	} else {
		v.Replace(b.Ext(v.Width, reinterpret(b.Get(c.variable), v.Type)))
	}
}

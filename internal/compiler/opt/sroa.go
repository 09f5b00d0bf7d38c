package opt

import (
	"github.com/graftgo/graft/internal/compiler/ir"
)

// sroa is scalar replacement of aggregates. It promotes an object to variables, and so
// to registers, if it is only ever loaded, stored, cleared and copied, at constant offsets:
//
//	p = alloc 16 bytes
//	store [p+8], x          =>     v is x
//	v = load [p+8]                 w is 0
//	w = load [p]
//
// A copy becomes a load or a store for each cell, so a field that nobody reads is not copied:
//
//	p = alloc 80 bytes
//	move p, q               =>     v = load [q+8]
//	v = load [p+8]
//
// Inlining makes many such objects, of variables that closures captured and that methods
// took the address of. The pass runs again once calls are expanded, on the slots of
// the frame, since passing a value in memory is a copy too by then.
// cells.go decides what is promoted.
func (j *Job) sroa() bool {
	f := j.F
	if len(f.Objects)+len(f.Slots) == 0 {
		return false
	}
	f.CFG() // so that an object is visited before its uses
	all := findAggregates(f)
	if !all.anyPromoted() {
		return false
	}
	for i := range all.list {
		if a := &all.list[i]; a.promoted {
			for k := range a.cells {
				a.cells[k].variable = f.NewVar(a.cells[k].typ)
			}
		}
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		replaced := all.promote(b, v)
		if !replaced && !v.IsControl() {
			b.Append(v)
		}
	})
	f.BuildSSA()
	return true
}

// promote does with variables what v did with a promoted object, and reports whether it had one.
func (all *aggregates) promote(b *ir.Builder, v *ir.Value) bool {
	switch v.Op {
	case ir.OpAlloc, ir.OpVarDef:
		a := all.definedBy(v)
		if a.promoted {
			clearCells(b, a.cells)
		}
		return a.promoted
	case ir.OpOffset:
		return all.regionAt(v, 0, 0).isPromoted()
	case ir.OpZero:
		r := all.regionOf(v, 0)
		if r.isPromoted() {
			clearCells(b, r.cells())
		}
		return r.isPromoted()
	case ir.OpLoad, ir.OpStore:
		r := all.regionOf(v, 0)
		if r.isPromoted() {
			promoteAccess(b, v, r.cells()[0])
		}
		return r.isPromoted()
	case ir.OpMove:
		to, from := all.regionOf(v, 0), all.regionOf(v, 1)
		if !to.isPromoted() && !from.isPromoted() {
			return false
		}
		promoteMove(b, v, to, from)
		return true
	}
	return false
}

func clearCells(b *ir.Builder, cells []cell) {
	for _, c := range cells {
		b.Set(c.variable, b.F.Const(c.typ, 0))
	}
}

// promoteAccess does with the variable of c what a Load or a Store did with c.
func promoteAccess(b *ir.Builder, v *ir.Value, c cell) {
	if v.Op == ir.OpStore {
		b.Set(c.variable, reinterpret(b, v.Args[1], c.typ))
		return
	}
	x := reinterpret(b, b.Get(c.variable), v.Type)
	v.Replace(b.Ext(v.Width, x))
}

// promoteMove copies cell by cell. If both sides are promoted, they have the same cells.
func promoteMove(b *ir.Builder, move *ir.Value, to, from region) {
	if !to.isPromoted() {
		for _, c := range from.cells() {
			b.Store(c.width(), move.Args[0], c.off-from.off, b.Get(c.variable))
		}
		return
	}
	for i, c := range to.cells() {
		var x *ir.Value
		if from.isPromoted() {
			x = reinterpret(b, b.Get(from.cells()[i].variable), c.typ)
		} else {
			x = b.Load(c.typ, c.width(), move.Args[1], c.off-to.off)
		}
		b.Set(c.variable, x)
	}
}

// reinterpret returns the bits of x as a value of type t, which has the same size.
func reinterpret(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return b.Emit(ir.OpBits, t, x)
}

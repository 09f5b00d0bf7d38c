package opt

import (
	"cmp"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// This file decides which objects sroa promotes, and how it divides them into cells.
// It keeps an object as promoted only if all of this holds:
//
//   - Each load and each store is of exactly one cell.
//   - No cell lies across the edge of a region that is cleared or copied.
//   - A region that is copied from one promoted object to another has the same cells in both.
//   - A region that is copied to memory is covered by its cells.
//   - A cell that is copied is a pointer just where the copy's layout has one.

const (
	maxCells       = 32 // an object with more stays in memory
	maxCellRounds  = 8  // of carrying cells across copies; past it, no object that is copied is promoted
	chunkSize      = 16 // what one load and one store copy, for an object that stays in memory
	maxExtraAccess = 4  // how many more loads and stores an object may take once it is promoted
)

// A cell is a part of an object that is always loaded and stored whole.
type cell struct {
	off, size int64
	typ       ir.Type
	variable  int32 // that it becomes
}

func (c cell) width() ir.Width {
	_, width := scalarOfSize(c.size)
	return width
}

// An aggregate is an object or a slot.
type aggregate struct {
	promoted bool   // as far as is known yet
	cells    []cell // in order of offset
	saving   int64  // the loads and stores that promoting it spares, less those that it adds
}

// aggregates are those of one function.
type aggregates struct {
	list    []aggregate // the objects, and then the slots
	objects int
	changed bool // a cell has been added, or an aggregate given up
}

// A region is a part of an aggregate. For any other memory, the aggregate is nil.
type region struct {
	*aggregate
	off, size int64
}

func (r region) isPromoted() bool { return r.aggregate != nil && r.promoted }

// cells returns the cells that overlap r.
func (r region) cells() []cell {
	cells := r.aggregate.cells
	for len(cells) > 0 && cells[0].off+cells[0].size <= r.off {
		cells = cells[1:]
	}
	n := 0
	for n < len(cells) && cells[n].off < r.off+r.size {
		n++
	}
	return cells[:n]
}

// definedBy returns the aggregate that an Alloc or a VarDef starts.
func (all *aggregates) definedBy(v *ir.Value) *aggregate {
	if v.Op == ir.OpAlloc {
		return &all.list[v.Index]
	}
	return &all.list[all.objects+int(v.Index)]
}

// regionAt returns the size bytes that lie off bytes past addr.
func (all *aggregates) regionAt(addr *ir.Value, off, size int64) region {
	if addr.Op == ir.OpOffset {
		off += addr.Aux
		addr = addr.Args[0]
	}
	if addr.Op != ir.OpAlloc && addr.Op != ir.OpSlotAddr {
		return region{size: size}
	}
	return region{all.definedBy(addr), off + addr.Aux, size}
}

// regionOf returns what a Load or a plain write touches through its i'th argument.
func (all *aggregates) regionOf(v *ir.Value, i int) region {
	return all.regionAt(v.Args[i], v.Aux, accessSize(v))
}

func (all *aggregates) anyPromoted() bool {
	return slices.ContainsFunc(all.list, func(a aggregate) bool { return a.promoted })
}

// giveUp leaves the aggregate of r, if it has one, in memory.
func (all *aggregates) giveUp(r region) {
	if r.isPromoted() {
		r.promoted = false
		all.changed = true
	}
}

// findAggregates decides on each object and slot of f, whose blocks are in reverse postorder.
func findAggregates(f *ir.Func) *aggregates {
	all := &aggregates{list: make([]aggregate, len(f.Objects)+len(f.Slots)), objects: len(f.Objects)}
	for v := range f.All {
		// A pinned slot, which the runtime reads, has no VarDef.
		if v.Op == ir.OpAlloc || v.Op == ir.OpVarDef {
			all.definedBy(v).promoted = true
		}
	}
	if !all.anyPromoted() {
		return all
	}
	var blockWrites []*ir.Value // the Moves and Zeros of aggregates
	for v := range f.All {
		touches := false
		for i, arg := range v.Args {
			if arg.Type == ir.Ptr && all.regionAt(arg, 0, 0).isPromoted() {
				all.noteUse(v, i)
				touches = true
			}
		}
		if touches && (v.Op == ir.OpMove || v.Op == ir.OpZero) {
			blockWrites = append(blockWrites, v)
		}
	}
	all.settle(blockWrites)
	all.weigh(blockWrites)
	all.settle(blockWrites)
	return all
}

// noteUse takes account of the i'th argument of v, which is an address in an aggregate.
func (all *aggregates) noteUse(v *ir.Value, i int) {
	switch {
	case v.Op == ir.OpOffset && v.Args[0].Op != ir.OpOffset:
		// The uses of v count instead.
	case v.Op == ir.OpMove, v.Op == ir.OpZero:
		r := all.regionOf(v, i)
		r.saving += (r.size + chunkSize - 1) / chunkSize
	case i == 0 && (v.Op == ir.OpLoad || v.Op == ir.OpStore):
		r := all.regionOf(v, i)
		r.saving++
		all.addCell(r, cell{off: r.off, size: r.size, typ: accessType(v)})
	default:
		all.giveUp(all.regionAt(v.Args[i], 0, 0))
	}
}

// addCell makes c a cell of the aggregate of r, or gives that up.
func (all *aggregates) addCell(r region, c cell) {
	a := r.aggregate
	overlapping := region{a, c.off, c.size}.cells()
	if len(overlapping) == 0 && len(a.cells) < maxCells {
		i, _ := slices.BinarySearchFunc(a.cells, c, func(x, y cell) int { return cmp.Compare(x.off, y.off) })
		a.cells = slices.Insert(a.cells, i, c)
		all.changed = true
		return
	}
	// One variable can serve as an integer and a float, but a pointer must stay one.
	isSame := func(old cell) bool {
		return old.off == c.off && old.size == c.size && (old.typ == ir.Ptr) == (c.typ == ir.Ptr)
	}
	if !slices.ContainsFunc(overlapping, isSame) {
		all.giveUp(r)
	}
}

// settle adds cells, and gives up aggregates, until the rules for the given Moves and Zeros hold.
func (all *aggregates) settle(blockWrites []*ir.Value) {
	for range maxCellRounds {
		// A round each way takes the cells along a whole chain of copies.
		all.changed = false
		for _, v := range blockWrites {
			all.matchCells(v)
		}
		for _, v := range slices.Backward(blockWrites) {
			all.matchCells(v)
		}
		// The gaps come last, so that they make no cell which conflicts with a real one.
		for _, v := range blockWrites {
			if v.Op == ir.OpMove && !all.regionOf(v, 0).isPromoted() {
				all.fillGaps(all.regionOf(v, 1), v.Sym.Layout)
			}
		}
		if !all.changed {
			return
		}
	}
	for _, v := range blockWrites {
		for i := range v.Args {
			all.giveUp(all.regionOf(v, i))
		}
	}
}

// matchCells checks the regions of a Move or a Zero, and gives each side of a Move the cells of the other.
func (all *aggregates) matchCells(v *ir.Value) {
	to := all.regionOf(v, 0)
	all.checkCells(to, v)
	if v.Op == ir.OpZero {
		return
	}
	from := all.regionOf(v, 1)
	all.checkCells(from, v)
	all.shareCells(to, from)
	all.shareCells(from, to)
}

// checkCells gives up the aggregate of r if some cell does not suit v, which writes or copies r.
func (all *aggregates) checkCells(r region, v *ir.Value) {
	if !r.isPromoted() {
		return
	}
	for _, c := range r.cells() {
		off := c.off - r.off
		if off < 0 || off+c.size > r.size || v.Op == ir.OpMove && !suitsLayout(c, off, v.Sym.Layout) {
			all.giveUp(r)
		}
	}
}

// suitsLayout reports whether the collector sees c as it sees the bytes at off in layout.
func suitsLayout(c cell, off int64, layout *object.Layout) bool {
	if c.typ == ir.Ptr {
		return off%wordSize == 0 && layout.IsPointer(off)
	}
	return !layout.IsPointer(off) && !layout.IsPointer(off+c.size-1)
}

// shareCells gives to the cells of from, if both are promoted.
func (all *aggregates) shareCells(to, from region) {
	if !to.isPromoted() || !from.isPromoted() {
		return
	}
	cells := from.cells()
	if to.aggregate == from.aggregate {
		cells = slices.Clone(cells) // as the list is about to change
	}
	for _, c := range cells {
		c.off += to.off - from.off
		all.addCell(to, c)
	}
}

// fillGaps covers r, which has the given layout, with cells that are as large as can be.
func (all *aggregates) fillGaps(r region, layout *object.Layout) {
	for off := int64(0); off < r.size && r.isPromoted(); {
		if cells := (region{r.aggregate, r.off + off, 1}).cells(); len(cells) > 0 {
			off = cells[0].off + cells[0].size - r.off
			continue
		}
		gap := region{r.aggregate, r.off + off, wordSize}
		for off%gap.size != 0 || off+gap.size > r.size || len(gap.cells()) > 0 {
			gap.size /= 2
		}
		t, _ := scalarOfSize(gap.size)
		if gap.size == wordSize && layout.IsPointer(off) {
			t = ir.Ptr
		}
		all.addCell(r, cell{off: gap.off, size: gap.size, typ: t})
	}
}

// weigh gives up the aggregates that are copied to or from memory so often, and in so
// many cells, that copying them in chunks is cheaper.
func (all *aggregates) weigh(blockWrites []*ir.Value) {
	var copied []region
	for _, v := range blockWrites {
		if v.Op != ir.OpMove {
			continue
		}
		to, from := all.regionOf(v, 0), all.regionOf(v, 1)
		if to.isPromoted() == from.isPromoted() {
			continue
		}
		r := from
		if to.isPromoted() {
			r = to
		}
		// The chunks on the side of memory go too.
		r.saving += (r.size+chunkSize-1)/chunkSize - int64(len(r.cells()))
		copied = append(copied, r)
	}
	for _, r := range copied {
		if r.saving < -maxExtraAccess {
			all.giveUp(r)
		}
	}
}

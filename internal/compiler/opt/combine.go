package opt

import (
	"cmp"
	"math"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// combineAccesses joins the loads of bytes that make up one number, and the stores of
// a number's bytes or of neighbouring constants:
//
//	uint16(b[0]) | uint16(b[1])<<8         =>    load.u16 [b]
//	b[0], b[1] = byte(x>>8), byte(x)       =>    store.u16 [b], byteswap(x) >> 16
//	p.on, p.off = true, false              =>    store.u16 [p], 1
//
// Every target is little-endian, and allows an access that is not aligned.
func (j *Job) combineAccesses() (changed bool) {
	f := j.F
	if !slices.ContainsFunc(f.Blocks, hasNarrowAccesses) {
		return false
	}
	loan := ir.Ints.Get(f.NumValues())
	defer loan.Return()
	c := &combiner{loadedIn: loan.S, epoch: 1}

	// Only the root of a tree of Ors is looked at.
	inner := ir.Bools.Get(f.NumValues())
	defer inner.Return()
	for v := range f.All {
		if v.Op == ir.OpOr {
			inner.S[v.Args[0].ID] = true
			inner.S[v.Args[1].ID] = true
		}
	}

	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		switch {
		case v.Op == ir.OpStore:
			c.noteStore(b, v)
		case v.Op == ir.OpOr && !inner.S[v.ID]:
			if whole := c.combineLoads(b, v); whole != nil {
				v.Replace(whole)
				return
			}
		case !v.Op.IsPure():
			c.combineStores(b) // v may see the memory, if only by panicking
		}
		if v.Op.Writes() || v.IsControl() {
			c.epoch++
		}
		if v.Op == ir.OpLoad {
			c.loadedIn[v.ID] = c.epoch
		}
		if !v.IsControl() {
			b.Append(v)
		}
	})
	if c.changed {
		f.Compact()
	}
	return c.changed
}

// hasNarrowAccesses reports whether b has two loads of a byte and an Or, or two stores of less than a word.
func hasNarrowAccesses(b *ir.Block) bool {
	loads, stores := 0, 0
	for _, v := range b.Values {
		switch {
		case v.Op == ir.OpLoad && v.Width == ir.U8:
			loads++
		case v.Op == ir.OpOr && loads > 1:
			return true
		case v.Op == ir.OpStore && v.Args[1].Type == ir.I32:
			stores++
		}
	}
	return stores > 1
}

// A combiner is the state of combineAccesses.
type combiner struct {
	// An epoch is a stretch of one block in which nothing writes memory.
	epoch    int32
	loadedIn []int32 // by value ID: the epoch of a load

	// stores are the latest ones, to different parts of one array or object. Nothing
	// has had a chance to see them, so they can all be put off until now.
	stores  []part
	changed bool
}

// A location is base + index + offset. The index may be nil.
type location struct {
	base, index *ir.Value
	offset      int64
}

// locate returns where a Load or a Store goes.
func locate(access *ir.Value) location {
	addr := access.Args[0]
	if addr.Op != ir.OpAdd {
		return location{base: addr, offset: access.Aux}
	}
	if index, c, ok := withConst(addr.Args[1], ir.OpAdd); ok && ir.FitsDisplacement(c) {
		return location{addr.Args[0], index, access.Aux + c}
	}
	return location{addr.Args[0], addr.Args[1], access.Aux}
}

// A part is a narrow access, which moves the bits of some number from shift on.
type part struct {
	access *ir.Value
	location
	shift int64
}

func byOffset(p, q part) int { return cmp.Compare(p.offset, q.offset) }

// byteOrder tells whether parts, which are sorted by offset, are the adjacent bytes of one
// number. If so it returns whether they are big-endian, and the shift of the lowest.
func byteOrder(parts []part) (bigEndian bool, shift int64, ok bool) {
	first := parts[0]
	step := parts[1].shift - first.shift
	for i, p := range parts {
		isNext := p.base == first.base && p.index == first.index && p.offset == first.offset+int64(i)
		if !isNext || accessSize(p.access) != 1 || p.shift != first.shift+step*int64(i) {
			return false, 0, false
		}
	}
	return step < 0, min(first.shift, parts[len(parts)-1].shift), step == 8 || step == -8
}

// scalarOfSize returns the type and the width of an unsigned integer of 1, 2, 4 or 8 bytes.
func scalarOfSize(size int64) (ir.Type, ir.Width) {
	switch size {
	case 1:
		return ir.I32, ir.U8
	case 2:
		return ir.I32, ir.U16
	case 4:
		return ir.I32, ir.Full
	}
	return ir.I64, ir.Full
}

// swapBytes reverses the low size bytes of x.
func swapBytes(b *ir.Builder, x *ir.Value, size int64) *ir.Value {
	return folder{b}.opConst(ir.OpShr, b.Op(ir.OpByteSwap, x), x.Type.Bits()-8*size)
}

// combineLoads returns one load that gives the value of root, a tree of Ors, or nil.
func (c *combiner) combineLoads(b *ir.Builder, root *ir.Value) *ir.Value {
	var space [wordSize]part
	parts, ok := c.appendLoads(space[:0], root, 0)
	size := int64(len(parts))
	if !ok || !isPowerOfTwo(uint64(size)) {
		return nil
	}
	slices.SortFunc(parts, byOffset)
	bigEndian, shift, ok := byteOrder(parts)
	if !ok {
		return nil
	}
	t, width := scalarOfSize(size)
	first := parts[0].access
	whole := b.Load(t, width, first.Args[0], first.Aux)
	if bigEndian {
		whole = swapBytes(b, whole, size)
	}
	if t != root.Type {
		whole = b.Ext(ir.U32, whole)
	}
	c.changed = true
	return folder{b}.opConst(ir.OpShl, whole, shift)
}

// appendLoads adds the leaves of a tree of Ors to parts. It fails unless each is a byte,
// perhaps shifted, that memory still holds, and there are at most as many as a word has.
func (c *combiner) appendLoads(parts []part, v *ir.Value, depth int) (_ []part, ok bool) {
	if len(parts) == wordSize || depth == wordSize {
		return nil, false
	}
	if v.Op == ir.OpOr {
		parts, ok = c.appendLoads(parts, v.Args[0], depth+1)
		if !ok {
			return nil, false
		}
		return c.appendLoads(parts, v.Args[1], depth+1)
	}
	var shift int64
	if x, count, shifted := withConst(v, ir.OpShl); shifted {
		v, shift = x, shiftCount(v.Type, count)
	}
	if v.Op == ir.OpExt && v.Width == ir.U32 {
		v = v.Args[0]
	}
	isByte := v.Op == ir.OpLoad && v.Width == ir.U8 && int(v.ID) < len(c.loadedIn)
	if !isByte || c.loadedIn[v.ID] != c.epoch {
		return nil, false
	}
	return append(parts, part{v, locate(v), shift}), true
}

// noteStore adds a store to the list, after dealing with those that it must not pass.
func (c *combiner) noteStore(b *ir.Builder, store *ir.Value) {
	const maxStores = 32
	p := part{access: store, location: locate(store)}
	mayOverlap := func(q part) bool {
		isApart := p.offset+accessSize(store) <= q.offset || q.offset+accessSize(q.access) <= p.offset
		return p.base != q.base || p.index != q.index || !isApart
	}
	if len(c.stores) == maxStores || slices.ContainsFunc(c.stores, mayOverlap) {
		c.combineStores(b)
	}
	if store.Args[1].Type == ir.I32 {
		_, p.shift = shiftedSource(store.Args[1])
		c.stores = append(c.stores, p)
	}
}

// shiftedSource returns the number whose bits from shift on are the low byte of x.
func shiftedSource(x *ir.Value) (source *ir.Value, shift int64) {
	untruncated := func(x *ir.Value) *ir.Value {
		if x.Op == ir.OpTrunc {
			return x.Args[0]
		}
		return x
	}
	x = untruncated(x)
	if x.Op == ir.OpShr || x.Op == ir.OpSar {
		// In the last byte, the two kinds of shift would bring in different bits.
		if count := x.Args[1]; isConst(count) && 0 <= count.Aux && count.Aux <= x.Type.Bits()-8 {
			return untruncated(x.Args[0]), count.Aux
		}
	}
	return x, 0
}

// combineStores replaces what it can of the listed stores with wider ones, and empties the list.
func (c *combiner) combineStores(b *ir.Builder) {
	parts := c.stores
	c.stores = c.stores[:0]
	slices.SortFunc(parts, byOffset)
	for len(parts) > 1 {
		n := 1
		for size := int64(wordSize); size > 1 && n == 1; size /= 2 {
			n = c.storeAtOnce(b, parts, size)
		}
		parts = parts[n:]
	}
}

// storeAtOnce tries to replace the first few of parts with a store of the given size.
// It returns how many it has replaced, or 1 if none.
func (c *combiner) storeAtOnce(b *ir.Builder, parts []part, size int64) int {
	first := parts[0]
	n, covered := 0, int64(0)
	for n < len(parts) && covered < size && parts[n].offset == first.offset+covered {
		covered += accessSize(parts[n].access)
		n++
	}
	if n < 2 || covered != size {
		return 1
	}
	parts = parts[:n]
	whole := joinConstants(b.F, parts, size)
	if whole == nil {
		whole = joinBytes(b, parts, size)
	}
	if whole == nil {
		return 1
	}
	_, width := scalarOfSize(size)
	b.Store(width, first.access.Args[0], first.access.Aux, whole).Pos = first.access.Pos
	for _, p := range parts {
		p.access.Remove()
	}
	c.changed = true
	return n
}

// joinConstants returns the constant that adjacent stores write together, or nil if
// some value is not constant, or the whole would be dearer to make than its halves.
func joinConstants(f *ir.Func, parts []part, size int64) *ir.Value {
	var bits int64
	for _, p := range parts {
		x := p.access.Args[1]
		if !isConst(x) {
			return nil
		}
		mask := int64(1)<<(8*accessSize(p.access)) - 1
		bits |= x.Aux & mask << (8 * (p.offset - parts[0].offset))
	}
	if size == wordSize && (bits < math.MinInt32 || bits > math.MaxInt32) {
		return nil
	}
	t, _ := scalarOfSize(size)
	return f.Const(t, bits)
}

// joinBytes returns the number that adjacent stores write a byte at a time, or nil if there is none.
func joinBytes(b *ir.Builder, parts []part, size int64) *ir.Value {
	bigEndian, shift, ok := byteOrder(parts)
	if !ok {
		return nil
	}
	whole, _ := shiftedSource(parts[0].access.Args[1])
	for _, p := range parts {
		if source, _ := shiftedSource(p.access.Args[1]); source != whole {
			return nil
		}
	}
	whole = folder{b}.opConst(ir.OpShr, whole, shift)
	if t, _ := scalarOfSize(size); t != whole.Type {
		whole = b.Emit(ir.OpTrunc, t, whole)
	}
	if bigEndian {
		whole = swapBytes(b, whole, size)
	}
	return whole
}

package opt

import (
	"math"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// facts is what the prove pass knows at one point: for each integer an interval,
// and the values that it does not exceed. All of it is about signed numbers. A
// pointer that is not nil has an interval that starts at 1.
type facts struct {
	of  []fact // by value ID
	log []change
}

type fact struct {
	bounded bool
	interval
	below *relation
}

// An interval includes both of its ends.
type interval struct{ lo, hi int64 }

// A relation says of some x that x + gap <= limit, without overflow.
type relation struct {
	limit *ir.Value
	gap   int64
	older *relation
}

type change struct {
	id  ir.ID
	old fact
}

// How far a query looks: through definitions, and among the relations of one value.
const searchDepth, searchWidth = 4, 5

var (
	factTables ir.Pool[fact]
	changeLogs ir.Pool[change]
)

func (fs *facts) mark() int { return len(fs.log) }

func (fs *facts) forget(mark int) {
	for i := len(fs.log) - 1; i >= mark; i-- {
		fs.of[fs.log[i].id] = fs.log[i].old
	}
	fs.log = fs.log[:mark]
}

// edit returns the fact of v, to be changed.
func (fs *facts) edit(v *ir.Value) *fact {
	fs.log = append(fs.log, change{v.ID, fs.of[v.ID]})
	return &fs.of[v.ID]
}

func isInteger(v *ir.Value) bool { return v.Type == ir.I32 || v.Type == ir.I64 }

// isSmall reports whether a few numbers like c can be added without overflow.
func isSmall(c int64) bool { return -1<<30 < c && c < 1<<30 }

func rangeOfType(t ir.Type) interval {
	if t == ir.I32 {
		return interval{math.MinInt32, math.MaxInt32}
	}
	return interval{math.MinInt64, math.MaxInt64}
}

// plus returns the sums of r and s, and whether they all fit in type t.
func (r interval) plus(s interval, t ir.Type) (interval, bool) {
	sum, all := interval{r.lo + s.lo, r.hi + s.hi}, rangeOfType(t)
	if (sum.lo < r.lo) != (s.lo < 0) || (sum.hi < r.hi) != (s.hi < 0) || sum.lo < all.lo || sum.hi > all.hi {
		return all, false
	}
	return sum, true
}

func (fs *facts) narrow(v *ir.Value, r interval) {
	if v.Op.Floats() {
		return
	}
	if old := fs.of[v.ID]; old.bounded {
		r = interval{max(r.lo, old.lo), min(r.hi, old.hi)}
	}
	f := fs.edit(v)
	f.bounded, f.interval = true, r
}

func (fs *facts) rangeOf(v *ir.Value) interval { return fs.rangeWithin(v, searchDepth-1) }

func (fs *facts) rangeWithin(v *ir.Value, depth int) interval {
	if v = v.Source(); isConst(v) {
		return interval{v.Aux, v.Aux}
	}
	r := rangeOfType(v.Type)
	if v.Op.Floats() {
		return r
	} else if depth > 0 && isInteger(v) {
		r = fs.derive(v, depth-1)
	}
	if f := fs.of[v.ID]; f.bounded {
		r = interval{max(r.lo, f.lo), min(r.hi, f.hi)}
	}
	return r
}

// derive returns an interval for v from those of its arguments.
func (fs *facts) derive(v *ir.Value, depth int) interval {
	all := rangeOfType(v.Type)
	arg := func(i int) interval { return fs.rangeWithin(v.Args[i], depth) }
	switch v.Op {
	case ir.OpAdd:
		sum, _ := arg(0).plus(arg(1), v.Type)
		return sum
	case ir.OpSub:
		x, y := arg(0), arg(1)
		if x.lo < 0 || y.lo < 0 {
			break
		}
		r := interval{x.lo - y.hi, x.hi - y.lo}
		for gap := int64(0); gap <= 1 && fs.atMost(v.Args[1], gap, v.Args[0], depth); gap++ {
			r.lo = max(r.lo, gap)
		}
		return r
	case ir.OpNeg:
		if x := arg(0); x.lo > all.lo {
			return interval{-x.hi, -x.lo}
		}
	case ir.OpMul:
		if x, y := arg(0), arg(1); x.lo >= 0 && y.lo >= 0 && x.hi <= all.hi/max(y.hi, 1) {
			return interval{x.lo * y.lo, x.hi * y.hi}
		}
	case ir.OpShl, ir.OpShr, ir.OpSar:
		if x, n := arg(0), v.Args[1].Aux&(v.Type.Bits()-1); !isConst(v.Args[1]) {
		} else if v.Op == ir.OpShl && x.lo >= 0 && x.hi <= all.hi>>n {
			return interval{x.lo << n, x.hi << n}
		} else if v.Op == ir.OpSar || v.Op == ir.OpShr && x.lo >= 0 {
			return interval{x.lo >> n, x.hi >> n}
		}
	case ir.OpDivU:
		if x, y := arg(0), arg(1); x.lo >= 0 && y.lo >= 0 {
			return interval{0, x.hi / max(y.lo, 1)}
		}
	case ir.OpRemU:
		if y := arg(1); y.lo >= 0 {
			return interval{0, max(y.hi-1, 0)}
		}
	case ir.OpAnd:
		if x, y := arg(0), arg(1); x.lo >= 0 && (y.lo < 0 || x.hi < y.hi) {
			return interval{0, x.hi}
		} else if y.lo >= 0 {
			return interval{0, y.hi}
		}
	case ir.OpExt:
		if x := arg(0); x.lo >= 0 && v.Width == ir.U32 || v.Width == ir.S32 {
			return x
		}
	case ir.OpSelect:
		x, y := arg(2), arg(3)
		return interval{min(x.lo, y.lo), max(x.hi, y.hi)}
	}
	if top := boundWithin(v, 1); top <= uint64(all.hi) {
		return interval{0, int64(top)}
	}
	return all
}

// offset takes v apart if it is x + c, and that does not wrap around.
func (fs *facts) offset(v *ir.Value) (x *ir.Value, c int64, ok bool) {
	if x, c, ok = withConst(v, ir.OpAdd); ok && isSmall(c) {
		_, ok = fs.rangeWithin(x, 1).plus(interval{c, c}, v.Type)
		return x.Source(), c, ok
	}
	return nil, 0, false
}

// atMost reports whether x + gap <= y is known, for a small gap.
func (fs *facts) atMost(x *ir.Value, gap int64, y *ir.Value, depth int) bool {
	if x, y = x.Source(), y.Source(); x == y {
		return gap <= 0
	}
	rx, ry := fs.rangeWithin(x, depth-1), fs.rangeWithin(y, depth-1)
	if sum, ok := (interval{rx.hi, rx.hi}).plus(interval{gap, gap}, ir.I64); ok && sum.hi <= ry.lo {
		return true
	} else if depth <= 0 || !isSmall(gap) {
		return false
	}
	depth--
	if a, c, ok := fs.offset(y); ok && fs.atMost(x, gap-c, a, depth) {
		return true
	} else if x.Op.Floats() {
		return false
	}
	for i, r := 0, fs.of[x.ID].below; i < searchWidth && r != nil; i, r = i+1, r.older {
		if fs.atMost(r.limit, gap-r.gap, y, depth) {
			return true
		}
	}
	notNegative := func(i int) bool { return fs.rangeWithin(x.Args[i], depth).lo >= 0 }
	switch x.Op {
	case ir.OpAdd:
		a, c, ok := fs.offset(x)
		return ok && fs.atMost(a, gap+c, y, depth)
	case ir.OpSub:
		return notNegative(0) && notNegative(1) && fs.atMost(x.Args[0], gap, y, depth)
	case ir.OpShr, ir.OpSar, ir.OpDivU:
		return notNegative(0) && fs.atMost(x.Args[0], gap, y, depth)
	case ir.OpRemU:
		return notNegative(1) && fs.atMost(x.Args[1], gap-1, y, depth)
	case ir.OpAnd:
		return notNegative(1) && fs.atMost(x.Args[1], gap, y, depth) || notNegative(0) && fs.atMost(x.Args[0], gap, y, depth)
	}
	return false
}

// holds reports whether x cond y is known to.
func (fs *facts) holds(cond ir.Cond, x, y *ir.Value) bool {
	switch cond {
	case ir.Gt, ir.Ge, ir.GtU, ir.GeU:
		return fs.holds(cond.Swap(), y, x)
	case ir.LtU, ir.LeU:
		return fs.rangeOf(x).lo >= 0 && fs.holds(cond-ir.LtU+ir.Lt, x, y)
	case ir.Lt:
		return fs.atMost(x, 1, y, searchDepth)
	case ir.Le:
		return fs.atMost(x, 0, y, searchDepth)
	}
	rx, ry := fs.rangeOf(x), fs.rangeOf(y)
	if cond == ir.Eq {
		return rx == ry && rx.lo == rx.hi
	}
	return rx.hi < ry.lo || ry.hi < rx.lo
}

// decide reports whether x cond y holds, if that is known.
func (fs *facts) decide(cond ir.Cond, x, y *ir.Value) (holds, known bool) {
	if x.Type.IsFloat() {
		return false, false
	}
	holds = fs.holds(cond, x, y)
	return holds, holds || fs.holds(cond.Not(), x, y)
}

// learn records that x cond y.
func (fs *facts) learn(cond ir.Cond, x, y *ir.Value) {
	if x.Type == ir.Ptr && cond == ir.Ne && y.IsConst(0) {
		fs.narrow(x, interval{1, math.MaxInt64})
	}
	if !isInteger(x) {
		return
	}
	rx, ry := fs.rangeOf(x), fs.rangeOf(y)
	switch cond {
	case ir.Gt, ir.Ge, ir.GtU, ir.GeU:
		fs.learn(cond.Swap(), y, x)
	case ir.LtU, ir.LeU:
		if ry.lo >= 0 {
			fs.narrow(x, interval{0, rx.hi})
			fs.learn(cond-ir.LtU+ir.Lt, x, y)
		}
	case ir.Eq:
		fs.relate(x, 0, y, rx, ry)
		fs.relate(y, 0, x, ry, rx)
	case ir.Ne:
		if ry.lo == ry.hi && ry.lo == rx.lo && rx.lo < rx.hi {
			fs.narrow(x, interval{rx.lo + 1, rx.hi})
		}
	case ir.Lt:
		if ry.hi > rx.lo { // or else this point is never reached
			fs.relate(x, 1, y, rx, ry)
		}
	case ir.Le:
		fs.relate(x, 0, y, rx, ry)
	}
}

// relate records that x + gap <= y, for a gap of 0 or 1.
func (fs *facts) relate(x *ir.Value, gap int64, y *ir.Value, rx, ry interval) {
	fs.narrow(x, interval{rx.lo, min(rx.hi, ry.hi-gap)})
	fs.narrow(y, interval{max(ry.lo, rx.lo+gap), ry.hi})
	if x.Op.Floats() || y.Op.Floats() {
		return
	}
	f := fs.edit(x)
	f.below = &relation{y, gap, f.below}
	if a, c, ok := fs.offset(x); ok && !a.Op.Floats() {
		f := fs.edit(a)
		f.below = &relation{y, gap + c, f.below}
	}
}

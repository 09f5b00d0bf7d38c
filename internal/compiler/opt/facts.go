package opt

import (
	"math"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// facts is what the prove pass knows at one point: for each integer an interval,
// and the values that it does not exceed. All of it is about signed numbers. A
// pointer that is not nil has an interval that starts at 1.
//
// After "if 0 <= i && i < n", for example, i is in [0, max-1], n is in [1, max], and i
// has the relation i + 1 <= n. Nothing is deduced when a fact is added. A query searches
// instead, and where that reaches a bound the answer is "not known".
type facts struct {
	of  []fact // by value ID
	log []undo // how to get back to each earlier state
}

// A fact is what has been learnt about one value.
type fact struct {
	bounded bool // the interval is set
	interval
	relations *relation // the newest first
}

// An interval includes both of its ends.
type interval struct{ lo, hi int64 }

// A relation says of some x that x + gap <= limit, without overflow.
type relation struct {
	limit *ir.Value
	gap   int64
	older *relation
}

// An undo has the fact that a value had before a change.
type undo struct {
	id  ir.ID
	old fact
}

const (
	searchDepth = 4 // how many definitions or relations a query follows in a row
	searchWidth = 5 // how many relations of one value it tries
)

var (
	factTables ir.Pool[fact]
	undoLogs   ir.Pool[undo]
)

// checkpoint returns a name for the present state, for restore.
func (fs *facts) checkpoint() int { return len(fs.log) }

// restore forgets all that has been learnt since a checkpoint.
func (fs *facts) restore(checkpoint int) {
	for _, u := range slices.Backward(fs.log[checkpoint:]) {
		fs.of[u.id] = u.old
	}
	fs.log = fs.log[:checkpoint]
}

// edit returns the fact of v, to be changed.
func (fs *facts) edit(v *ir.Value) *fact {
	fs.log = append(fs.log, undo{v.ID, fs.of[v.ID]})
	return &fs.of[v.ID]
}

// isSmall reports whether a few numbers like c can be added without overflow.
func isSmall(c int64) bool { return -1<<30 < c && c < 1<<30 }

func rangeOfType(t ir.Type) interval {
	if t == ir.I32 {
		return interval{math.MinInt32, math.MaxInt32}
	}
	return interval{math.MinInt64, math.MaxInt64}
}

// union returns the least interval that covers r and s.
func (r interval) union(s interval) interval { return interval{min(r.lo, s.lo), max(r.hi, s.hi)} }

func (r interval) intersect(s interval) interval { return interval{max(r.lo, s.lo), min(r.hi, s.hi)} }

// plus returns the sums of r and s, and whether they all fit in type t. If not, it
// returns the whole range of t.
func (r interval) plus(s interval, t ir.Type) (interval, bool) {
	sum := interval{r.lo + s.lo, r.hi + s.hi}
	full := rangeOfType(t)
	wrapped := (sum.lo < r.lo) != (s.lo < 0) || (sum.hi < r.hi) != (s.hi < 0)
	if wrapped || sum.lo < full.lo || sum.hi > full.hi {
		return full, false
	}
	return sum, true
}

// narrow records that v lies in r.
func (fs *facts) narrow(v *ir.Value, r interval) {
	if v.Op.Floats() { // it may be newer than the table
		return
	}
	f := fs.edit(v)
	if f.bounded {
		r = r.intersect(f.interval)
	}
	f.bounded = true
	f.interval = r
}

// rangeOf returns an interval that v is known to lie in.
func (fs *facts) rangeOf(v *ir.Value) interval { return fs.rangeWithin(v, searchDepth-1) }

// rangeWithin is rangeOf, looking through at most depth definitions.
func (fs *facts) rangeWithin(v *ir.Value, depth int) interval {
	v = v.Source()
	if isConst(v) {
		return interval{v.Aux, v.Aux}
	}
	r := rangeOfType(v.Type)
	if v.Op.Floats() {
		return r
	}
	if depth > 0 && isInteger(v) {
		r = fs.rangeFromArgs(v, depth-1)
	}
	if f := fs.of[v.ID]; f.bounded {
		r = r.intersect(f.interval)
	}
	return r
}

// rangeFromArgs returns an interval for v from those of its arguments.
func (fs *facts) rangeFromArgs(v *ir.Value, depth int) interval {
	full := rangeOfType(v.Type)
	arg := func(i int) interval { return fs.rangeWithin(v.Args[i], depth) }
	switch v.Op {
	case ir.OpAdd:
		sum, _ := arg(0).plus(arg(1), v.Type)
		return sum
	case ir.OpSub:
		x, y := arg(0), arg(1)
		if x.lo < 0 || y.lo < 0 { // it may overflow
			break
		}
		r := interval{x.lo - y.hi, x.hi - y.lo}
		// If y <= x the difference is at least 0, and if y < x at least 1.
		for gap := int64(0); gap <= 1 && fs.atMost(v.Args[1], gap, v.Args[0], depth); gap++ {
			r.lo = max(r.lo, gap)
		}
		return r
	case ir.OpNeg:
		if x := arg(0); x.lo > full.lo {
			return interval{-x.hi, -x.lo}
		}
	case ir.OpMul:
		if x, y := arg(0), arg(1); x.lo >= 0 && y.lo >= 0 && x.hi <= full.hi/max(y.hi, 1) {
			return interval{x.lo * y.lo, x.hi * y.hi}
		}
	case ir.OpShl, ir.OpShr, ir.OpSar:
		if !isConst(v.Args[1]) {
			break
		}
		x := arg(0)
		n := shiftCount(v.Type, v.Args[1].Aux)
		if v.Op == ir.OpShl && x.lo >= 0 && x.hi <= full.hi>>n {
			return interval{x.lo << n, x.hi << n}
		}
		if v.Op == ir.OpSar || v.Op == ir.OpShr && x.lo >= 0 {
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
		// The result does not exceed an operand that is not negative.
		x, y := arg(0), arg(1)
		if x.lo >= 0 && (y.lo < 0 || x.hi < y.hi) {
			return interval{0, x.hi}
		}
		if y.lo >= 0 {
			return interval{0, y.hi}
		}
	case ir.OpExt:
		if x := arg(0); x.lo >= 0 && v.Width == ir.U32 || v.Width == ir.S32 {
			return x
		}
	case ir.OpSelect:
		return arg(2).union(arg(3))
	}
	if top := upperBoundWithin(v, 1); top <= uint64(full.hi) {
		return interval{0, int64(top)}
	}
	return full
}

// splitOffset takes v apart if it is x + c for a small c, and that does not wrap around.
func (fs *facts) splitOffset(v *ir.Value) (x *ir.Value, c int64, ok bool) {
	x, c, ok = withConst(v, ir.OpAdd)
	if !ok || !isSmall(c) {
		return nil, 0, false
	}
	_, fits := fs.rangeWithin(x, 1).plus(interval{c, c}, v.Type)
	return x.Source(), c, fits
}

// atMost reports whether x + gap <= y is known, for a small gap.
func (fs *facts) atMost(x *ir.Value, gap int64, y *ir.Value, depth int) bool {
	x, y = x.Source(), y.Source()
	if x == y {
		return gap <= 0
	}

	// The intervals may settle it.
	rx, ry := fs.rangeWithin(x, depth-1), fs.rangeWithin(y, depth-1)
	highest, fits := interval{rx.hi, rx.hi}.plus(interval{gap, gap}, ir.I64)
	if fits && highest.hi <= ry.lo {
		return true
	}
	if depth <= 0 || !isSmall(gap) {
		return false
	}
	depth--

	// If y is a + c, the question is whether x + gap - c <= a.
	if a, c, ok := fs.splitOffset(y); ok && fs.atMost(x, gap-c, a, depth) {
		return true
	}
	if x.Op.Floats() {
		return false
	}

	// Otherwise look for a value between x and y: among the relations of x, then its operands.
	r := fs.of[x.ID].relations
	for tried := 0; tried < searchWidth && r != nil; tried++ {
		if fs.atMost(r.limit, gap-r.gap, y, depth) {
			return true
		}
		r = r.older
	}
	return fs.operandAtMost(x, gap, y, depth)
}

// operandAtMost reports whether x + gap <= y follows from an operand that x cannot exceed.
func (fs *facts) operandAtMost(x *ir.Value, gap int64, y *ir.Value, depth int) bool {
	nonNegative := func(i int) bool { return fs.rangeWithin(x.Args[i], depth).lo >= 0 }
	switch x.Op {
	case ir.OpAdd:
		a, c, ok := fs.splitOffset(x)
		return ok && fs.atMost(a, gap+c, y, depth)
	case ir.OpSub:
		return nonNegative(0) && nonNegative(1) && fs.atMost(x.Args[0], gap, y, depth)
	case ir.OpShr, ir.OpSar, ir.OpDivU:
		return nonNegative(0) && fs.atMost(x.Args[0], gap, y, depth)
	case ir.OpRemU: // it is less than the divisor
		return nonNegative(1) && fs.atMost(x.Args[1], gap-1, y, depth)
	case ir.OpAnd:
		return nonNegative(1) && fs.atMost(x.Args[1], gap, y, depth) ||
			nonNegative(0) && fs.atMost(x.Args[0], gap, y, depth)
	}
	return false
}

// signedForm returns the signed counterpart of an unsigned condition.
func signedForm(cond ir.Cond) ir.Cond { return cond - ir.LtU + ir.Lt }

// holds reports whether x cond y is known to hold.
func (fs *facts) holds(cond ir.Cond, x, y *ir.Value) bool {
	switch cond {
	case ir.Gt, ir.Ge, ir.GtU, ir.GeU:
		return fs.holds(cond.Swap(), y, x)
	case ir.LtU, ir.LeU:
		return fs.rangeOf(x).lo >= 0 && fs.holds(signedForm(cond), x, y)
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
	if fs.holds(cond, x, y) {
		return true, true
	}
	return false, fs.holds(cond.Not(), x, y)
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
		// Taken as unsigned, a negative x would exceed any y that is not negative.
		if ry.lo >= 0 {
			fs.narrow(x, interval{0, rx.hi})
			fs.learn(signedForm(cond), x, y)
		}
	case ir.Eq:
		fs.relate(x, 0, y, rx, ry)
		fs.relate(y, 0, x, ry, rx)
	case ir.Ne:
		// This helps only if it rules out the least value of x, as in len(s) != 0.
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

// relate records that x + gap <= y, for a gap of 0 or 1. They lie in rx and ry.
func (fs *facts) relate(x *ir.Value, gap int64, y *ir.Value, rx, ry interval) {
	fs.narrow(x, interval{rx.lo, min(rx.hi, ry.hi-gap)})
	fs.narrow(y, interval{max(ry.lo, rx.lo+gap), ry.hi})
	if x.Op.Floats() || y.Op.Floats() {
		return
	}
	fs.addRelation(x, gap, y)
	// What is learnt about i+1 says something about i too.
	if a, c, ok := fs.splitOffset(x); ok && !a.Op.Floats() {
		fs.addRelation(a, gap+c, y)
	}
}

func (fs *facts) addRelation(x *ir.Value, gap int64, limit *ir.Value) {
	f := fs.edit(x)
	f.relations = &relation{limit: limit, gap: gap, older: f.relations}
}

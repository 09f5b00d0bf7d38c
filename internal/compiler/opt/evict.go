package opt

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// The register allocator lists the live values of each block, and the live pointers of
// each call. In a huge function that keeps thousands of values, those lists would take
// quadratic time and memory. This pass finds the values that live long and are
// seldom used, and keeps them in the frame instead:
//
//	v1 = result              v1 = result; store [slot+8], v1
//	...               =>     ...
//	call f, v1               v2 = load [slot+8]; call f, v2
//
// The pointers share a pinned slot, which needs no liveness. The price is that they
// keep their objects alive until the function returns.

// The length of a life is counted in points: calls and ends of blocks.
const (
	// A value is long-lived if it has more points than this for each use.
	maxPointsPerUse = 256
	// Long-lived values are evicted if their number times the function's points is more
	// than maxLiveness, plus livenessPerValue for each of the function's values.
	maxLiveness      = 1 << 21
	livenessPerValue = 64
)

// evict moves the long-lived values of a huge function to the frame.
func (j *Job) evict() bool {
	f := j.F
	size := int64(f.NumValues())
	allowed := maxLiveness + livenessPerValue*size
	// Most functions are too small, even if every value were live everywhere.
	if size*size <= allowed || countResults(f)*countPoints(f) <= allowed {
		return false
	}
	l := newLifetimes(f)
	var longLived []*ir.Value
	for v := range f.All {
		if v.Type != ir.Void && l.isLong(v) {
			longLived = append(longLived, v)
		}
	}
	if int64(len(longLived))*int64(l.points) <= allowed {
		return false
	}
	demoted := newDemotion(f)
	for _, v := range longLived {
		demoted.add(f, v)
	}
	demoted.rewriteUses(f, everyUse)
	keepInFrame(f, demoted)
	return true
}

func countResults(f *ir.Func) (n int64) {
	for v := range f.All {
		if v.Type != ir.Void {
			n++
		}
	}
	return n
}

func countPoints(f *ir.Func) (n int64) {
	for v := range f.All {
		if v.Op.IsCall() || v.IsControl() {
			n++
		}
	}
	return n
}

// lifetimes measures how long the values of a function live.
type lifetimes struct {
	points  int           // in the whole function
	at      []int         // by value ID: the points before it in its block
	users   [][]*ir.Value // by value ID; for a phi, the control of the predecessor
	visitor []*ir.Value   // by block ID: the last value found to be live at its start
	work    []*ir.Block
}

func newLifetimes(f *ir.Func) *lifetimes {
	l := &lifetimes{
		at:      make([]int, f.NumValues()),
		users:   make([][]*ir.Value, f.NumValues()),
		visitor: make([]*ir.Value, f.NumBlocks()),
	}
	calls := 0
	for v := range f.All {
		l.at[v.ID] = calls
		if v.Op.IsCall() {
			calls++
		} else if v.IsControl() {
			l.points += calls + 1
			calls = 0
		}
		for i, arg := range v.Args {
			user := v
			if v.Op == ir.OpPhi {
				user = v.Block.Preds[i].Control
			}
			if !arg.Op.Floats() {
				l.users[arg.ID] = append(l.users[arg.ID], user)
			}
		}
	}
	return l
}

// isLong reports whether v is long-lived. It counts the points from the uses of v back
// to its definition, and stops as soon as there are too many.
func (l *lifetimes) isLong(v *ir.Value) bool {
	limit := maxPointsPerUse * len(l.users[v.ID])

	// In its own block, v lives up to its last use, or to the end if another block uses it.
	last := v
	l.work = l.work[:0]
	for _, user := range l.users[v.ID] {
		if user.Block != v.Block {
			l.work = append(l.work, user.Block)
			user = v.Block.Control
		}
		if l.at[user.ID] > l.at[last.ID] {
			last = user
		}
	}
	points := l.at[last.ID] - l.at[v.ID]

	// Each other block that it is live in counts whole.
	for len(l.work) > 0 {
		b := l.work[len(l.work)-1]
		l.work = l.work[:len(l.work)-1]
		if b == v.Block || l.visitor[b.ID] == v {
			continue
		}
		l.visitor[b.ID] = v
		points += l.at[b.Control.ID] + len(b.Preds)
		if points > limit {
			break
		}
		l.work = append(l.work, b.Preds...)
	}
	return points > limit
}

// keepInFrame gives each variable a word of the frame. It stores there each
// demoted value, and turns each Get into a load.
func keepInFrame(f *ir.Func, demoted demotion) {
	pointers := &object.Layout{Align: wordSize}
	numbers := &object.Layout{Align: wordSize}
	pointerSlot := f.SlotAddr(f.NewSlot(ir.Slot{Layout: pointers, Pinned: true}))
	numberSlot := f.SlotAddr(f.NewSlot(ir.Slot{Layout: numbers}))
	type word struct {
		slot   *ir.Value
		offset int64
	}
	words := make([]word, len(f.Vars))
	for i, t := range f.Vars {
		if t == ir.Ptr {
			words[i] = word{pointerSlot, pointers.Size}
			pointers.SetPointer(pointers.Size)
			pointers.Size += wordSize
		} else {
			words[i] = word{numberSlot, numbers.Size}
			numbers.Size += wordSize
		}
	}

	var unstored []*ir.Value
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		// Nothing may come between phis, nor between values that arrive together.
		if v.Op != ir.OpPhi && !v.Op.Arrives() {
			for _, x := range unstored {
				w := words[demoted.variable(x)]
				b.Store(ir.Full, w.slot, w.offset, x)
			}
			unstored = unstored[:0]
		}
		switch {
		case v.Op == ir.OpGet:
			w := words[v.Index]
			v.Replace(b.Load(v.Type, ir.Full, w.slot, w.offset))
		case !v.IsControl():
			b.Append(v)
			if demoted.has(v) {
				unstored = append(unstored, v)
			}
		}
	})
	f.Vars = f.Vars[:0]
	f.Compact()
}

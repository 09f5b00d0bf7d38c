package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file estimates how soon a value is needed, which decides what is evicted.
// A bad estimate costs a spill or a reload, and never makes the code wrong.

const (
	// far is added to the distance of a use for each loop that must end before it.
	far position = 1 << 26
	// farthest caps each term of a distance, so that their sum does not overflow.
	farthest = 8 * far
)

// distance estimates how many instructions will run before v is needed. Uses on
// cold paths are ignored, and one in the current loop counts even if it lies behind:
//
//	loop:  use x     the way to x leads round the back edge
//	       <now>
//	       use y     y is nearest
//	       branch -> loop, done
//	done:  use z     z is far
func (a *Allocator) distance(v *ir.Value) position {
	info := a.info(v)
	for info.nextUse < info.usesEnd && a.uses[info.nextUse] <= a.now {
		info.nextUse++
	}
	ahead := a.firstHotUse(a.uses[info.nextUse:info.usesEnd])
	if v.Op.Floats() {
		return ahead - a.now // It does not survive the block, so loops do not matter.
	}

	penalty := position(0)
	for l := a.cfg.Loop(a.block); l != nil; l = l.Parent {
		start, end := a.loopSpan(l)
		if ahead <= end {
			break
		}
		// The next iteration needs v again, unless it defines a new v first.
		again := a.firstUseFromLoop(v, l)
		if again <= end && !l.Contains(a.cfg.Loop(v.Block)) {
			return penalty + (end - a.now) + (again - start)
		}
		penalty = min(penalty+far, farthest)
	}
	return penalty + min(ahead, farthest) - a.now
}

// firstHotUse returns the first of uses that is not on a cold path, or forever.
// While a cold block is being allocated, every use counts.
func (a *Allocator) firstHotUse(uses []position) position {
	// To bound the time, the use after this many cold ones is taken to be hot.
	const maxSkipped = 8
	for i, at := range uses {
		if a.block.Cold || !a.blockAt[at].Cold || i == maxSkipped {
			return at
		}
	}
	return forever
}

// firstUseFromLoop returns the first hot use of v from the start of l on. It may lie after l.
func (a *Allocator) firstUseFromLoop(v *ir.Value, l *ir.Loop) position {
	uses := a.usesOf(v)
	i, _ := slices.BinarySearch(uses, a.blocks[l.Header.ID].start)
	return a.firstHotUse(uses[i:])
}

// isUsedInLoop reports whether v has a hot use in l.
func (a *Allocator) isUsedInLoop(v *ir.Value, l *ir.Loop) bool {
	_, end := a.loopSpan(l)
	return a.firstUseFromLoop(v, l) <= end
}

// loopSpan returns the first and the last position of l.
func (a *Allocator) loopSpan(l *ir.Loop) (start, end position) {
	return a.blocks[l.Header.ID].start, a.blocks[l.Last.ID].end
}

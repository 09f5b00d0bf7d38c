package regalloc

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Frame is the layout of a function's locals. Offsets count from the top of the
// locals, which the runtime calls varp, so they are negative. A stack map describes
// the words just below varp, so whatever may hold a pointer goes first, and the maps
// stay short. From high addresses to low:
//
//	varp  pinned slots              cleared by the prologue    \
//	      spill words of pointers                               | in the stack maps
//	      slots with pointers                                  /
//	      other spill words
//	      other slots               down to varp - Locals
//	      arguments of calls        OutArgs bytes
//
// Each back end adds the return address and the frame pointer in its own way.
type Frame struct {
	Locals  int64 // bytes below varp
	OutArgs int64 // bytes at the bottom of the frame, for the arguments of calls
	Calls   bool  // the function has a call in its IR; failed checks and write barriers do not count

	Slots  []int32 // the offset of each slot, or 0 if it is not used
	Spills []int32 // the offset of each value's spill word, by value ID; positive for a parameter's home
	// Pinned is the range of offsets that the prologue must clear.
	Pinned struct{ From, To int32 }

	Args, Maps StackMaps // of the arguments and of the locals; one index serves both
	Objects    []int32   // the slots that are stack objects, in order of address
	MapAt      []int32   // the index of the stack maps of each call, by value ID
}

// reserve adds size bytes to the bottom of the locals, in whole words, and returns their offset.
func (frame *Frame) reserve(size int64) int32 {
	frame.Locals += (size + abi.PtrSize - 1) &^ (abi.PtrSize - 1)
	return int32(-frame.Locals)
}

// layOutFrame fills in the Frame of the code.
func (a *Allocator) layOutFrame() {
	frame := &a.out.Frame
	slots := a.findSlotUses()
	slices.SortStableFunc(a.spills, func(x, y *ir.Value) int {
		return cmp.Compare(a.info(x).liveFrom, a.info(y).liveFrom)
	})

	frame.Calls = len(a.safePoints) > 0
	a.placeHomes()
	a.placeSlots(slots, func(s ir.Slot) bool { return s.Pinned })
	frame.Pinned.From = int32(-frame.Locals)
	a.placeSpills(func(t ir.Type) bool { return t == ir.Ptr })
	a.placeSlots(slots, func(s ir.Slot) bool { return s.Layout.HasPointers() })
	mappedWords := int32(frame.Locals / abi.PtrSize)
	a.placeSpills(func(t ir.Type) bool { return t != ir.Ptr })
	a.placeSlots(slots, func(ir.Slot) bool { return true })
	for _, v := range a.spills {
		frame.Spills[v.ID] = frame.Spills[a.owner(v).ID]
	}

	// The runtime wants the stack objects by rising address, and later slots lie lower.
	for i, s := range slices.Backward(a.f.Slots) {
		if slots[i].addressTaken && needsLiveness(s) {
			frame.Objects = append(frame.Objects, int32(i))
		}
	}
	for _, point := range a.safePoints {
		frame.OutArgs = max(frame.OutArgs, point.call.Sig.Size)
	}
	a.findLiveSlots(slots)
	a.makeStackMaps(mappedWords)
}

// placeSlots gives an offset to each selected slot that is used and has none yet.
func (a *Allocator) placeSlots(slots []slotInfo, selected func(ir.Slot) bool) {
	frame := &a.out.Frame
	for i, s := range a.f.Slots {
		if slots[i].used && frame.Slots[i] == 0 && selected(s) {
			// Even an empty slot takes room, or its address would point into the word above.
			frame.Slots[i] = frame.reserve(max(s.Layout.Size, 1))
		}
	}
}

// placeSpills gives a word to each owner of a selected type. Those whose
// intervals do not overlap share one. This is a linear scan, for which a.spills must be
// sorted by the start of the interval.
func (a *Allocator) placeSpills(selected func(ir.Type) bool) {
	frame := &a.out.Frame
	var words spillWords
	for _, v := range a.spills {
		if !selected(v.Type) || a.owner(v) != v || frame.SpillsToHome(v) {
			continue
		}
		info := a.info(v)
		if len(words) > 0 && words[0].busyUntil < info.liveFrom {
			frame.Spills[v.ID] = words[0].offset
			words[0].busyUntil = info.liveTo
			heap.Fix(&words, 0)
			continue
		}
		offset := frame.reserve(abi.PtrSize)
		frame.Spills[v.ID] = offset
		heap.Push(&words, spillWord{offset: offset, busyUntil: info.liveTo})
	}
}

// A spillWord is a word of the frame that spilled values use in turn.
type spillWord struct {
	offset    int32
	busyUntil position // the end of the life of its latest value
}

// spillWords is a heap with the word that is free soonest on top.
type spillWords []spillWord

func (h spillWords) Len() int           { return len(h) }
func (h spillWords) Less(i, j int) bool { return h[i].busyUntil < h[j].busyUntil }
func (h spillWords) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *spillWords) Push(x any)        { *h = append(*h, x.(spillWord)) }
func (h *spillWords) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

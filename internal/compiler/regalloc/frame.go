package regalloc

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// A Frame is the layout of a function's locals. Offsets count from varp, the top
// of the locals, so they are negative. Whatever may hold a pointer is at the
// top, which keeps the stack maps short.
type Frame struct {
	Locals  int64 // bytes below varp
	OutArgs int64 // bytes at the bottom of the frame, for the arguments of calls
	Calls   bool

	Slots  []int32 // the offset of each slot that is used
	Spills []int32 // by value ID
	// Pinned is the range of offsets that the prologue must clear.
	Pinned struct{ From, To int32 }

	Args, Maps StackMaps
	Objects    []int32 // the slots that are stack objects, in order of address
	MapAt      []int32 // by the ID of a call
}

// StackMaps is a list of bitmaps of Words bits each, padded to whole bytes. Bit 0
// is the word with the lowest address.
type StackMaps struct {
	Count, Words int32
	Bits         []byte
}

// The stack maps that every function has.
const (
	EntryMap  = 0 // while morestack runs: the arguments
	PinnedMap = 1 // while a failed check panics
)

// A safePoint is a call, with what the collector must see while it runs.
type safePoint struct {
	call     *ir.Value
	pointers []*ir.Value
	slots    []int32
}

func (a *Allocator) layOutFrame() {
	f, frame := a.f, &a.out.Frame
	slots := a.findSlotUses()
	reserve := func(size int64) int32 {
		frame.Locals += (size + 7) &^ 7
		return int32(-frame.Locals)
	}
	placeSlots := func(which func(ir.Slot) bool) {
		for i, s := range f.Slots {
			if slots[i].used && frame.Slots[i] == 0 && which(s) {
				// No address may be that of the word above, even if nothing is stored.
				frame.Slots[i] = reserve(max(s.Layout.Size, 1))
			}
		}
	}
	placeSlots(func(s ir.Slot) bool { return s.Pinned })
	frame.Pinned.From = int32(-frame.Locals)
	a.placeSpills(true, reserve)
	placeSlots(func(s ir.Slot) bool { return s.Layout.HasPointers() })
	words := int32(frame.Locals / 8)
	a.placeSpills(false, reserve)
	placeSlots(func(ir.Slot) bool { return true })

	for i, s := range f.Slots {
		if slots[i].exposed && s.Layout.HasPointers() && !s.Pinned {
			frame.Objects = append(frame.Objects, int32(i))
		}
	}
	slices.Reverse(frame.Objects)
	for _, c := range a.calls {
		frame.Calls, frame.OutArgs = true, max(frame.OutArgs, c.call.Sig.Size)
	}
	a.findLiveSlots(slots)
	a.makeStackMaps(words)
}

// placeSpills gives the spilled pointers, or all the other spilled values, their
// words. Values whose lives do not overlap share one.
func (a *Allocator) placeSpills(pointers bool, reserve func(size int64) int32) {
	slices.SortStableFunc(a.spills, func(x, y *ir.Value) int { return cmp.Compare(a.info(x).from, a.info(y).from) })
	var words spillWords
	for _, v := range a.spills {
		if (v.Type == ir.Ptr) != pointers {
			continue
		}
		info := a.info(v)
		if len(words) > 0 && words[0].busyUntil < info.from {
			a.out.Frame.Spills[v.ID], words[0].busyUntil = words[0].offset, info.to
			heap.Fix(&words, 0)
			continue
		}
		a.out.Frame.Spills[v.ID] = reserve(8)
		heap.Push(&words, spillWord{a.out.Frame.Spills[v.ID], info.to})
	}
}

type spillWord struct {
	offset    int32
	busyUntil position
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

// makeStackMaps makes the maps of the arguments and of the top words of the
// locals, one pair for each distinct set of live pointers.
//
// Scalar arguments are loaded on entry, so after morestack the only live
// arguments are blocks, which are used in place. They stay live throughout.
func (a *Allocator) makeStackMaps(words int32) {
	f, frame := a.f, &a.out.Frame
	frame.Args.Words, frame.Maps.Words = int32(f.Sig.Size/8), words
	set := func(bitmap []byte, off int64) { bitmap[off/64] |= 1 << (off / 8 % 8) }
	setAll := func(bitmap []byte, off int64, l *object.Layout) {
		for p := range l.Pointers {
			set(bitmap, off+p)
		}
	}
	entryArgs, bodyArgs := make([]byte, (frame.Args.Words+7)/8), make([]byte, (frame.Args.Words+7)/8)
	for _, p := range f.Sig.In {
		if p.Block != nil {
			setAll(entryArgs, p.Offset, p.Block.Layout)
			setAll(bodyArgs, p.Offset, p.Block.Layout)
		} else if p.Type == ir.Ptr {
			set(entryArgs, p.Offset)
		}
	}
	local := func(off int32) int64 { return int64(off + 8*words) }
	pinned, live := make([]byte, (words+7)/8), make([]byte, (words+7)/8)
	for i, s := range f.Slots {
		if s.Pinned && frame.Slots[i] != 0 {
			setAll(pinned, local(frame.Slots[i]), s.Layout)
		}
	}
	add := func(args, locals []byte) int32 {
		frame.Args.Bits, frame.Maps.Bits = append(frame.Args.Bits, args...), append(frame.Maps.Bits, locals...)
		frame.Args.Count++
		frame.Maps.Count++
		return frame.Maps.Count - 1
	}
	add(entryArgs, live)
	known := map[string]int32{string(pinned): add(bodyArgs, pinned)}

	for _, c := range a.calls {
		copy(live, pinned)
		for _, v := range c.pointers {
			set(live, local(frame.Spills[v.ID]))
		}
		for _, s := range c.slots {
			setAll(live, local(frame.Slots[s]), f.Slots[s].Layout)
		}
		index, ok := known[string(live)]
		if !ok {
			index = add(bodyArgs, live)
			known[string(live)] = index
		}
		frame.MapAt[c.call.ID] = index
	}
}

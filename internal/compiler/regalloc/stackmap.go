package regalloc

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A stack map tells the runtime which words of a frame hold live pointers during a
// call. The collector follows those, and they are adjusted when the stack moves. So
// a map must have every pointer that is used again, and no word that holds anything else.

// StackMaps is a list of Count bitmaps of Words bits each, padded to whole bytes.
// Bit 0 is the word with the lowest address.
type StackMaps struct {
	Count, Words int32
	Bits         []byte
}

// The stack maps that every function has.
const (
	EntryMap  = 0 // while morestack runs: the arguments, and no locals
	PinnedMap = 1 // while a failed check panics: of the locals, only the pinned slots
)

// A safePoint is a call, with what the collector must see while it runs.
type safePoint struct {
	call     *ir.Value
	pointers []*ir.Value // all in their spill words
	slots    []int32
}

// A bitmap is one stack map.
type bitmap []byte

func newBitmap(words int32) bitmap { return make(bitmap, bitmapBytes(words)) }

func bitmapBytes(words int32) int32 { return (words + 7) / 8 }

// has reports whether the given word is marked.
func (b bitmap) has(word int32) bool { return b[word/8]>>(word%8)&1 != 0 }

// markWord marks the word that lies offset bytes above the lowest.
func (b bitmap) markWord(offset int64) {
	word := offset / abi.PtrSize
	b[word/8] |= 1 << (word % 8)
}

// markValue marks the pointers of a value with layout l that lies at offset.
func (b bitmap) markValue(offset int64, l *object.Layout) {
	for p := range l.Pointers {
		b.markWord(offset + p)
	}
}

func (maps *StackMaps) add(b bitmap) {
	maps.Bits = append(maps.Bits, b...)
	maps.Count++
}

// addMaps adds a pair of stack maps, and returns its index.
func (frame *Frame) addMaps(args, locals bitmap) int32 {
	frame.Args.add(args)
	frame.Maps.add(locals)
	return frame.Maps.Count - 1
}

// makeStackMaps makes the maps of the arguments and of the given number of words at
// the top of the locals. Calls with the same live words share a pair of maps.
func (a *Allocator) makeStackMaps(words int32) {
	f := a.f
	frame := &a.out.Frame
	frame.Args.Words = int32(f.Sig.Size / abi.PtrSize)
	frame.Maps.Words = words

	entryArgs := newBitmap(frame.Args.Words)
	bodyArgs := newBitmap(frame.Args.Words)
	markArgs(f.Sig.In, entryArgs, bodyArgs)

	// Offsets in the frame count down from varp, and those in a map up from its lowest word.
	inMap := func(offset int32) int64 { return int64(offset + abi.PtrSize*words) }
	pinned := newBitmap(words)
	for i, s := range f.Slots {
		if s.Pinned && frame.Slots[i] != 0 {
			pinned.markValue(inMap(frame.Slots[i]), s.Layout)
		}
	}

	frame.addMaps(entryArgs, newBitmap(words)) // EntryMap
	frame.addMaps(bodyArgs, pinned)            // PinnedMap
	indexOf := map[string]int32{string(bodyArgs) + string(pinned): PinnedMap}

	// The two maps of a call lie side by side, to be one key.
	both := make(bitmap, len(bodyArgs)+len(pinned))
	args, live := both[:len(bodyArgs)], both[len(bodyArgs):]

	for _, point := range a.safePoints {
		copy(args, bodyArgs)
		copy(live, pinned)
		for _, v := range point.pointers {
			if frame.SpillsToHome(v) {
				args.markWord(int64(frame.Spills[v.ID] - ArgsOffset))
			} else {
				live.markWord(inMap(frame.Spills[v.ID]))
			}
		}
		for _, slot := range point.slots {
			live.markValue(inMap(frame.Slots[slot]), f.Slots[slot].Layout)
		}
		index, ok := indexOf[string(both)]
		if !ok {
			index = frame.addMaps(args, live)
			indexOf[string(both)] = index
		}
		frame.MapAt[point.call.ID] = index
	}
}

// markArgs marks the pointers among the parameters that are live on entry, and those
// that are live in the body.
//
// While morestack runs, all parameters are in memory, as the prologue has stored the
// registers in the spill area. The body starts by loading the scalars, and keeps its own
// copies, or spills them to their homes. Only blocks, which are too big to split, stay live throughout.
func markArgs(params []ir.Piece, entry, body bitmap) {
	for _, p := range params {
		switch {
		case p.Block != nil:
			entry.markValue(p.Offset, p.Block.Layout)
			body.markValue(p.Offset, p.Block.Layout)
		case p.Type == ir.Ptr:
			entry.markWord(p.Offset)
		}
	}
}

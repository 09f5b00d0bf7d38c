// Package regalloc is the register allocator. It gives the values of a function
// their registers, lays out its frame, makes its stack maps and orders its blocks.
// It serves every instruction set: a [Machine] tells it what the registers are and
// which of them each instruction can use.
//
// # The algorithm
//
// The allocator is greedy, like gc's. It walks the blocks once, in reverse
// postorder, and knows at each point which value is in which register. When it
// runs out of registers, it evicts the value whose next use is furthest away, into
// that value's spill word in the frame. Go's ABI keeps no register across a call,
// so a call evicts everything. With two registers, and [a] for a's spill word:
//
//	IR             allocated code    r0   r1
//	a = param      (arrives in r0)   a
//	b = load a     r1 = load r0      a    b
//	c = neg b      [a] = r0               b     a is needed later than b
//	               r0 = neg r1       c    b
//	d = mul b, c   r1 = mul r1, r0        d     b and c die here
//	store a, d     r0 = [a]          a    d
//	               store r0, r1
//
// A value is spilled when it has to be, and not where it is defined, so a call on
// a cold path costs the hot path nothing:
//
//	loop:  v1 = phi ...           r1 = v1
//	       branch -> grow, next
//	grow:  call growslice         [v1] = r1; call; r1 = [v1]
//	next:  ... v1 ...             still r1
//
// A block with several predecessors starts with the registers of the best one, and
// a loop header looks ahead, so that spills and reloads happen before the loop. Once
// all blocks are done, each edge gets the moves that its target expects.
//
// # Invariants
//
//   - Between two instructions, a live value is in at most one register.
//   - A live value that is in no register is in its spill word. So is one whose
//     register is marked clean. The contents of the registers are thus the whole state.
//   - Constants and fixed addresses, which the IR calls floating values because they
//     belong to no block, are the exception. They are never spilled and never live
//     across blocks, but rematerialised: computed again where they are needed.
//   - During a call every live value is in its spill word, so the words of the live
//     pointers, together with the live slots, are the call's stack map.
//   - No edge is critical, so a block that leads to a merge has one successor, and the
//     moves of that edge can go at its end.
//
// [Code.Check] runs the result symbolically, to find where one of these is broken.
package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// An Allocator allocates one function at a time, and keeps its memory for the next.
// It is not safe for concurrent use.
type Allocator struct {
	m   *Machine
	f   *ir.Func
	cfg *ir.CFG
	out *Code

	// What is known about the function.
	values  []valueInfo // by value ID
	blocks  []blockInfo // by block ID
	loops   []loopInfo  // by Loop.Index
	uses    []position  // of all values; each has a sorted range
	blockAt []*ir.Block // by position

	// Where the walk over the blocks has got to.
	regState
	block       *ir.Block
	now         position
	locked      RegSet      // these hold operands of the current instruction, and must not be evicted
	pointers    []*ir.Value // the live pointers, and some that have died since the last call
	liveInStamp int32       // see markLiveIn

	// What the walk has produced.
	insts      []Inst      // of all blocks and edges, which take slices of it
	saved      []savedReg  // likewise, for their first and last states
	safePoints []safePoint // in order of position
	spills     []*ir.Value // the values that need a spill word

	// Scratch space.
	moves      []move // the parallel move that is being collected
	pending    [maxRegs]pendingMoves
	inCycle    bool // a cycle of moves occupies a scratch register
	constraint Constraint
}

// A valueInfo is what the allocator knows about one value.
type valueInfo struct {
	reg     Reg  // its home: the register that holds it now, or NoReg
	hint    Reg  // a register in which it would save a move, or NoReg
	spilled bool // it needs a spill word

	def              position
	lastUse          position // in the current block, or forever if it is live beyond
	liveFrom, liveTo position // one interval that covers its whole life

	// Allocator.uses[usesStart:usesEnd] are its uses. Those before nextUse are known
	// to lie behind the current instruction.
	usesStart, usesEnd, nextUse int32

	// It may share its spill word; see coalesce.go.
	owner       *ir.Value // nil if it is one itself
	nextInGroup *ir.Value
	guests      int32 // of an owner: the number of other values in its group

	phi         *ir.Value    // a phi that has it as an argument, or nil
	liveInStamp int32        // see markLiveIn
	pending     pendingMoves // of its spill word
}

// A blockInfo is what the allocator knows about one block.
type blockInfo struct {
	start, end  position    // of its entry, and of its outgoing edge
	liveIn      []*ir.Value // in order of definition, and without its own phis
	entry, exit []savedReg  // the registers before its first value, and after its control
	hasCall     bool
}

// New returns an allocator for m.
func New(m *Machine) *Allocator { return &Allocator{m: m, out: new(Code)} }

// Allocate allocates f, whose calls have been expanded: only what is passed in
// registers is still an argument. The result is valid until the next call.
func (a *Allocator) Allocate(f *ir.Func) *Code {
	splitCriticalEdges(f)
	a.reset(f)

	// Find out what the choices depend on.
	propagateCold(a.cfg)
	a.findUses()
	a.findLiveness()
	a.measureLoops()

	for _, b := range a.cfg.Order {
		a.allocateBlock(b)
	}
	a.coalesceSpills()
	// A block with one predecessor starts as that one ends, and needs no moves.
	for _, b := range a.cfg.Order {
		if len(b.Preds) > 1 {
			a.resolveEdges(b)
		}
	}

	a.layOutFrame()
	a.orderBlocks()
	return a.out
}

// splitCriticalEdges puts an empty block on each edge that leads from a branch to a
// merge. Otherwise the moves of that edge would have no place of their own.
func splitCriticalEdges(f *ir.Func) {
	f.CFG() // This removes the unreachable blocks.
	for _, b := range f.Blocks {
		for i, p := range b.Preds {
			if len(b.Preds) > 1 && len(p.Succs) > 1 {
				b.SplitEdge(i)
			}
		}
	}
}

// reset prepares for f, reusing the memory of the last function.
func (a *Allocator) reset(f *ir.Func) {
	a.f = f
	a.cfg = f.CFG()
	numValues, numBlocks := f.NumValues(), f.NumBlocks()

	old := a.out
	*a.out = Code{
		Func:   f,
		Order:  old.Order[:0],
		Blocks: zeroed(old.Blocks, numBlocks),
		Frame: Frame{
			Slots:  zeroed(old.Frame.Slots, len(f.Slots)),
			Spills: zeroed(old.Frame.Spills, numValues),
			MapAt:  zeroed(old.Frame.MapAt, numValues),
		},
	}

	a.values = zeroed(a.values, numValues)
	a.blocks = slices.Grow(a.blocks[:0], numBlocks)[:numBlocks]
	for i, old := range a.blocks {
		a.blocks[i] = blockInfo{liveIn: old.liveIn[:0]}
	}
	a.blockAt = slices.Grow(a.blockAt[:0], numValues+2*numBlocks)

	a.regState = regState{}
	a.liveInStamp = 0
	a.inCycle = false
	a.insts = slices.Grow(a.insts[:0], 2*numValues)
	a.saved = a.saved[:0]
	a.safePoints = a.safePoints[:0]
	a.spills = a.spills[:0]
}

// zeroed returns n zero elements, in the memory of s if that is large enough.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (a *Allocator) info(v *ir.Value) *valueInfo { return &a.values[v.ID] }

// liveAfter reports whether v is needed after the current instruction.
func (a *Allocator) liveAfter(v *ir.Value) bool { return a.info(v).lastUse > a.now }

// allocateBlock allocates the values and the control of b.
func (a *Allocator) allocateBlock(b *ir.Block) {
	info := &a.blocks[b.ID]
	a.block = b
	a.now = info.start
	firstInst := len(a.insts)

	a.findLastUses(b)
	a.chooseEntryState(b)
	info.entry = a.saveState()

	for _, v := range b.Values {
		a.now++
		switch {
		case v.Op == ir.OpPhi:
			// It is part of the entry state.
		case v.Op.Arrives():
			a.allocateArrival(v)
		case v.Op.IsCall():
			a.allocateCall(v)
		default:
			inst := a.allocateInst(v)
			a.insts = append(a.insts, inst)
		}
	}

	a.now++
	code := &a.out.Blocks[b.ID]
	if v := b.Control; v.Op == ir.OpReturn {
		a.passInRegs(v.Args, a.f.Sig.Out)
		code.Control = Inst{V: v, Dst: NoReg}
	} else {
		code.Control = a.allocateInst(v)
	}
	code.Insts = slices.Clip(a.insts[firstInst:])
	info.exit = a.saveState()
}

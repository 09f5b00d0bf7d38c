// Package regalloc gives values registers, lays out the frame and makes its
// stack maps. It serves every ISA, through a Machine.
//
// The allocator is greedy. It walks the blocks once, in reverse postorder, and
// knows at each point which value is in which register. When it runs out, it
// evicts the value whose next use is furthest away. Go's ABI keeps no register
// across a call, so a call evicts everything.
//
// A live value is in at most one register. If it is in none, or its register is
// "clean", it is in its spill word. So the state between two instructions is
// just the contents of the registers. A value is stored when it has to be, not
// where it is defined, so a call on a cold path costs the hot path nothing:
//
//	loop:  v1 = phi ...           r1 = v1
//	       branch -> grow, next
//	grow:  call growslice         [v1] = r1; call; r1 = [v1]
//	next:  ... v1 ...             still r1
//
// A block with several predecessors starts in the state of its best one. Once
// all blocks are done, each edge gets the moves that bring its state about.
// Loop headers look ahead, so that loads and stores happen before the loop.
//
// Floating values are never spilled and never live across blocks. They are made
// again where they are needed.
//
// At a call every live value is in its spill word, so the words of the live
// pointers are the stack map.
package regalloc

import (
	"fmt"
	"math"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A position numbers the instructions in the order of allocation. Each block
// ends with one for its control and one for its outgoing edge.
type position int32

const forever position = math.MaxInt32

// A state says what the registers hold.
type state struct {
	holds [maxRegs]*ir.Value
	used  RegSet
	clean RegSet // the value is in its spill word too, or floats
}

type valueInfo struct {
	reg       Reg
	hint      Reg // where the value is wanted next
	spilled   bool
	last      position // its last use in the current block, or forever if it lives on
	from, to  position // cover its whole life
	uses, end int32    // its part of allocator.uses
	next      int32    // the first of those that may still lie ahead
	phi       *ir.Value
	mark      int32
	traffic   traffic // of its spill word
}

// An Allocator holds memory that can be used again for the next function.
type Allocator struct {
	m   *Machine
	f   *ir.Func
	cfg *ir.CFG
	out *Code

	values  []valueInfo // by value ID
	blocks  []blockInfo // by block ID
	loops   []loopInfo
	uses    []position
	blockAt []*ir.Block // by position
	stamp   int32

	state
	block      *ir.Block
	now        position
	locked     RegSet // holds operands of the current instruction
	insts      []Inst
	saved      []held
	pointers   []*ir.Value // the live ones, and some that have died
	calls      []safePoint
	spills     []*ir.Value
	moves      []move
	traffic    [maxRegs]traffic
	constraint Constraint
}

// New returns an allocator for m.
func New(m *Machine) *Allocator { return &Allocator{m: m, out: new(Code)} }

// Allocate allocates f, whose calls have been expanded. The result is valid
// until the next call.
func (a *Allocator) Allocate(f *ir.Func) *Code {
	splitCriticalEdges(f)
	a.f, a.cfg = f, f.CFG()
	old := a.out
	*a.out = Code{
		Func: f, Order: old.Order[:0], Blocks: resize(old.Blocks, f.NumBlocks()),
		Frame: Frame{Slots: resize(old.Frame.Slots, len(f.Slots)), Spills: resize(old.Frame.Spills, f.NumValues()), MapAt: resize(old.Frame.MapAt, f.NumValues())},
	}
	a.insts, a.saved, a.calls, a.spills = slices.Grow(a.insts[:0], 2*f.NumValues()), a.saved[:0], a.calls[:0], a.spills[:0]
	a.state = state{}
	markCold(a.cfg)
	a.findUses()
	a.findLiveness()
	a.measureLoops()
	for _, b := range a.cfg.Order {
		a.allocateBlock(b)
	}
	for _, b := range a.cfg.Order {
		if len(b.Preds) > 1 {
			a.resolveEdges(b)
		}
	}
	a.layOutFrame()
	a.orderBlocks()
	return a.out
}

func splitCriticalEdges(f *ir.Func) {
	f.CFG()
	for _, b := range f.Blocks {
		for i, p := range b.Preds {
			if len(b.Preds) > 1 && len(p.Succs) > 1 {
				b.SplitEdge(i)
			}
		}
	}
}

func (a *Allocator) info(v *ir.Value) *valueInfo { return &a.values[v.ID] }

// outlives reports whether v is needed after the current instruction.
func (a *Allocator) outlives(v *ir.Value) bool { return a.info(v).last > a.now }

func (a *Allocator) allocateBlock(b *ir.Block) {
	a.block, a.now = b, a.blocks[b.ID].start
	first := len(a.insts)
	a.findLastUses(b)
	a.enter(b)
	a.blocks[b.ID].entry = a.save()
	for _, v := range b.Values {
		a.now++
		switch {
		case v.Op == ir.OpPhi:
		case v.Op.Arrives():
			a.arrive(v)
		case v.Op.IsCall():
			a.call(v)
		default:
			a.insts = append(a.insts, a.instruction(v))
		}
	}
	a.now++
	code := &a.out.Blocks[b.ID]
	if v := b.Control; v.Op == ir.OpReturn {
		a.pass(v.Args, a.f.Sig.Out)
		code.Control = Inst{V: v, Dst: NoReg}
	} else {
		code.Control = a.instruction(v)
	}
	code.Insts = a.insts[first:len(a.insts):len(a.insts)]
	a.blocks[b.ID].exit = a.save()
}

// define records that r now holds the new value v.
func (a *Allocator) define(v *ir.Value, r Reg) {
	if !a.outlives(v) {
		return
	}
	if v.Type == ir.Ptr {
		a.pointers = append(a.pointers, v)
	}
	if r == NoReg {
		return
	}
	a.assign(v, r, false)
	if phi := a.info(v).phi; phi != nil && a.info(phi).hint == NoReg {
		a.info(phi).hint = r
	}
}

func (a *Allocator) assign(v *ir.Value, r Reg, clean bool) {
	a.holds[r], a.info(v).reg = v, r
	a.used |= r.Set()
	if a.clean &^= r.Set(); clean {
		a.clean |= r.Set()
	}
}

// release frees the registers of set without saving their values.
func (a *Allocator) release(set RegSet) {
	for r := range (set & a.used).All {
		a.info(a.holds[r]).reg, a.holds[r] = NoReg, nil
	}
	a.used &^= set
}

func (a *Allocator) emit(kind Kind, v *ir.Value, dst, src Reg) {
	a.insts = append(a.insts, Inst{Kind: kind, V: v, Dst: dst, Src: [MaxOperands]Reg{src}})
	if kind == Spill {
		a.needsSpillWord(v)
	}
}

func (a *Allocator) needsSpillWord(v *ir.Value) {
	if info := a.info(v); !info.spilled {
		info.spilled = true
		a.spills = append(a.spills, v)
	}
}

// store makes sure that the value in r is in its spill word too.
func (a *Allocator) store(r Reg) {
	if !a.clean.Has(r) {
		a.emit(Spill, a.holds[r], NoReg, r)
		a.clean |= r.Set()
	}
}

// vacate frees r. Its value moves to a free register outside avoid if there is one.
func (a *Allocator) vacate(r Reg, avoid RegSet) {
	v, clean := a.holds[r], a.clean.Has(r)
	free := a.m.Class(v.Type) &^ (a.used | a.locked | avoid)
	if free == 0 || v.Op.Floats() {
		a.store(r)
		a.release(r.Set())
		return
	}
	to := a.prefer(free, v)
	a.emit(Move, v, to, r)
	a.release(r.Set())
	a.assign(v, to, clean)
}

// prefer picks the register of free that suits v best.
func (a *Allocator) prefer(free RegSet, v *ir.Value) Reg {
	for range 3 { // a phi's register suits its arguments, and those of the phis that it feeds
		info := a.info(v)
		if free.Has(info.hint) {
			return info.hint
		}
		if v = info.phi; v == nil {
			break
		}
	}
	if quiet := free &^ a.m.Contested; quiet != 0 {
		return quiet.First()
	}
	return free.First()
}

// take returns a free register of allowed for v, evicting another value if it must.
func (a *Allocator) take(allowed RegSet, v *ir.Value, clobbers RegSet) Reg {
	if free := allowed &^ a.used; free != 0 {
		return a.prefer(free, v)
	}
	if allowed == 0 {
		panic(fmt.Sprintf("no register is left for %v", v))
	}
	victim, furthest := allowed.First(), position(-1)
	for r := range allowed.All {
		d := a.distance(a.holds[r])
		if a.holds[r].Op.Floats() {
			d = 4 * (min(d, far) + 4)
		}
		if d > furthest {
			victim, furthest = r, d
		}
	}
	a.vacate(victim, allowed|clobbers)
	return victim
}

// fetch copies v into the free register r, without making r its home.
func (a *Allocator) fetch(v *ir.Value, r Reg) {
	switch from := a.info(v).reg; {
	case from != NoReg:
		a.emit(Move, v, r, from)
	case v.Op.Floats():
		a.emit(Make, v, r, NoReg)
	default:
		a.emit(Reload, v, r, NoReg)
	}
}

// operand brings v into a register of allowed and locks that. If the instruction
// will destroy the register and v is needed later, the register is a copy.
func (a *Allocator) operand(v *ir.Value, allowed, clobbers RegSet) Reg {
	home := a.info(v).reg
	r := home
	if !allowed.Has(home) {
		a.locked |= home.Set()
		r = a.take(allowed&^a.locked, v, clobbers)
		a.fetch(v, r)
		if home == NoReg {
			a.assign(v, r, true)
		}
	}
	a.locked |= r.Set()
	return r
}

// instruction allocates a value that the machine constrains.
func (a *Allocator) instruction(v *ir.Value) Inst {
	c := &a.constraint
	*c = Constraint{}
	a.m.Constrain(v, c)
	in := Inst{V: v, Dst: NoReg, Src: [MaxOperands]Reg{NoReg, NoReg, NoReg, NoReg}}

	// Operands that have no choice go first. No operand may evict another.
	for i, arg := range v.Args {
		if c.In[i].Len() == 1 {
			in.Src[i] = a.operand(arg, c.In[i], c.Clobbers)
		}
	}
	for i, arg := range v.Args {
		if home := a.info(arg).reg; c.In[i].Has(home) {
			a.locked |= home.Set()
		}
	}
	for i, arg := range v.Args {
		if c.In[i].Len() > 1 {
			in.Src[i] = a.operand(arg, c.In[i], c.Clobbers)
		}
	}
	if c.Tied {
		a.tie(&in, c)
	}
	for r := range (c.Clobbers & a.used).All {
		if a.outlives(a.holds[r]) {
			a.vacate(r, c.Clobbers|c.Out&-c.Out)
		}
	}
	for _, arg := range v.Args {
		if !a.outlives(arg) {
			a.release(a.info(arg).reg.Set())
		}
	}
	if allowed := c.Out; allowed != 0 && !c.Tied {
		if c.Early {
			allowed &^= a.locked
		}
		// The register of a dying operand is as good as any, and often saves a move.
		if info := a.info(v); info.hint == NoReg && info.phi == nil {
			info.hint = in.Src[0]
		}
		in.Dst = a.take(allowed, v, c.Clobbers)
	}
	a.locked = 0
	if in.Dst != NoReg {
		a.define(v, in.Dst)
	}
	return in
}

// tie finds the register that both an operand and the result of in use.
func (a *Allocator) tie(in *Inst, c *Constraint) {
	expendable := func(r Reg) bool { return !a.used.Has(r) || !a.outlives(a.holds[r]) }
	src := &in.Src[c.TiedArg]
	if other := &in.Src[1]; c.Commutes && *other != NoReg && expendable(*other) {
		if wanted := a.prefer(Regs(*src, *other), in.V); !expendable(*src) || wanted == *other && a.info(in.V).phi != nil {
			*src, *other = *other, *src
		}
	}
	in.Dst = *src
	if expendable(*src) {
		return
	}
	v := a.holds[*src]
	if free := c.Out &^ (a.used | a.locked); free == 0 && a.clean.Has(*src) || v.Op.Floats() {
		a.release(src.Set())
		return
	}
	in.Dst = a.take(c.Out&^a.locked, in.V, c.Clobbers)
	a.emit(Move, v, in.Dst, *src)
	*src = in.Dst
	a.locked |= in.Dst.Set()
}

// arrive defines a value that a caller or a callee has put in its register.
func (a *Allocator) arrive(v *ir.Value) {
	r := a.m.Context
	switch v.Op {
	case ir.OpParam:
		r = a.m.ArgReg(a.f.Sig.In[v.Index])
	case ir.OpResult:
		r = a.m.ArgReg(v.Args[0].Sig.Out[v.Index])
	}
	a.insts = append(a.insts, Inst{V: v, Dst: r})
	a.define(v, r)
}

func (a *Allocator) call(v *ir.Value) {
	for r := range a.used.All {
		if a.outlives(a.holds[r]) {
			a.store(r)
		}
	}
	if v.Op != ir.OpCall {
		a.moves = append(a.moves, move{to: place{reg: a.m.Context}, from: a.placeOf(v.Args[0])})
	}
	a.pass(v.CallArgs(), v.Sig.In)
	a.release(a.used)
	a.insts = append(a.insts, Inst{V: v, Dst: NoReg})

	live := a.pointers[:0]
	for _, p := range a.pointers {
		if a.outlives(p) {
			live = append(live, p)
		}
	}
	a.pointers = live
	if n := len(a.calls); n > 0 && slices.Equal(a.calls[n-1].pointers, live) {
		live = a.calls[n-1].pointers
	} else {
		live = slices.Clone(live)
	}
	a.calls = append(a.calls, safePoint{call: v, pointers: live})
}

// pass moves args into the registers of those pieces that have one.
func (a *Allocator) pass(args []*ir.Value, pieces []ir.Piece) {
	for _, p := range pieces {
		if p.Reg != ir.OnStack {
			a.moves = append(a.moves, move{to: place{reg: a.m.ArgReg(p)}, from: a.placeOf(args[0])})
			args = args[1:]
		}
	}
	a.moveAll()
}

package regalloc

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A location is a register, or the offset of a spill word, which is negative.
type location int32

func (l location) isReg() bool { return l >= 0 }

// contents says which value each location is known to hold.
type contents map[location]*ir.Value

// Check runs c symbolically, and reports an error if some operand is not the value
// that it should be. It uses none of the allocator's own analyses.
//
// This is a forward dataflow analysis. Where paths merge, only what they agree on
// stays known. A call destroys the registers, and also the spilled pointers that its
// stack map leaves out, so a missing pointer shows when it is next used.
func (c *Code) Check(m *Machine) error {
	cfg := c.Func.CFG()
	entries := make([]contents, len(c.Blocks)) // by block ID; nil until an edge reaches the block
	entries[c.Func.Entry().ID] = contents{}

	// Knowledge only shrinks, so this ends, and an error in an early round is a true one.
	for changed := true; changed; {
		changed = false
		for _, b := range cfg.Order {
			now := maps.Clone(entries[b.ID])
			if err := c.checkBlock(m, now, b); err != nil {
				return err
			}
			for _, s := range b.Succs {
				incoming, err := c.checkEdge(now, b, s)
				if err != nil {
					return err
				}
				if intersect(&entries[s.ID], incoming) {
					changed = true
				}
			}
		}
	}
	return nil
}

// intersect keeps in known what incoming agrees with, and reports whether known has changed.
func intersect(known *contents, incoming contents) bool {
	if *known == nil {
		*known = incoming
		return true
	}
	before := len(*known)
	maps.DeleteFunc(*known, func(l location, v *ir.Value) bool { return incoming[l] != v })
	return len(*known) != before
}

func (c *Code) spillLocation(v *ir.Value) location {
	offset := location(c.Frame.Spills[v.ID])
	if c.Frame.SpillsToHome(v) {
		return -location(c.Frame.Locals) - offset // so that it is like no other
	}
	return offset
}

// checkBlock runs the code of b on now.
func (c *Code) checkBlock(m *Machine, now contents, b *ir.Block) error {
	code := &c.Blocks[b.ID]
	for _, in := range slices.Concat(code.Insts, code.Edge, []Inst{code.Control}) {
		dst, src := location(in.Dst), location(in.Src[0])
		switch in.Kind {
		case Move:
			now[dst] = now[src]
		case Spill:
			now[c.spillLocation(in.V)] = now[src]
		case Reload:
			now[dst] = now[c.spillLocation(in.V)]
		case Remat:
			now[dst] = in.V
		case CopySpill:
			now[dst] = now[c.spillLocation(in.From)]
			now[c.spillLocation(in.V)] = now[dst]
		case Exec:
			if err := c.checkExec(m, now, in); err != nil {
				return fmt.Errorf("%v: %v: %w", b, in, err)
			}
		}
	}
	return nil
}

// checkEdge checks that each phi of s finds its argument from b in its place, and
// returns what is known after the edge.
func (c *Code) checkEdge(now contents, b, s *ir.Block) (contents, error) {
	// In a loop, copies of the phis from the last iteration are now out of date.
	next := maps.Clone(now)
	maps.DeleteFunc(next, func(_ location, v *ir.Value) bool {
		return v != nil && v.Op == ir.OpPhi && v.Block == s
	})
	for i, phi := range s.Phis() {
		at := c.spillLocation(phi)
		if r := c.Blocks[s.ID].Phis[i]; r != NoReg {
			at = location(r)
		}
		arg := phi.Args[slices.Index(s.Preds, b)]
		if now[at] != arg {
			return nil, fmt.Errorf("%v: %v gets %v, not %v", b, phi, now[at], arg)
		}
		next[at] = phi
	}
	return next, nil
}

// checkExec checks the operands of an Exec, and applies its effects to now.
func (c *Code) checkExec(m *Machine, now contents, in Inst) error {
	v := in.V
	var err error
	switch {
	case v.Op.Arrives():
		// It has no operands.
	case v.Op == ir.OpReturn:
		err = checkPassed(m, now, v.Args, c.Func.Sig.Out)
	case v.Op.IsCall():
		err = c.checkCall(m, now, v)
	default:
		err = c.checkConstrained(m, now, in)
	}
	if err != nil {
		return err
	}
	if in.Dst != NoReg {
		// In a loop, copies of v from the last iteration are now out of date.
		maps.DeleteFunc(now, func(_ location, x *ir.Value) bool { return x == v })
		now[location(in.Dst)] = v
	}
	return nil
}

// checkCall checks the target and the arguments of a call, and forgets what it destroys.
func (c *Code) checkCall(m *Machine, now contents, call *ir.Value) error {
	if call.Op != ir.OpCall && now[location(m.Context)] != call.Args[0] {
		return errors.New("wrong target")
	}
	if err := checkPassed(m, now, call.CallArgs(), call.Sig.In); err != nil {
		return err
	}

	locals := &c.Frame.Maps
	stackMap := bitmap(locals.Bits[c.Frame.MapAt[call.ID]*bitmapBytes(locals.Words):])
	argsMap := bitmap(c.Frame.Args.Bits[c.Frame.MapAt[call.ID]*bitmapBytes(c.Frame.Args.Words):])
	maps.DeleteFunc(now, func(l location, v *ir.Value) bool {
		if l.isReg() {
			return true
		}
		if v == nil || v.Type != ir.Ptr {
			return false
		}
		if home := -int32(l) - int32(c.Frame.Locals); home > 0 {
			return !argsMap.has((home - ArgsOffset) / abi.PtrSize)
		}
		word := locals.Words + int32(l)/abi.PtrSize
		return word < 0 || !stackMap.has(word)
	})
	return nil
}

// checkPassed checks that the arguments of a call or a return are in their registers.
func checkPassed(m *Machine, now contents, args []*ir.Value, pieces []ir.Piece) error {
	for _, p := range pieces {
		if p.Reg == ir.OnStack {
			continue
		}
		if got := now[location(m.ArgReg(p))]; got != args[0] {
			return fmt.Errorf("passes %v, not %v", got, args[0])
		}
		args = args[1:]
	}
	return nil
}

// checkConstrained checks an ordinary instruction against its Constraint, and forgets
// what it clobbers.
func (c *Code) checkConstrained(m *Machine, now contents, in Inst) error {
	var want Constraint
	m.Constrain(in.V, &want)

	args := slices.Clone(in.V.Args)
	swapped := want.Commutes && in.Src[1] != NoReg && now[location(in.Src[0])] != args[0]
	if swapped {
		args[0], args[1] = args[1], args[0]
	}
	for i, arg := range args {
		r := in.Src[i]
		if r == InSpillWord {
			if i != 1 || !want.ReadsMemory || now[c.spillLocation(arg)] != arg {
				return fmt.Errorf("operand %d is not in its spill word", i)
			}
			continue
		}
		needsReg := want.In[i] != 0
		if needsReg && (!want.In[i].Has(r) || now[location(r)] != arg) {
			return fmt.Errorf("operand %d is %v", i, now[location(r)])
		}
		if want.EarlyClobber && r == in.Dst {
			return fmt.Errorf("the result overwrites operand %d", i)
		}
	}

	forbidden := want.Out != 0 && !want.Out.Has(in.Dst)
	untied := want.Tied && in.Dst != in.Src[want.TiedArg]
	if forbidden || untied {
		return errors.New("bad register for the result")
	}
	for r := range want.Clobbers.All {
		delete(now, location(r))
	}
	return nil
}

package regalloc

import (
	"fmt"
	"maps"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A location is a register, or the offset of a spill word, which is negative.
type location int32

// contents says what is known to be where.
type contents map[location]*ir.Value

// Check runs c symbolically. It reports an error if an operand is not the value
// that it should be. A call destroys the registers, and the pointers that its
// stack map leaves out, so that covers the stack maps too.
func (c *Code) Check(m *Machine) error {
	cfg := c.Func.CFG()
	entries := make([]contents, len(c.Blocks))
	entries[c.Func.Entry().ID] = contents{}
	// Knowledge only shrinks, so an error on an early round is a true one.
	for changed := true; changed; {
		changed = false
		for _, b := range cfg.Order {
			now := maps.Clone(entries[b.ID])
			code := &c.Blocks[b.ID]
			for _, in := range slices.Concat(code.Insts, code.Edge, []Inst{code.Control}) {
				if err := c.step(m, now, in); err != nil {
					return fmt.Errorf("%v: %v: %w", b, in, err)
				}
			}
			for _, s := range b.Succs {
				next, err := c.cross(now, b, s)
				if err != nil {
					return err
				}
				if known := entries[s.ID]; known == nil {
					entries[s.ID], changed = next, true
				} else {
					before := len(known)
					maps.DeleteFunc(known, func(l location, v *ir.Value) bool { return next[l] != v })
					changed = changed || len(known) != before
				}
			}
		}
	}
	return nil
}

func (c *Code) word(v *ir.Value) location { return location(c.Frame.Spills[v.ID]) }

// cross returns what is known after the edge from b to s.
func (c *Code) cross(now contents, b, s *ir.Block) (contents, error) {
	next := maps.Clone(now)
	maps.DeleteFunc(next, func(_ location, v *ir.Value) bool { return v != nil && v.Op == ir.OpPhi && v.Block == s })
	for i, phi := range s.Phis() {
		at := c.word(phi)
		if r := c.Blocks[s.ID].Phis[i]; r != NoReg {
			at = location(r)
		}
		if arg := phi.Args[slices.Index(s.Preds, b)]; now[at] != arg {
			return nil, fmt.Errorf("%v: %v gets %v, not %v", b, phi, now[at], arg)
		}
		next[at] = phi
	}
	return next, nil
}

func (c *Code) step(m *Machine, now contents, in Inst) error {
	dst, src := location(in.Dst), location(in.Src[0])
	switch in.Kind {
	case Move:
		now[dst] = now[src]
	case Spill:
		now[c.word(in.V)] = now[src]
	case Reload:
		now[dst] = now[c.word(in.V)]
	case Make:
		now[dst] = in.V
	case CopySpill:
		now[dst] = now[c.word(in.From)]
		now[c.word(in.V)] = now[dst]
	case Exec:
		return c.exec(m, now, in)
	}
	return nil
}

func (c *Code) exec(m *Machine, now contents, in Inst) error {
	v := in.V
	var want Constraint
	switch {
	case v.Op.Arrives():
	case v.Op == ir.OpReturn:
		return checkPassed(m, now, v.Args, c.Func.Sig.Out)
	case v.Op.IsCall():
		if v.Op != ir.OpCall && now[location(m.Context)] != v.Args[0] {
			return fmt.Errorf("wrong target")
		}
		if err := checkPassed(m, now, v.CallArgs(), v.Sig.In); err != nil {
			return err
		}
		stack := &c.Frame.Maps
		bitmap := stack.Bits[c.Frame.MapAt[v.ID]*((stack.Words+7)/8):]
		maps.DeleteFunc(now, func(l location, x *ir.Value) bool {
			bit := stack.Words + int32(l)/8
			return l >= 0 || x != nil && x.Type == ir.Ptr && (bit < 0 || bitmap[bit/8]>>(bit%8)&1 == 0)
		})
	default:
		m.Constrain(v, &want)
		args := slices.Clone(v.Args)
		if want.Commutes && in.Src[1] != NoReg && now[location(in.Src[0])] != args[0] {
			args[0], args[1] = args[1], args[0]
		}
		for i, arg := range args {
			if r := in.Src[i]; want.In[i] != 0 && (!want.In[i].Has(r) || now[location(r)] != arg) {
				return fmt.Errorf("operand %d is %v", i, now[location(r)])
			}
			if want.Early && in.Src[i] == in.Dst {
				return fmt.Errorf("the result overwrites operand %d", i)
			}
		}
		if want.Out != 0 && !want.Out.Has(in.Dst) || want.Tied && in.Dst != in.Src[want.TiedArg] {
			return fmt.Errorf("bad register for the result")
		}
	}
	for r := range want.Clobbers.All {
		delete(now, location(r))
	}
	if in.Dst != NoReg {
		maps.DeleteFunc(now, func(_ location, x *ir.Value) bool { return x == v })
		now[location(in.Dst)] = v
	}
	return nil
}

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

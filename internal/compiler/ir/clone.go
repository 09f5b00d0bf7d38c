package ir

import "slices"

// CopyValue returns a value like v, with the same arguments, for b. The caller puts it there.
func (f *Func) CopyValue(v *Value, b *Block) *Value {
	c := f.NewValue(v.Pos, v.Op, v.Type, v.Args...)
	c.Cond, c.Width, c.Scale, c.Flags = v.Cond, v.Width, v.Scale, v.Flags
	c.Index, c.Aux, c.Sym, c.Sig, c.Block = v.Index, v.Aux, v.Sym, v.Sig, b
	return c
}

// CopyInto adds a copy of f's blocks to dst, as the given inlined frame of dst
// or, if that is -1, as its own. The copy still has f's Params and Returns.
// It only reads f, which must be compact and have no variables.
func (f *Func) CopyInto(dst *Func, frame int32) []*Block {
	sites, frames := int32(len(dst.Sites)), int32(len(dst.Inlined))
	objects, slots := int32(len(dst.Objects)), int32(len(dst.Slots))
	for _, s := range f.Sites {
		if s.Frame < 0 {
			s.Frame = frame
		} else {
			s.Frame += frames
		}
		dst.Sites = append(dst.Sites, s)
	}
	for _, in := range f.Inlined {
		in.Call.Site += sites
		dst.Inlined = append(dst.Inlined, in)
	}
	dst.Objects = append(dst.Objects, f.Objects...)
	dst.Slots = append(dst.Slots, f.Slots...)

	copies, ranks := Values.Get(f.NumValues()), Ints.Get(f.NumBlocks())
	defer copies.Return()
	defer ranks.Return()
	values, first := copies.S, len(dst.Blocks)
	copyValue := func(v *Value, b *Block) *Value {
		c := dst.CopyValue(v, b)
		c.Pos.Site += sites
		switch v.Op {
		case OpAlloc, OpClosure, OpBox:
			c.Index += objects
		case OpVarDef:
			c.Index += slots
		}
		values[v.ID] = c
		return c
	}
	for i, b := range f.Blocks {
		c := dst.NewBlock()
		ranks.S[b.ID] = int32(i)
		c.Cold, c.Table, c.Values = b.Cold, b.Table, slices.Grow(c.Values, len(b.Values))
		for _, v := range b.Values {
			c.Values = append(c.Values, copyValue(v, c))
		}
		c.Control = copyValue(b.Control, c)
	}
	blocks := dst.Blocks[first:len(dst.Blocks):len(dst.Blocks)]
	for i, b := range f.Blocks {
		for _, p := range b.Preds {
			blocks[i].Preds = append(blocks[i].Preds, blocks[ranks.S[p.ID]])
		}
		for _, s := range b.Succs {
			blocks[i].Succs = append(blocks[i].Succs, blocks[ranks.S[s.ID]])
		}
	}
	for v := range f.All {
		args := values[v.ID].Args
		for i, a := range args {
			if values[a.ID] == nil {
				index := a.Index
				if a.Op == OpSlotAddr {
					index += slots
				}
				values[a.ID] = dst.Floating(a.Op, a.Type, a.Sym, index, a.Aux)
			}
			args[i] = values[a.ID]
		}
	}
	return blocks
}

// Clone returns a copy of f, which must be compact and have no variables.
func (f *Func) Clone() *Func { return f.cloneAs(funcs.Get().(*Func)) }

// Freeze returns a copy of f that takes no more memory than it must, and that
// may only be read and copied.
func (f *Func) Freeze() *Func {
	seen, count := Bools.Get(f.NumValues()), 0
	defer seen.Return()
	for v := range f.All {
		count++
		for _, a := range v.Args {
			if a.Op.Floats() && !seen.S[a.ID] {
				seen.S[a.ID] = true
				count++
			}
		}
	}
	table := Values.Get(len(f.floating))
	defer table.Return()
	frozen := f.cloneAs(&Func{store: store{spare: make([]Value, count)}, floating: table.S})
	frozen.Cost, frozen.floating, frozen.blocks = f.Cost, nil, nil
	return frozen
}

func (f *Func) cloneAs(c *Func) *Func {
	c.Sym, c.Sig, c.Captures, c.StartLine = f.Sym, f.Sig, f.Captures, f.StartLine
	c.Wrapper, c.NoInline, c.Shared, c.OpenDefers = f.Wrapper, f.NoInline, f.Shared, f.OpenDefers
	f.CopyInto(c, -1)
	return c
}

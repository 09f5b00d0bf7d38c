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

	blocks := make([]*Block, f.numBlocks)
	values := make([]*Value, f.numValues)
	first := len(dst.Blocks)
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
	for _, b := range f.Blocks {
		c := dst.NewBlock()
		blocks[b.ID] = c
		c.Cold, c.Table, c.Values = b.Cold, b.Table, make([]*Value, len(b.Values))
		for i, v := range b.Values {
			c.Values[i] = copyValue(v, c)
		}
		c.Control = copyValue(b.Control, c)
	}
	mapBlocks := func(list []*Block) []*Block {
		list = slices.Clone(list)
		for i, b := range list {
			list[i] = blocks[b.ID]
		}
		return list
	}
	for _, b := range f.Blocks {
		blocks[b.ID].Preds, blocks[b.ID].Succs = mapBlocks(b.Preds), mapBlocks(b.Succs)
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
	return slices.Clone(dst.Blocks[first:])
}

// Clone returns a copy of f, which must be compact and have no variables.
func (f *Func) Clone() *Func {
	c := &Func{
		Sym: f.Sym, Sig: f.Sig, Captures: f.Captures, StartLine: f.StartLine,
		Wrapper: f.Wrapper, NoInline: f.NoInline, Shared: f.Shared, OpenDefers: f.OpenDefers,
		floating: make(map[floatKey]*Value),
	}
	f.CopyInto(c, -1)
	return c
}

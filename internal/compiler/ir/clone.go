package ir

import "slices"

// CopyValue returns a value like v, with the same arguments, for b. The caller puts it there.
func (f *Func) CopyValue(v *Value, b *Block) *Value {
	c := f.NewValue(v.Pos, v.Op, v.Type, v.Args...)
	c.Cond = v.Cond
	c.Width = v.Width
	c.Scale = v.Scale
	c.Flags = v.Flags
	c.Index = v.Index
	c.Aux = v.Aux
	c.Sym = v.Sym
	c.Sig = v.Sig
	c.Block = b
	return c
}

// CopyInto adds a copy of f's blocks to dst, as the given inlined frame of dst
// or, if that is -1, as its own. The copy still has f's Params and Returns.
// It only reads f, which must be compact and have no variables.
func (f *Func) CopyInto(dst *Func, frame int32) []*Block {
	values := Values.Get(f.NumValues())
	defer values.Return()
	c := copier{src: f, dst: dst, values: values.S}
	c.copyTables(frame)
	blocks := c.copyBlocks()
	c.redirectArgs()
	return blocks
}

// A copier is the state of CopyInto.
type copier struct {
	src, dst *Func
	values   []*Value // the copies, by the ID of the original

	// Where the entries of src's tables start in those of dst.
	firstSite, firstObject, firstSlot int32
}

// copyTables appends the tables of src to those of dst.
func (c *copier) copyTables(frame int32) {
	src, dst := c.src, c.dst
	c.firstSite = int32(len(dst.Sites))
	c.firstObject = int32(len(dst.Objects))
	c.firstSlot = int32(len(dst.Slots))
	firstFrame := int32(len(dst.Inlined))
	for _, s := range src.Sites {
		if s.Frame < 0 {
			s.Frame = frame
		} else {
			s.Frame += firstFrame
		}
		dst.Sites = append(dst.Sites, s)
	}
	for _, in := range src.Inlined {
		in.Call.Site += c.firstSite
		dst.Inlined = append(dst.Inlined, in)
	}
	dst.Objects = append(dst.Objects, src.Objects...)
	dst.Slots = append(dst.Slots, src.Slots...)
}

// copyBlocks copies the blocks, their values and their edges. The values still have the original arguments.
func (c *copier) copyBlocks() []*Block {
	table := Ints.Get(c.src.NumBlocks())
	defer table.Return()
	position := table.S // in src.Blocks, by ID

	first := len(c.dst.Blocks)
	for i, original := range c.src.Blocks {
		position[original.ID] = int32(i)
		b := c.dst.NewBlock()
		b.Cold = original.Cold
		b.Table = original.Table
		b.Values = slices.Grow(b.Values, len(original.Values))
		for _, v := range original.Values {
			b.Values = append(b.Values, c.copyValue(v, b))
		}
		b.Control = c.copyValue(original.Control, b)
	}

	blocks := slices.Clip(c.dst.Blocks[first:])
	for i, original := range c.src.Blocks {
		b := blocks[i]
		for _, p := range original.Preds {
			b.Preds = append(b.Preds, blocks[position[p.ID]])
		}
		for _, s := range original.Succs {
			b.Succs = append(b.Succs, blocks[position[s.ID]])
		}
	}
	return blocks
}

func (c *copier) copyValue(original *Value, b *Block) *Value {
	v := c.dst.CopyValue(original, b)
	v.Pos.Site += c.firstSite
	switch v.Op {
	case OpAlloc, OpClosure, OpBox:
		v.Index += c.firstObject
	case OpVarDef:
		v.Index += c.firstSlot
	}
	c.values[original.ID] = v
	return v
}

// redirectArgs makes the copies refer to one another. It is a step of its own because
// a phi may use a value that comes later.
func (c *copier) redirectArgs() {
	for original := range c.src.All {
		args := c.values[original.ID].Args
		for i, a := range args {
			if c.values[a.ID] == nil { // it floats, so it was in no block
				index := a.Index
				if a.Op == OpSlotAddr {
					index += c.firstSlot
				}
				c.values[a.ID] = c.dst.Floating(a.Op, a.Type, a.Sym, index, a.Aux)
			}
			args[i] = c.values[a.ID]
		}
	}
}

// Clone returns a copy of f, which must be compact and have no variables.
func (f *Func) Clone() *Func { return f.cloneAs(funcs.Get().(*Func)) }

// Freeze returns a copy of f that takes no more memory than it must, and that
// may only be read and copied.
func (f *Func) Freeze() *Func {
	// The table of floating values is needed only while values are being made.
	table := Values.Get(len(f.floating))
	defer table.Return()
	frozen := &Func{
		store:    store{spare: make([]Value, f.countValues())},
		floating: table.S,
	}
	f.cloneAs(frozen)
	frozen.Cost = f.Cost
	frozen.floating = nil
	frozen.blocks = nil
	return frozen
}

// countValues returns the number of values that are in f's blocks or that those use.
func (f *Func) countValues() (count int) {
	seen := Bools.Get(f.NumValues())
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
	return count
}

// cloneAs makes the empty function c a copy of f, and returns it.
func (f *Func) cloneAs(c *Func) *Func {
	c.Sym = f.Sym
	c.Sig = f.Sig
	c.Captures = f.Captures
	c.StartLine = f.StartLine
	c.Wrapper = f.Wrapper
	c.Deferred = f.Deferred
	c.NoInline = f.NoInline
	c.Shared = f.Shared
	c.OpenDefers = f.OpenDefers
	f.CopyInto(c, -1)
	return c
}

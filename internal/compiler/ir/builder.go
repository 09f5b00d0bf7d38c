package ir

// A Builder appends values to a block.
type Builder struct {
	F     *Func
	Block *Block // the current block
	Pos   Pos    // of the values that it makes
}

// Append adds v, which is in no block's list, to the current block.
func (b *Builder) Append(v *Value) *Value {
	v.Block = b.Block
	b.Block.Values = append(b.Block.Values, v)
	return v
}

// Emit appends a new value.
func (b *Builder) Emit(op Op, t Type, args ...*Value) *Value {
	return b.Append(b.F.NewValue(b.Pos, op, t, args...))
}

// Int returns an I64 constant.
func (b *Builder) Int(c int64) *Value { return b.F.Const(I64, c) }

// Bool returns the I32 constant for c.
func (b *Builder) Bool(c bool) *Value {
	if c {
		return b.F.Const(I32, 1)
	}
	return b.F.Const(I32, 0)
}

// Nil returns the nil pointer.
func (b *Builder) Nil() *Value { return b.F.Const(Ptr, 0) }

// Op appends an operation whose result has the type of its first argument.
func (b *Builder) Op(op Op, args ...*Value) *Value { return b.Emit(op, args[0].Type, args...) }

// OpConst appends x op c.
func (b *Builder) OpConst(op Op, x *Value, c int64) *Value { return b.Op(op, x, b.F.Const(x.Type, c)) }

// Offset returns the address off bytes past p.
func (b *Builder) Offset(p *Value, off int64) *Value {
	switch {
	case off == 0:
		return p
	case p.Op == OpAddr || p.Op == OpSlotAddr:
		return b.F.Floating(p.Op, p.Type, p.Sym, p.Index, p.Aux+off)
	case !FitsDisplacement(off):
		return b.Op(OpAdd, p, b.Int(off))
	}
	v := b.Op(OpOffset, p)
	v.Aux = off
	return v
}

// FitsDisplacement reports whether off may be the Aux of a Load, Store or
// Offset. The margin leaves room for the offset of a slot in its frame.
func FitsDisplacement(off int64) bool { return -1<<30 < off && off < 1<<30 }

// Ext returns x extended from width w.
func (b *Builder) Ext(w Width, x *Value) *Value {
	if w == Full {
		return x
	}
	t := I32
	if w >= U32 {
		t = I64
	}
	if x.Op == OpConst {
		return b.F.Const(t, w.Extend(x.Aux))
	}
	v := b.Emit(OpExt, t, x)
	v.Width = w
	return v
}

// Cmp appends the truth value of x cond y.
func (b *Builder) Cmp(cond Cond, x, y *Value) *Value {
	v := b.Emit(OpCmp, I32, x, y)
	v.Cond = cond
	return v
}

// Select appends the value that is yes if x cond y, and otherwise no.
func (b *Builder) Select(cond Cond, x, y, yes, no *Value) *Value {
	v := b.Emit(OpSelect, yes.Type, x, y, yes, no)
	v.Cond = cond
	return v
}

// Load appends a load from off bytes past p.
func (b *Builder) Load(t Type, w Width, p *Value, off int64) *Value {
	if !FitsDisplacement(off) {
		p = b.Offset(p, off)
		off = 0
	}
	v := b.Emit(OpLoad, t, p)
	v.Width = w
	v.Aux = off
	return v
}

// Store appends a store of x to off bytes past p.
func (b *Builder) Store(w Width, p *Value, off int64, x *Value) *Value {
	if !FitsDisplacement(off) {
		p = b.Offset(p, off)
		off = 0
	}
	v := b.Emit(OpStore, Void, p, x)
	v.Width = w
	v.Aux = off
	return v
}

// Move appends a copy of a value of the type that desc describes.
func (b *Builder) Move(desc *Symbol, dst, src *Value) {
	v := b.Emit(OpMove, Void, dst, src)
	v.Sym = desc
}

// Zero appends the clearing of a value of the type that desc describes.
func (b *Builder) Zero(desc *Symbol, dst *Value) {
	v := b.Emit(OpZero, Void, dst)
	v.Sym = desc
}

// Alloc appends the making of an object.
func (b *Builder) Alloc(o Object) *Value { return b.Indexed(OpAlloc, Ptr, b.F.NewObject(o)) }

// Indexed appends a value that has an Index.
func (b *Builder) Indexed(op Op, t Type, index int32, args ...*Value) *Value {
	v := b.Emit(op, t, args...)
	v.Index = index
	return v
}

// Get appends a read of a variable.
func (b *Builder) Get(variable int32) *Value { return b.Indexed(OpGet, b.F.Vars[variable], variable) }

// Set appends an assignment to a variable.
func (b *Builder) Set(variable int32, x *Value) { b.Indexed(OpSet, Void, variable, x) }

// PanicIf appends a check that calls fn if x cond y.
func (b *Builder) PanicIf(cond Cond, x, y *Value, fn *Symbol) {
	v := b.Emit(OpPanicIf, Void, x, y)
	v.Cond = cond
	v.Sym = fn
}

// Call appends a call of the given kind, and returns the pieces of its results,
// narrow ones extended.
func (b *Builder) Call(op Op, fn *Symbol, sig *Signature, args ...*Value) []*Value {
	c := b.Emit(op, Void, args...)
	c.Sym = fn
	c.Sig = sig
	results := b.F.List(len(sig.Out))
	for i, p := range sig.Out {
		results[i] = b.Indexed(OpResult, p.Type, int32(i), c)
	}
	// Nothing may come between the call and its results, so they are extended afterwards.
	for i, p := range sig.Out {
		results[i] = b.Ext(p.Width, results[i])
	}
	return results
}

// CallScalars calls fn, whose arguments and results are scalars that all fit
// in registers.
func (b *Builder) CallScalars(fn *Symbol, out []Type, args ...*Value) []*Value {
	return b.Call(OpCall, fn, scalarSignature(args, out), args...)
}

// End gives the current block its control and its successors.
func (b *Builder) End(op Op, args []*Value, succs ...*Block) *Value {
	v := b.F.NewValue(b.Pos, op, Void, args...)
	v.Block = b.Block
	b.Block.Control = v
	for _, s := range succs {
		b.Block.AddEdge(s)
	}
	return v
}

// Jump ends the current block with a jump.
func (b *Builder) Jump(to *Block) { b.End(OpJump, nil, to) }

// Branch ends the current block by going to yes if x cond y, and otherwise to no.
func (b *Builder) Branch(cond Cond, x, y *Value, yes, no *Block) {
	if yes == no {
		b.Jump(yes)
		return
	}
	v := b.End(OpBranch, []*Value{x, y}, yes, no)
	v.Cond = cond
}

// Phi adds a phi to the current block, which has nothing else yet.
func (b *Builder) Phi(args ...*Value) *Value { return b.Op(OpPhi, args...) }

// Rewrite calls visit for each value of each block that exists now, with a
// builder that stands where the value stood. The value is gone unless visit
// appends it. Visit may end the block and go on in another, which then gets
// the rest of the values and the control. It sees the control too, but
// must not append that. So a pass that changes nothing reads:
//
//	f.Rewrite(func(b *Builder, v *Value) {
//		if !v.IsControl() {
//			b.Append(v)
//		}
//	})
func (f *Func) Rewrite(visit func(b *Builder, v *Value)) {
	f.writer = Builder{F: f}
	b := &f.writer
	succs := make([]*Block, 0, 8)
	values := Values.Get(0)
	defer values.Return()
	for _, block := range f.Blocks {
		values.S = append(values.S[:0], block.Values...)
		values.S = append(values.S, block.Control)

		// The block is left empty and open, as if it were being built.
		exit := block.detachExit(succs)
		block.Values = block.Values[:0]
		b.Block = block
		for _, v := range values.S {
			b.Pos = v.Pos
			v.Forward()
			visit(b, v)
		}
		b.Block.attachExit(exit)
	}
}

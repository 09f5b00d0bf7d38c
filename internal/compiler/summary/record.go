package summary

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/object/wire"
)

// This file has the parts of a record that are written and read alike. A test counts the
// fields of the types of package ir, so that a new one does not go unnoticed.

// A coder writes or reads one record.
type coder struct {
	*wire.Stream
	// reference transfers a pointer to a symbol, which may be nil.
	reference func(**ir.Symbol)
}

// A form says how a reference is written.
type form uint8

const (
	noSymbol     form = iota
	layoutForm        // the layout itself
	externalForm      // the symbol itself: something in the process that has no type
	ownForm           // a key in the same summary
	importedForm      // the path of another package, and a key in its summary
)

// symbol transfers all that passes may know of a symbol, except its body.
func (c coder) symbol(sym *ir.Symbol) {
	wire.Number(c.Stream, &sym.Kind)
	c.Text(&sym.Name)
	wire.Number(c.Stream, &sym.Flags)
	if present(c, sym.Leaks != nil) {
		wire.List(c.Stream, &sym.Leaks, transferLeak)
		if sym.Leaks == nil {
			sym.Leaks = []ir.Leak{} // nil would mean that nothing is known
		}
	}
	if d := optional(c, &sym.Data); d != nil {
		c.data(d)
	}
	c.layout(&sym.Layout)
}

// present transfers whether something follows.
func present(c coder, is bool) bool {
	c.Flag(&is)
	return is
}

// optional transfers whether a pointer is nil, and returns it. A reader gets a new T.
func optional[T any](c coder, p **T) *T {
	if present(c, *p != nil) && c.Reading() {
		*p = new(T)
	}
	return *p
}

// list is wire.List for elements that may refer to symbols.
func list[T any](c coder, elems *[]T, transfer func(coder, *T)) {
	wire.List(c.Stream, elems, func(_ *wire.Stream, elem *T) { transfer(c, elem) })
}

func transferLeak(s *wire.Stream, l *ir.Leak) {
	wire.Number(s, &l.Heap)
	wire.Number(s, &l.Hidden)
	wire.Number(s, &l.Result)
	wire.Number(s, &l.Results)
	s.Flag(&l.OnlyRead)
}

func (c coder) data(d *ir.Data) {
	wire.Number(c.Stream, &d.Storage)
	c.layout(&d.Layout)
	c.Blob(&d.Bytes)
	list(c, &d.Refs, func(c coder, r *ir.Ref) {
		wire.Number(c.Stream, &r.Offset)
		c.reference(&r.Sym)
		wire.Number(c.Stream, &r.Addend)
	})
}

func (c coder) layout(p **object.Layout) {
	if l := optional(c, p); l != nil {
		codec.Layout(c.Stream, l)
	}
}

func (c coder) signature(p **ir.Signature) {
	if sig := optional(c, p); sig != nil {
		list(c, &sig.In, coder.piece)
		list(c, &sig.Out, coder.piece)
		wire.Number(c.Stream, &sig.Size)
		c.Blob((*[]byte)(&sig.ArgInfo))
		c.Flag(&sig.ABI0)
	}
}

func (c coder) piece(p *ir.Piece) {
	wire.Number(c.Stream, &p.Type)
	wire.Number(c.Stream, &p.Width)
	wire.Number(c.Stream, &p.Reg)
	wire.Number(c.Stream, &p.Offset)
	c.reference(&p.Block)
}

// header transfers all of a function but its blocks.
func (c coder) header(f *ir.Func) {
	c.signature(&f.Sig)
	list(c, &f.Captures, coder.piece)
	wire.Number(c.Stream, &f.StartLine)
	c.Flag(&f.Wrapper)
	c.Flag(&f.Deferred)
	c.Flag(&f.NoInline)
	c.Flag(&f.Shared)
	wire.Number(c.Stream, &f.Cost)
	wire.Number(c.Stream, &f.OpenDefers)
	list(c, &f.Objects, coder.object)
	list(c, &f.Slots, func(c coder, s *ir.Slot) {
		c.layout(&s.Layout)
		c.Flag(&s.Pinned)
	})
	list(c, &f.Sites, func(c coder, s *ir.Site) {
		c.Name(&s.File)
		wire.Number(c.Stream, &s.Frame)
	})
	list(c, &f.Inlined, func(c coder, call *ir.Inlined) {
		c.Name(&call.Name)
		wire.Number(c.Stream, &call.StartLine)
		c.Flag(&call.Wrapper)
		c.pos(&call.Call)
	})
}

// object leaves out the name, source and owner, which are only for explaining a whole program.
func (c coder) object(o *ir.Object) {
	c.reference(&o.Type)
	wire.Number(c.Stream, &o.Placement)
	c.Flag(&o.Scratch)
	c.Flag(&o.Escaped)
}

func (c coder) pos(p *ir.Pos) {
	wire.Number(c.Stream, &p.Line)
	wire.Number(c.Stream, &p.Site)
}

// operation transfers the fields that any value has, even one that floats.
func (c coder) operation(v *ir.Value) {
	wire.Number(c.Stream, &v.Op)
	wire.Number(c.Stream, &v.Type)
	wire.Number(c.Stream, &v.Index)
	wire.Number(c.Stream, &v.Aux)
	c.reference(&v.Sym)
}

// value transfers all of a value in a block but its arguments.
func (c coder) value(v *ir.Value) {
	c.operation(v)
	wire.Number(c.Stream, &v.Cond)
	wire.Number(c.Stream, &v.Width)
	wire.Number(c.Stream, &v.Scale)
	wire.Number(c.Stream, &v.Flags)
	c.pos(&v.Pos)
	c.signature(&v.Sig)
}

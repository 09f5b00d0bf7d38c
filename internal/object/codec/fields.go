package codec

import (
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A test sets every field of an object, so one that is missing here does not go unnoticed.

func (s *stream) object(o *object.Object) {
	s.text(&o.Target.OS)
	s.text(&o.Target.Arch)
	s.text(&o.Target.GoVersion)
	s.text(&o.Target.Features)
	s.flag(&o.Guarded)
	s.text(&o.Root)
	list(s, &o.HostImports, (*stream).text)
	list(s, &o.Symbols, (*stream).symbol)
	list(s, &o.Types, (*stream).typ)
	list(s, &o.Layouts, (*stream).layout)
	list(s, &o.Comparisons, (*stream).comparison)
	list(s, &o.Funcs, (*stream).function)
	list(s, &o.Data, (*stream).datum)
	list(s, &o.Inits, number)
	list(s, &o.Exports, (*stream).export)
	list(s, &o.Uses, (*stream).name)
}

func (s *stream) symbol(sym *object.Symbol) {
	number(s, &sym.Kind)
	s.text(&sym.Key)
	number(s, &sym.Type)
	number(s, &sym.Interface)
	number(s, &sym.Layout)
	number(s, &sym.Comparison)
}

func (s *stream) typ(t *object.Type) {
	number(s, &t.Origin)
	number(s, &t.Kind)
	s.flag(&t.Loaded)
	s.text(&t.Text)
	s.text(&t.PkgPath)
	number(s, &t.Hash)
	number(s, &t.Layout)
	number(s, &t.Comparison)
	s.flag(&t.Regular)
	number(s, &t.Pointer)
	list(s, &t.Methods, (*stream).method)
	s.text(&t.LinkName)
	list(s, &t.Args, number)
	number(s, &t.Elem)
	number(s, &t.Key)
	number(s, &t.Slice)
	number(s, &t.Under)
	number(s, &t.KeyComparison)
	number(s, &t.Len)
	number(s, &t.Dir)
	list(s, &t.Params, number)
	list(s, &t.Results, number)
	s.flag(&t.Variadic)
	list(s, &t.Fields, (*stream).field)
}

func (s *stream) field(f *object.Field) {
	s.text(&f.Name)
	s.text(&f.Tag)
	s.text(&f.PkgPath)
	s.flag(&f.Embedded)
	number(s, &f.Type)
	number(s, &f.Offset)
}

func (s *stream) method(m *object.Method) {
	s.text(&m.Name)
	s.text(&m.PkgPath)
	number(s, &m.Type)
	number(s, &m.Ifn)
	number(s, &m.Tfn)
}

func (s *stream) layout(l *object.Layout) {
	number(s, &l.Size)
	number(s, &l.Align)
	number(s, &l.PtrBytes)
	s.blob(&l.Mask)
}

func (s *stream) comparison(c *object.Comparison) {
	number(s, &c.Kind)
	number(s, &c.Size)
	number(s, &c.Len)
	number(s, &c.Elem)
	list(s, &c.Parts, func(s *stream, p *object.Part) {
		number(s, &p.Offset)
		number(s, &p.Comparison)
	})
}

func (s *stream) function(f *object.Func) {
	number(s, &f.Symbol)
	s.blob(&f.Text)
	number(s, &f.Align)
	list(s, &f.Relocs, func(s *stream, r *object.Reloc) {
		number(s, &r.Offset)
		number(s, &r.Symbol)
		number(s, &r.Kind)
		number(s, &r.Addend)
	})
	s.funcHeader(&f.Tables.FuncHeader)
	s.blob(&f.Tables.PCTab)
	for i := range f.Tables.Starts {
		number(s, &f.Tables.Starts[i])
	}
	list(s, &f.Captures, func(s *stream, c *object.Capture) {
		s.text(&c.Name)
		number(s, &c.Type)
		number(s, &c.Offset)
		s.flag(&c.ByRef)
	})
}

func (s *stream) funcHeader(f *abi.FuncHeader) {
	s.text(&f.Name)
	number(s, &f.StartLine)
	s.flag(&f.Wrapper)
	number(s, &f.Flags)
	number(s, &f.Size)
	number(s, &f.ArgSize)
	number(s, &f.DeferReturn)
	list(s, &f.Files, (*stream).text)
	s.stackMaps(&f.Args)
	s.stackMaps(&f.Locals)
	list(s, &f.Objects, func(s *stream, o *abi.StackObject) {
		number(s, &o.Offset)
		number(s, &o.Size)
		number(s, &o.PtrBytes)
		s.blob(&o.Mask)
	})
	list(s, &f.Inlined, func(s *stream, c *abi.InlinedCall) {
		s.text(&c.Name)
		number(s, &c.StartLine)
		s.flag(&c.Wrapper)
		number(s, &c.CallPC)
	})
	number(s, &f.OpenDefers.Bits)
	number(s, &f.OpenDefers.Funcs)
}

func (s *stream) stackMaps(m *abi.StackMaps) {
	number(s, &m.Count)
	number(s, &m.Words)
	s.blob(&m.Bits)
}

func (s *stream) datum(d *object.Datum) {
	number(s, &d.Symbol)
	number(s, &d.Storage)
	number(s, &d.Layout)
	s.blob(&d.Bytes)
	list(s, &d.Refs, func(s *stream, r *object.Ref) {
		number(s, &r.Offset)
		number(s, &r.Symbol)
		number(s, &r.Addend)
	})
}

func (s *stream) export(e *object.Export) {
	s.name(&e.Name)
	number(s, &e.Value)
	number(s, &e.ValueType)
}

func (s *stream) name(n *object.Name) {
	s.text(&n.Name)
	s.text(&n.Type)
	s.text(&n.Pos.Filename)
	number(s, &n.Pos.Offset)
	number(s, &n.Pos.Line)
	number(s, &n.Pos.Column)
}

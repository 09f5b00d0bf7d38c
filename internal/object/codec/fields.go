package codec

import (
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/object/wire"
)

// A test sets every field of an object, so one that is missing here does not go unnoticed.

// Object transfers an object, as a part of something larger.
func Object(s *wire.Stream, o *object.Object) {
	s.Text(&o.Target.OS)
	s.Text(&o.Target.Arch)
	s.Text(&o.Target.GoVersion)
	s.Text(&o.Target.Features)
	s.Flag(&o.Guarded)
	s.Text(&o.Root)
	wire.List(s, &o.HostImports, (*wire.Stream).Text)
	wire.List(s, &o.Symbols, Symbol)
	wire.List(s, &o.Types, transferType)
	wire.List(s, &o.Layouts, Layout)
	wire.List(s, &o.Comparisons, transferComparison)
	wire.List(s, &o.Funcs, transferFunction)
	wire.List(s, &o.Data, Datum)
	wire.List(s, &o.Inits, wire.Number)
	wire.List(s, &o.Exports, transferExport)
	wire.List(s, &o.Uses, transferName)
}

// Package transfers the object of one package.
func Package(s *wire.Stream, p *object.Package) {
	Object(s, &p.Object)
	wire.List(s, &p.Imports, transferSymbolKey)
	wire.List(s, &p.Public, transferSymbolKey)
	wire.List(s, &p.Offered, transferSymbolKey)
	wire.List(s, &p.Classes, transferSymbolKey)
	wire.List(s, &p.TypeKeys, Key)
	wire.List(s, &p.Undefined, wire.Number)
}

// Key transfers a key.
func Key(s *wire.Stream, k *object.Key) { s.Fixed(k[:]) }

func transferSymbolKey(s *wire.Stream, k *object.SymbolKey) {
	wire.Number(s, &k.Symbol)
	Key(s, &k.Key)
}

// Symbol transfers a symbol.
func Symbol(s *wire.Stream, sym *object.Symbol) {
	wire.Number(s, &sym.Kind)
	s.Text(&sym.Key)
	wire.Number(s, &sym.Type)
	wire.Number(s, &sym.Interface)
	wire.Number(s, &sym.Layout)
	wire.Number(s, &sym.Comparison)
}

func transferType(s *wire.Stream, t *object.Type) {
	wire.Number(s, &t.Origin)
	wire.Number(s, &t.Kind)
	s.Flag(&t.Loaded)
	s.Text(&t.Text)
	s.Name(&t.PkgPath)
	wire.Number(s, &t.Hash)
	wire.Number(s, &t.Layout)
	wire.Number(s, &t.Comparison)
	s.Flag(&t.Regular)
	wire.Number(s, &t.Pointer)
	wire.List(s, &t.Methods, transferMethod)
	s.Text(&t.LinkName)
	wire.List(s, &t.Args, wire.Number)
	wire.Number(s, &t.Elem)
	wire.Number(s, &t.Key)
	wire.Number(s, &t.Slice)
	wire.Number(s, &t.Under)
	wire.Number(s, &t.KeyComparison)
	wire.Number(s, &t.Len)
	wire.Number(s, &t.Dir)
	wire.List(s, &t.Params, wire.Number)
	wire.List(s, &t.Results, wire.Number)
	s.Flag(&t.Variadic)
	wire.List(s, &t.Fields, transferField)
}

func transferField(s *wire.Stream, f *object.Field) {
	s.Text(&f.Name)
	s.Text(&f.Tag)
	s.Name(&f.PkgPath)
	s.Flag(&f.Embedded)
	wire.Number(s, &f.Type)
	wire.Number(s, &f.Offset)
}

func transferMethod(s *wire.Stream, m *object.Method) {
	s.Text(&m.Name)
	s.Name(&m.PkgPath)
	wire.Number(s, &m.Type)
	wire.Number(s, &m.Ifn)
	wire.Number(s, &m.Tfn)
}

// Layout transfers a layout.
func Layout(s *wire.Stream, l *object.Layout) {
	wire.Number(s, &l.Size)
	wire.Number(s, &l.Align)
	wire.Number(s, &l.PtrBytes)
	s.Blob(&l.Mask)
}

func transferComparison(s *wire.Stream, c *object.Comparison) {
	wire.Number(s, &c.Kind)
	wire.Number(s, &c.Size)
	wire.Number(s, &c.Len)
	wire.Number(s, &c.Elem)
	wire.List(s, &c.Parts, func(s *wire.Stream, p *object.Part) {
		wire.Number(s, &p.Offset)
		wire.Number(s, &p.Comparison)
	})
}

func transferFunction(s *wire.Stream, f *object.Func) {
	wire.Number(s, &f.Symbol)
	s.Blob(&f.Text)
	wire.Number(s, &f.Align)
	wire.List(s, &f.Relocs, Reloc)
	transferFuncHeader(s, &f.Tables.FuncHeader)
	s.Blob(&f.Tables.PCTab)
	for i := range f.Tables.Starts {
		wire.Number(s, &f.Tables.Starts[i])
	}
	wire.List(s, &f.Captures, func(s *wire.Stream, c *object.Capture) {
		s.Text(&c.Name)
		wire.Number(s, &c.Type)
		wire.Number(s, &c.Offset)
		s.Flag(&c.ByRef)
	})
}

// Reloc transfers a relocation.
func Reloc(s *wire.Stream, r *object.Reloc) {
	wire.Number(s, &r.Offset)
	wire.Number(s, &r.Symbol)
	wire.Number(s, &r.Kind)
	wire.Number(s, &r.Addend)
}

func transferFuncHeader(s *wire.Stream, f *abi.FuncHeader) {
	s.Text(&f.Name)
	wire.Number(s, &f.StartLine)
	s.Flag(&f.Wrapper)
	wire.Number(s, &f.Flags)
	wire.Number(s, &f.Size)
	wire.Number(s, &f.ArgSize)
	wire.Number(s, &f.DeferReturn)
	wire.List(s, &f.Files, (*wire.Stream).Name)
	transferStackMaps(s, &f.Args)
	transferStackMaps(s, &f.Locals)
	wire.List(s, &f.Objects, func(s *wire.Stream, o *abi.StackObject) {
		wire.Number(s, &o.Offset)
		wire.Number(s, &o.Size)
		wire.Number(s, &o.PtrBytes)
		s.Blob(&o.Mask)
	})
	wire.List(s, &f.Inlined, func(s *wire.Stream, c *abi.InlinedCall) {
		s.Name(&c.Name)
		wire.Number(s, &c.StartLine)
		s.Flag(&c.Wrapper)
		wire.Number(s, &c.CallPC)
	})
	wire.Number(s, &f.OpenDefers.Bits)
	wire.Number(s, &f.OpenDefers.Funcs)
	s.Blob((*[]byte)(&f.ArgInfo))
	s.Blob((*[]byte)(&f.ArgLiveInfo))
}

func transferStackMaps(s *wire.Stream, m *abi.StackMaps) {
	wire.Number(s, &m.Count)
	wire.Number(s, &m.Words)
	s.Blob(&m.Bits)
}

// Datum transfers a datum.
func Datum(s *wire.Stream, d *object.Datum) {
	wire.Number(s, &d.Symbol)
	wire.Number(s, &d.Storage)
	wire.Number(s, &d.Layout)
	s.Blob(&d.Bytes)
	wire.List(s, &d.Refs, func(s *wire.Stream, r *object.Ref) {
		wire.Number(s, &r.Offset)
		wire.Number(s, &r.Symbol)
		wire.Number(s, &r.Addend)
	})
}

func transferExport(s *wire.Stream, e *object.Export) {
	transferName(s, &e.Name)
	wire.Number(s, &e.Value)
	wire.Number(s, &e.ValueType)
}

func transferName(s *wire.Stream, n *object.Name) {
	s.Text(&n.Name)
	s.Text(&n.Type)
	s.Text(&n.Pos.Filename)
	wire.Number(s, &n.Pos.Offset)
	wire.Number(s, &n.Pos.Line)
	wire.Number(s, &n.Pos.Column)
}

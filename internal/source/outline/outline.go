// Package outline describes a package by its syntax alone: what it declares, and which
// names each declaration mentions. That is enough to decide, before anything is checked,
//
//   - what a program can reach, and so what each of its packages must compile ([Demand]);
//   - whether anything that a package uses of its imports has changed ([Package.Fingerprint]);
//   - which declarations its importers need to see ([Package.Select]), and as what text ([Package.Skeleton]).
//
// A declaration has a part that is shown to importers, and one that is hidden:
//
//	func Parse(s string) (*Tree, error) { return parse(newLexer(s)) }
//
//	shown    func Parse(s string) (*Tree, error) {for{}}     mentions Tree
//	hidden   the body                                        mentions parse and newLexer
//
// Generic code is shown whole, since importers instantiate it. A type counts as mentioning
// each of its methods.
//
// Names are matched without regard to scope. So an outline may have a mention that is
// none, which costs some compiling, but never lacks one.
package outline

import (
	"go/token"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/object/wire"
)

// An Outline depends only on the files of its package, and on the names of those that it imports.
type Outline struct {
	Name    string
	Size    int      // bytes of source
	Imports []Import // in order of first appearance
	Files   []File
	Decls   []Decl // in the order of the source

	Names []Name // in order of name
	Refs  []Ref

	// Linknames has the targets of its go:linkname lines.
	Linknames   []string
	HasAssembly bool
}

// An Import is a package that some file imports.
type Import struct{ Path, Name string }

// A File is what the declarations of one file have in common.
type File struct {
	GoVersion string // from its build constraint
	Imports   []ImportSpec
}

// An ImportSpec says that a file knows Imports[Import] by a name, or by ".".
type ImportSpec struct {
	Name   string
	Import int32
}

// A Name is a package-level name, and the index of its declaration.
type Name struct {
	Name string
	Decl int32
}

// A Ref is a name that the package takes from Imports[Import].
type Ref struct {
	Import int32
	Name   string
}

// A Decl is a function, a method, one specification of a type, variable or constant, or
// else a group of constants that depend on their order.
type Decl struct {
	Keyword token.Token
	File    int32
	IsRoot  bool // it runs when the package is initialised

	Mentions []Mention // those of the shown part come first
	NumShown int32

	// The rest is set only if the exported names lead to it through shown parts.
	Text string     // of the shown part, with a line directive
	Sum  object.Key // of all that decides what the text means, but for the declarations that it mentions

	// gc numbers the types that a package's functions declare. These keep the numbers of
	// those in generic functions, although the other functions lose their bodies.
	LocalTypesBefore, LocalTypes int32
}

// A Mention is the index of a Decl or, if it is negative, the complement of that of a Ref.
type Mention int32

// Transfer writes or reads an outline.
func Transfer(s *wire.Stream, o *Outline) {
	s.Text(&o.Name)
	wire.Number(s, &o.Size)
	wire.List(s, &o.Imports, func(s *wire.Stream, imp *Import) {
		s.Text(&imp.Path)
		s.Text(&imp.Name)
	})
	wire.List(s, &o.Files, transferFile)
	wire.List(s, &o.Decls, transferDecl)
	wire.List(s, &o.Names, func(s *wire.Stream, n *Name) {
		s.Text(&n.Name)
		wire.Number(s, &n.Decl)
	})
	wire.List(s, &o.Refs, func(s *wire.Stream, r *Ref) {
		wire.Number(s, &r.Import)
		s.Text(&r.Name)
	})
	wire.List(s, &o.Linknames, (*wire.Stream).Text)
	s.Flag(&o.HasAssembly)
}

func transferFile(s *wire.Stream, f *File) {
	s.Text(&f.GoVersion)
	wire.List(s, &f.Imports, func(s *wire.Stream, spec *ImportSpec) {
		s.Text(&spec.Name)
		wire.Number(s, &spec.Import)
	})
}

func transferDecl(s *wire.Stream, d *Decl) {
	wire.Number(s, &d.Keyword)
	wire.Number(s, &d.File)
	s.Flag(&d.IsRoot)
	wire.List(s, &d.Mentions, wire.Number)
	wire.Number(s, &d.NumShown)
	s.Text(&d.Text)
	if d.Text != "" {
		codec.Key(s, &d.Sum)
		wire.Number(s, &d.LocalTypesBefore)
		wire.Number(s, &d.LocalTypes)
	}
}

package hostpkg

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"

	"github.com/graftgo/graft/host"
)

// source is the state of a package's source text, which holds its generic declarations.
type source struct {
	parsed   bool
	checking bool // loadSource is at work on it
	checked  bool // loadSource has finished
	files    []*ast.File
	funcs    []*funcDecl // the package-level functions
	err      error       // a mistake in the source, which is reported to each user of it
}

// errFor returns the source's error if obj was declared there, as its having a position shows.
func (s *source) errFor(obj types.Object) error {
	if obj.Pos().IsValid() {
		return s.err
	}
	return nil
}

// A funcDecl is a function or method declared in source.
type funcDecl struct {
	pkg  *pkg
	file *ast.File
	decl *ast.FuncDecl
	info *types.Info // nil until the body is checked
	err  error       // of checking the body
}

func (fd *funcDecl) isChecked() bool { return fd.info != nil || fd.err != nil }

// parseSource returns the files of p's source. It returns nil if there is none, or if
// it has a mistake, which p.source.err then holds.
func (imp *Importer) parseSource(p *pkg) []*ast.File {
	s := &p.source
	if s.parsed {
		return s.files
	}
	s.parsed = true

	// Of the parts that have source, the first counts.
	i := slices.IndexFunc(p.parts, func(part *host.Package) bool { return part.Source != nil })
	if i < 0 {
		return nil
	}
	part := p.parts[i]
	var files []*ast.File
	for _, file := range part.Source() {
		name := path.Join(part.Path, file.Name)
		f, err := parser.ParseFile(imp.fset, name, file.Text, parser.SkipObjectResolution)
		if err == nil {
			err = imp.checkStateless(f)
		}
		if err != nil {
			s.err = fmt.Errorf("host package %q: %w", part.Path, err)
			return nil
		}
		files = append(files, f)
	}
	s.files = files
	return files
}

// checkStateless rejects declarations that would need initialising. Nothing
// would do that, and the host has its own copy of any state.
func (imp *Importer) checkStateless(f *ast.File) error {
	for _, decl := range f.Decls {
		switch d := decl.(type) {
		case *ast.GenDecl:
			if d.Tok == token.VAR {
				return fmt.Errorf("%s: source cannot declare a package-level variable", imp.fset.Position(d.Pos()))
			}
		case *ast.FuncDecl:
			if d.Recv == nil && d.Name.Name == "init" {
				return fmt.Errorf("%s: source cannot declare an init function", imp.fset.Position(d.Pos()))
			}
		}
	}
	return nil
}

// loadSource declares the types, methods and constants in p's source. Functions
// wait for declareFuncs, since a program uses few of them. While it is at work,
// a nested call for the same package does nothing.
func (imp *Importer) loadSource(p *pkg) error {
	s := &p.source
	files := imp.parseSource(p)
	if s.checking || s.checked || files == nil {
		return s.err
	}
	b := batch{pkg: p}
	var methods []*funcDecl
	for _, f := range files {
		for _, decl := range f.Decls {
			switch d := decl.(type) {
			case *ast.FuncDecl:
				fd := &funcDecl{pkg: p, file: f, decl: d}
				if d.Recv != nil {
					methods = append(methods, fd)
				} else {
					s.funcs = append(s.funcs, fd)
				}
			case *ast.GenDecl:
				if d.Tok != token.IMPORT {
					parenthesizeTypeNames(d)
					b.add(f, d)
				}
			}
		}
	}

	before := imp.placeholders
	s.checking = true
	imp.checkSignatures(&b, methods)
	s.checking = false
	s.checked = true

	// The placeholders handed out meanwhile went only into the drafts. Putting the
	// count back tells the caller that what it is converting holds none of them.
	imp.redoDrafts()
	imp.placeholders = before
	return s.err
}

// declareFuncs declares the functions in p's source whose names are wanted.
func (imp *Importer) declareFuncs(p *pkg, wanted func(name string) bool) error {
	if err := imp.loadSource(p); err != nil {
		return err
	}
	var funcs []*funcDecl
	for _, fd := range p.source.funcs {
		name := fd.decl.Name.Name
		if wanted(name) && p.types.Scope().Lookup(name) == nil {
			funcs = append(funcs, fd)
		}
	}
	imp.checkSignatures(&batch{pkg: p}, funcs)
	return p.source.err
}

// checkSignatures checks b together with the signatures of funcs. An error stays
// with the source, since the package now has objects that are unfit for use.
func (imp *Importer) checkSignatures(b *batch, funcs []*funcDecl) {
	p := b.pkg
	names := make([]*ast.Ident, len(funcs))
	for i, fd := range funcs {
		d := fd.decl
		if _, onHostType := p.symbol(receiverName(d)); onHostType {
			// go/types attaches methods only to types that it declared. So this one is
			// checked without its name, and attached below.
			d = nameless(d)
		}
		names[i] = d.Name
		b.add(fd.file, d)
	}
	info := &types.Info{Defs: make(map[*ast.Ident]types.Object)}
	if err := imp.check(b, info); err != nil {
		p.source.err = fmt.Errorf("host package %q: %w", p.types.Path(), err)
		return
	}
	for i, fd := range funcs {
		obj := info.Defs[names[i]].(*types.Func)
		name := fd.decl.Name
		if names[i] != name { // it was checked nameless
			obj = types.NewFunc(name.Pos(), p.types, name.Name, obj.Signature())
			receiverBase(obj).AddMethod(obj)
		}
		imp.decls[obj] = fd
	}
}

// genericMethodPos returns where p's source first declares a method on the host
// type of the given name, as it does for one with type parameters of its own.
func (imp *Importer) genericMethodPos(p *pkg, typeName string) token.Pos {
	for _, f := range imp.parseSource(p) {
		for _, decl := range f.Decls {
			if d, ok := decl.(*ast.FuncDecl); ok && receiverName(d) == typeName {
				return d.Pos()
			}
		}
	}
	return token.NoPos
}

// nameless returns a copy of d that declares nothing.
func nameless(d *ast.FuncDecl) *ast.FuncDecl {
	twin := *d
	twin.Name = &ast.Ident{NamePos: d.Name.NamePos, Name: "_"}
	return &twin
}

// receiverName returns the name of a method's receiver type, or "" if that is
// generic or d is no method.
func receiverName(d *ast.FuncDecl) string {
	if d.Recv.NumFields() == 0 {
		return ""
	}
	t := ast.Unparen(d.Recv.List[0].Type)
	if star, ok := t.(*ast.StarExpr); ok {
		t = ast.Unparen(star.X)
	}
	if id, ok := t.(*ast.Ident); ok {
		return id.Name
	}
	return ""
}

// receiverBase returns the named type that declares a method.
func receiverBase(method *types.Func) *types.Named {
	t := types.Unalias(method.Signature().Recv().Type())
	if ptr, ok := t.(*types.Pointer); ok {
		t = types.Unalias(ptr.Elem())
	}
	named, _ := t.(*types.Named)
	return named
}

// parenthesizeTypeNames rewrites "type A B" as "type A (B)". The search for
// cycles in go/types follows a bare B, and crashes if that is a host type, for
// which it has no syntax.
func parenthesizeTypeNames(d *ast.GenDecl) {
	for _, spec := range d.Specs {
		if spec, ok := spec.(*ast.TypeSpec); ok {
			if id, ok := spec.Type.(*ast.Ident); ok {
				spec.Type = &ast.ParenExpr{Lparen: id.Pos(), X: id, Rparen: id.End()}
			}
		}
	}
}

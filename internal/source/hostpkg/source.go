package hostpkg

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
)

// source is the state of a package's source text.
type source struct {
	parsed   bool
	checking bool // its signatures are being checked
	checked  bool
	files    []*ast.File
	funcs    []*funcDecl // the package-level functions
	err      error
}

// errFor returns the source's error if obj was declared there.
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
}

// parseSource returns the files of p's source.
func (imp *Importer) parseSource(p *pkg) []*ast.File {
	s := &p.source
	if s.parsed {
		return s.files
	}
	s.parsed = true
	for _, part := range p.parts {
		if part.Source == nil {
			continue
		}
		for _, file := range part.Source() {
			f, err := parser.ParseFile(imp.fset, path.Join(part.Path, file.Name), file.Text, parser.SkipObjectResolution)
			if err == nil {
				err = imp.checkStateless(f)
			}
			if err != nil {
				s.files, s.err = nil, fmt.Errorf("host package %q: %w", part.Path, err)
				return nil
			}
			s.files = append(s.files, f)
		}
		break
	}
	return s.files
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
				if fd := (&funcDecl{pkg: p, file: f, decl: d}); d.Recv != nil {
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

	standIns := imp.standIns
	s.checking = true
	imp.checkSignatures(&b, methods)
	s.checking, s.checked = false, true
	imp.redoDrafts()
	imp.standIns = standIns // none of those reached the caller
	return s.err
}

// declareFuncs declares the functions in p's source whose names are wanted.
func (imp *Importer) declareFuncs(p *pkg, wanted func(name string) bool) error {
	if err := imp.loadSource(p); err != nil {
		return err
	}
	var funcs []*funcDecl
	for _, fd := range p.source.funcs {
		if name := fd.decl.Name.Name; wanted(name) && p.types.Scope().Lookup(name) == nil {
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
			d = nameless(d) // go/types attaches methods only to types it declared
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
		if name := fd.decl.Name; names[i] != name {
			obj = types.NewFunc(name.Pos(), p.types, name.Name, obj.Signature())
			receiverBase(obj).AddMethod(obj)
		}
		imp.decls[obj] = fd
	}
}

// Decl returns the declaration of a function or method from a host package's
// source; obj must not be an instance. The Info covers that declaration only.
//
// The first call checks the body, which gives obj's signature new variables for
// its receiver, parameters, results and type parameters: those that the body
// refers to. So read them from obj after calling Decl, not before.
//
// Decl panics if the body does not compile, which is a fault in the binding.
func (imp *Importer) Decl(obj *types.Func) (*ast.FuncDecl, *types.Info, bool) {
	fd := imp.decls[obj]
	if fd == nil {
		return nil, nil, false
	}
	if fd.info == nil {
		if err := imp.checkBody(obj, fd); err != nil {
			panic(fmt.Errorf("host package %q: %w", obj.Pkg().Path(), err))
		}
	}
	return fd.decl, fd.info, true
}

// checkBody checks the body of obj. go/types cannot resume a declaration whose
// body it skipped, so a nameless twin is checked in its place.
func (imp *Importer) checkBody(obj *types.Func, fd *funcDecl) error {
	twin := nameless(fd.decl)
	b := batch{pkg: fd.pkg, bodies: true}
	b.add(fd.file, twin)
	info := &types.Info{
		Types:      make(map[ast.Expr]types.TypeAndValue),
		Defs:       make(map[*ast.Ident]types.Object),
		Uses:       make(map[*ast.Ident]types.Object),
		Implicits:  make(map[ast.Node]types.Object),
		Selections: make(map[*ast.SelectorExpr]*types.Selection),
		Instances:  make(map[*ast.Ident]types.Instance),
	}
	if err := imp.check(&b, info); err != nil {
		return err
	}
	*obj.Signature() = *info.Defs[twin.Name].(*types.Func).Signature()
	delete(info.Defs, twin.Name)
	info.Defs[fd.decl.Name] = obj
	fd.info = info
	return nil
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

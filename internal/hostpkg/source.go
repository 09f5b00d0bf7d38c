package hostpkg

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"runtime"
	"slices"

	"github.com/graftgo/graft/host"
)

// source is the state of a package's source text.
type source struct {
	parsed   bool
	checking bool // its signatures are being checked
	checked  bool
	files    []*ast.File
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

// loadSource declares the names in p's source, leaving function bodies for
// later. While it is at work, a nested call for the same package does nothing.
func (imp *Importer) loadSource(p *pkg) error {
	s := &p.source
	files := imp.parseSource(p)
	if s.checking || s.checked || files == nil {
		return s.err
	}
	standIns := imp.standIns
	s.checking = true
	if err := imp.checkSignatures(p, files); err != nil {
		s.err = fmt.Errorf("host package %q: %w", p.types.Path(), err)
	}
	s.checking, s.checked = false, true
	imp.redoDrafts()
	imp.standIns = standIns // none of those reached the caller
	return s.err
}

func (imp *Importer) checkSignatures(p *pkg, files []*ast.File) error {
	var uses []ast.Node
	var funcs []*funcDecl
	outlines := make([]*ast.File, len(files))
	checkedAs := make(map[*funcDecl]*ast.Ident)
	for i, f := range files {
		outline := *f
		outline.Decls = slices.Clone(f.Decls)
		outlines[i] = &outline
		for j, decl := range f.Decls {
			d, ok := decl.(*ast.FuncDecl)
			if !ok {
				parenthesizeTypeNames(decl.(*ast.GenDecl))
				uses = append(uses, decl)
				continue
			}
			fd := &funcDecl{pkg: p, file: f, decl: d}
			funcs = append(funcs, fd)
			uses = append(uses, d.Type)
			if d.Recv != nil {
				uses = append(uses, d.Recv)
				if _, isHost := p.symbol(receiverName(d)); isHost {
					d = nameless(d) // go/types attaches methods only to types it declared
					outline.Decls[j] = d
				}
			}
			checkedAs[fd] = d.Name
		}
	}

	info := &types.Info{Defs: make(map[*ast.Ident]types.Object)}
	if err := imp.check(p, outlines, uses, info, true); err != nil {
		return err
	}
	for _, fd := range funcs {
		obj := info.Defs[checkedAs[fd]].(*types.Func)
		if name := fd.decl.Name; checkedAs[fd] != name {
			obj = types.NewFunc(name.Pos(), p.types, name.Name, obj.Signature())
			receiverBase(obj).AddMethod(obj)
		}
		imp.decls[obj] = fd
	}
	return nil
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
	file := *fd.file
	file.Decls = nil
	for _, decl := range fd.file.Decls {
		if d, ok := decl.(*ast.GenDecl); ok && d.Tok == token.IMPORT {
			file.Decls = append(file.Decls, d)
		}
	}
	file.Decls = append(file.Decls, twin)

	info := &types.Info{
		Types:      make(map[ast.Expr]types.TypeAndValue),
		Defs:       make(map[*ast.Ident]types.Object),
		Uses:       make(map[*ast.Ident]types.Object),
		Implicits:  make(map[ast.Node]types.Object),
		Selections: make(map[*ast.SelectorExpr]*types.Selection),
		Instances:  make(map[*ast.Ident]types.Instance),
	}
	if err := imp.check(fd.pkg, []*ast.File{&file}, []ast.Node{twin}, info, false); err != nil {
		return err
	}
	*obj.Signature() = *info.Defs[twin.Name].(*types.Func).Signature()
	delete(info.Defs, twin.Name)
	info.Defs[fd.decl.Name] = obj
	fd.info = info
	return nil
}

// check adds files to p, after declaring the host symbols that the nodes in
// uses may refer to.
func (imp *Importer) check(p *pkg, files []*ast.File, uses []ast.Node, info *types.Info, skipBodies bool) error {
	var s selection
	idents := make(map[string]bool)
	for _, root := range uses {
		ast.Inspect(root, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.SelectorExpr:
				s.addSelector(n)
			case *ast.Ident:
				idents[n.Name] = true
			}
			return true
		})
	}
	for _, sym := range p.allSymbols() {
		isValue := sym.Kind == host.Func || sym.Kind == host.Var
		if idents[sym.Name] && !(isValue && skipBodies) {
			if err := imp.declare(p, sym); err != nil {
				return err
			}
		}
	}
	for _, f := range files {
		s.imports = append(s.imports, f.Imports...)
	}
	conf := types.Config{
		Importer:                 importerFunc(func(path string) (*types.Package, error) { return imp.importForSource(path, &s) }),
		Sizes:                    types.SizesFor("gc", runtime.GOARCH),
		IgnoreFuncBodies:         skipBodies,
		DisableUnusedImportCheck: true,
	}
	return types.NewChecker(&conf, imp.fset, p.types, info).Files(files)
}

// importForSource imports a package into source text, which unlike loaded code
// may use packages that were not granted.
func (imp *Importer) importForSource(path string, s *selection) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	p := imp.pkg(path)
	if p.parts == nil {
		return nil, fmt.Errorf("package %s is not among the host's imports", path)
	}
	return p.types, imp.declareSelected(p, s)
}

// hasGenericMethods reports whether the source of n's package declares methods
// on n, as it does for those with type parameters of their own.
func (imp *Importer) hasGenericMethods(n *namedType) bool {
	for _, f := range imp.parseSource(n.pkg) {
		for _, decl := range f.Decls {
			if d, ok := decl.(*ast.FuncDecl); ok && d.Recv != nil && receiverName(d) == n.host.Name() {
				return true
			}
		}
	}
	return false
}

// nameless returns a copy of d that declares nothing.
func nameless(d *ast.FuncDecl) *ast.FuncDecl {
	twin := *d
	twin.Name = &ast.Ident{NamePos: d.Name.NamePos, Name: "_"}
	return &twin
}

// receiverName returns the name of a method's receiver type, or "" if that is
// generic.
func receiverName(d *ast.FuncDecl) string {
	if len(d.Recv.List) == 0 {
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

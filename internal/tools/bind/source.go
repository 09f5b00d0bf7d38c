package bind

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file finds the declarations that a binding must carry as text. That text is
// compiled outside its package, so it can use only what the binding also describes:
//
//	func Max[T Number](a, b T) T { return pick(a, b) }  // copied, with Number and pick
//	func pick[T Number](a, b T) T { ... }
//	func Next[T Number]() T { return T(counter) }       // skipped: counter is unexported
//	var counter int

// source is the part of a package that loaded code must get as text.
type source struct {
	files    []sourceFile
	declares map[string]bool                    // the package-level names in files
	needs    map[*types.Package]map[string]bool // the compiled names they take from elsewhere
	requires []string                           // where they take generic names from
	skipped  []Skipped
}

type sourceFile struct{ name, text string }

// A unit is a declaration that has no compiled form. A generic type and its
// methods are one unit, since a type that lacked some would not be the host's.
type unit struct {
	obj     types.Object
	pieces  []piece
	uses    []*unit
	foreign []types.Object // the package-level objects of other packages that it uses
	reason  string         // why it cannot be bound, if so
	bound   bool           // it is part of the binding
}

// refuse records why u cannot be bound. The first reason stands.
func (u *unit) refuse(format string, args ...any) {
	if u.reason == "" {
		u.reason = fmt.Sprintf(format, args...)
	}
}

// A piece is a function declaration or a type specification.
type piece struct {
	file    *ast.File
	node    ast.Node
	imports []*types.PkgName
}

// An extractor finds the units of one package.
type extractor struct {
	fset   *token.FileSet
	pkg    *Package
	units  []*unit
	unitOf map[types.Object]*unit // for each object that a unit declares, methods and fields too
}

// extractSource finds the generic declarations of p that can be compiled outside
// it: those that refer to nothing unexported, other than generic helpers for
// which the same holds.
func extractSource(fset *token.FileSet, p *Package) (*source, error) {
	x := &extractor{fset: fset, pkg: p, unitOf: make(map[types.Object]*unit)}
	x.collect()
	for _, u := range x.units {
		for i := range u.pieces {
			x.resolve(u, &u.pieces[i])
		}
	}
	x.propagateRefusals()

	src := &source{
		declares: make(map[string]bool),
		needs:    make(map[*types.Package]map[string]bool),
	}
	for _, u := range x.units {
		switch {
		case !u.obj.Exported(): // it is bound only if something uses it
		case u.reason == "":
			src.bind(u)
		case needsSource(u.obj): // otherwise it is an alias, which can still name the host's instance
			skipped := Skipped{Pos: fset.Position(u.obj.Pos()), Name: u.name(), Reason: u.reason}
			src.skipped = append(src.skipped, skipped)
		}
	}
	slices.Sort(src.requires)
	src.requires = slices.Compact(src.requires)
	for _, f := range p.Files {
		if err := x.copyText(src, f); err != nil {
			return nil, err
		}
	}
	return src, nil
}

// propagateRefusals refuses each unit that uses a refused one, directly or not.
func (x *extractor) propagateRefusals() {
	isRefused := func(u *unit) bool { return u.reason != "" }
	for changed := true; changed; {
		changed = false
		for _, u := range x.units {
			i := slices.IndexFunc(u.uses, isRefused)
			if i < 0 || isRefused(u) {
				continue
			}
			used := u.uses[i]
			u.refuse("uses %s, which %s", used.name(), used.reason)
			changed = true
		}
	}
}

func (u *unit) name() string { return Name(u.obj) }

// collect finds the units.
func (x *extractor) collect() {
	for _, f := range x.pkg.Files {
		for _, decl := range f.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				x.collectFunc(f, decl)
			case *ast.GenDecl:
				if decl.Tok == token.TYPE {
					x.collectTypes(f, decl)
				}
			}
		}
	}
}

func (x *extractor) collectFunc(f *ast.File, decl *ast.FuncDecl) {
	obj := x.pkg.Info.Defs[decl.Name]
	recv := receiver(obj)
	switch {
	case recv != nil && needsSource(recv):
		x.addPiece(recv, f, decl)
	case needsSource(obj):
		x.addPiece(obj, f, decl)
	}
}

func (x *extractor) collectTypes(f *ast.File, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		obj := x.pkg.Info.Defs[spec.(*ast.TypeSpec).Name]
		if needsSource(obj) || x.aliasesOwnInstance(obj) {
			x.addPiece(obj, f, spec)
		}
	}
}

// addPiece adds a node of file f to the unit of owner.
func (x *extractor) addPiece(owner types.Object, f *ast.File, node ast.Node) {
	u := x.unitOf[owner]
	if u == nil {
		u = &unit{obj: owner}
		x.units = append(x.units, u)
		x.unitOf[owner] = u
	}
	u.pieces = append(u.pieces, piece{file: f, node: node})
	ast.Inspect(node, func(n ast.Node) bool {
		id, _ := n.(*ast.Ident)
		if obj := x.pkg.Info.Defs[id]; obj != nil {
			x.unitOf[obj] = u
		}
		return true
	})
}

// aliasesOwnInstance reports whether obj is like IntList in
// "type IntList = List[int]". As a symbol it could not be declared until List
// was, and the source that declares List may need it.
func (x *extractor) aliasesOwnInstance(obj types.Object) bool {
	alias, ok := obj.Type().(*types.Alias)
	if !ok {
		return false
	}
	named, ok := types.Unalias(alias).(*types.Named)
	return ok && named.TypeArgs() != nil && named.Obj().Pkg() == x.pkg.Types
}

// resolve records what a piece of u refers to.
func (x *extractor) resolve(u *unit, p *piece) {
	qualified := make(map[*ast.Ident]bool) // the names that follow a dot
	ast.Inspect(p.node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			qualified[n.Sel] = true
		case *ast.Ident:
			obj := origin(x.pkg.Info.Uses[n])
			if obj != nil && obj.Pkg() != nil { // predeclared names are known everywhere
				x.addUse(u, p, obj, qualified[n])
			}
		}
		return true
	})
}

// addUse records that piece p of u mentions obj, and refuses u if its copy could not.
func (x *extractor) addUse(u *unit, p *piece, obj types.Object, qualified bool) {
	if name, ok := obj.(*types.PkgName); ok {
		path := name.Imported().Path()
		if path == "C" || slices.Contains(strings.Split(path, "/"), "internal") {
			u.refuse("uses package %s", path)
		}
		p.imports = append(p.imports, name)
		return
	}
	if obj.Pkg() == x.pkg.Types {
		if used := x.unitOf[obj]; used != nil {
			u.uses = append(u.uses, used)
		} else if !obj.Exported() {
			u.refuse("uses the unexported name %s", obj.Name())
		}
		return
	}
	switch {
	case obj.Parent() != obj.Pkg().Scope(): // a field or a method comes with its type
	case !qualified:
		u.refuse("uses %s through a dot import", obj.Name())
	case obj.Pkg() != types.Unsafe:
		u.foreign = append(u.foreign, obj)
	}
}

// origin returns the declared object that obj may be an instance of.
func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}

// bind puts u and all that it uses into src.
func (src *source) bind(u *unit) {
	if u.bound {
		return
	}
	u.bound = true
	src.declares[u.name()] = true
	for _, v := range u.uses {
		src.bind(v)
	}
	for _, obj := range u.foreign {
		pkg := obj.Pkg()
		if needsSource(obj) {
			src.requires = append(src.requires, pkg.Path())
			continue
		}
		if src.needs[pkg] == nil {
			src.needs[pkg] = make(map[string]bool)
		}
		src.needs[pkg][obj.Name()] = true
	}
}

// copyText adds to src the bound pieces that are in f. Line directives keep
// tracebacks pointing at the original lines.
func (x *extractor) copyText(src *source, f *ast.File) error {
	var nodes []ast.Node
	imports := make(map[string]string)
	for _, u := range x.units {
		for _, p := range u.pieces {
			if u.bound && p.file == f {
				nodes = append(nodes, p.node)
				for _, name := range p.imports {
					imports[name.Name()] = name.Imported().Path()
				}
			}
		}
	}
	if nodes == nil {
		return nil
	}
	slices.SortFunc(nodes, func(a, b ast.Node) int { return int(a.Pos() - b.Pos()) })
	file := x.fset.File(f.Package)
	original, err := os.ReadFile(file.Name())
	if err != nil {
		return err
	}

	var b strings.Builder
	fmt.Fprintf(&b, "package %s\n", x.pkg.Name)
	for _, name := range slices.Sorted(maps.Keys(imports)) {
		fmt.Fprintf(&b, "import %s %q\n", name, imports[name])
	}
	for _, n := range nodes {
		fmt.Fprintf(&b, "\n//line %s:%d\n", filepath.Base(file.Name()), file.Line(n.Pos()))
		if _, ok := n.(*ast.TypeSpec); ok {
			b.WriteString("type ")
		}
		fmt.Fprintf(&b, "%s\n", original[file.Offset(n.Pos()):file.Offset(n.End())])
	}
	text := strings.ReplaceAll(b.String(), "\r", "") // a raw string would drop them anyway
	src.files = append(src.files, sourceFile{name: file.Name(), text: text})
	return nil
}

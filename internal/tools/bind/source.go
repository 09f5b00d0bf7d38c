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
	foreign []types.Object // package-level objects of other packages
	reason  string         // why it cannot be bound, if so
	bound   bool
}

// A piece is a function declaration or a type specification.
type piece struct {
	file    *ast.File
	node    ast.Node
	imports []*types.PkgName
}

type extractor struct {
	fset  *token.FileSet
	pkg   *Package
	units []*unit
	of    map[types.Object]*unit // also by the methods and members in a unit
}

// extractSource finds the generic declarations of p that can be compiled outside
// it: those that refer to nothing unexported, other than generic helpers for
// which the same holds.
func extractSource(fset *token.FileSet, p *Package) (*source, error) {
	x := &extractor{fset: fset, pkg: p, of: make(map[types.Object]*unit)}
	x.collect()
	for _, u := range x.units {
		for i := range u.pieces {
			x.resolve(u, &u.pieces[i])
		}
	}
	for changed := true; changed; {
		changed = false
		for _, u := range x.units {
			if i := slices.IndexFunc(u.uses, func(v *unit) bool { return v.reason != "" }); i >= 0 && u.reason == "" {
				u.reason, changed = "uses "+u.uses[i].name()+", which "+u.uses[i].reason, true
			}
		}
	}

	src := &source{declares: make(map[string]bool), needs: make(map[*types.Package]map[string]bool)}
	for _, u := range x.units {
		switch {
		case !u.obj.Exported():
		case u.reason == "":
			src.bind(u)
		case needsSource(u.obj): // an alias can still name the host's instance
			src.skipped = append(src.skipped, Skipped{fset.Position(u.obj.Pos()), u.name(), u.reason})
		}
	}
	slices.Sort(src.requires)
	src.requires = slices.Compact(src.requires)
	for _, f := range p.Files {
		if err := x.print(src, f); err != nil {
			return nil, err
		}
	}
	return src, nil
}

func (u *unit) name() string { return Name(u.obj) }

// Name returns the name of a declaration within its package: T.M for a method.
func Name(obj types.Object) string {
	if recv := receiver(obj); recv != nil {
		return recv.Name() + "." + obj.Name()
	}
	return obj.Name()
}

// receiver returns the type that declares obj, if obj is a concrete method.
func receiver(obj types.Object) *types.TypeName {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Signature().Recv() == nil {
		return nil
	}
	t := types.Unalias(fn.Signature().Recv().Type())
	if ptr, ok := t.(*types.Pointer); ok {
		t = types.Unalias(ptr.Elem())
	}
	if named, ok := t.(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// collect finds the units.
func (x *extractor) collect() {
	add := func(owner types.Object, f *ast.File, node ast.Node) {
		u := x.of[owner]
		if u == nil {
			u = &unit{obj: owner}
			x.units, x.of[owner] = append(x.units, u), u
		}
		u.pieces = append(u.pieces, piece{file: f, node: node})
		ast.Inspect(node, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && x.pkg.Info.Defs[id] != nil {
				x.of[x.pkg.Info.Defs[id]] = u
			}
			return true
		})
	}
	for _, f := range x.pkg.Files {
		for _, decl := range f.Decls {
			switch d := decl.(type) {
			case *ast.FuncDecl:
				obj := x.pkg.Info.Defs[d.Name]
				if recv := receiver(obj); recv != nil && needsSource(recv) {
					add(recv, f, d)
				} else if needsSource(obj) {
					add(obj, f, d)
				}
			case *ast.GenDecl:
				for _, spec := range d.Specs {
					if spec, ok := spec.(*ast.TypeSpec); ok {
						if obj := x.pkg.Info.Defs[spec.Name]; needsSource(obj) || x.aliasesOwnInstance(obj) {
							add(obj, f, spec)
						}
					}
				}
			}
		}
	}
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
	refuse := func(format string, args ...any) {
		if u.reason == "" {
			u.reason = fmt.Sprintf(format, args...)
		}
	}
	qualified := make(map[*ast.Ident]bool)
	ast.Inspect(p.node, func(n ast.Node) bool {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			qualified[sel.Sel] = true
		}
		id, _ := n.(*ast.Ident)
		obj := origin(x.pkg.Info.Uses[id])
		if obj == nil || obj.Pkg() == nil {
			return true
		}
		global := obj.Parent() == obj.Pkg().Scope()
		switch imported, _ := obj.(*types.PkgName); {
		case imported != nil:
			if path := imported.Imported().Path(); path == "C" || slices.Contains(strings.Split(path, "/"), "internal") {
				refuse("uses package %s", path)
			}
			p.imports = append(p.imports, imported)
		case obj.Pkg() != x.pkg.Types:
			if global && !qualified[id] {
				refuse("uses %s through a dot import", obj.Name())
			} else if global && obj.Pkg() != types.Unsafe {
				u.foreign = append(u.foreign, obj)
			}
		case x.of[obj] != nil:
			u.uses = append(u.uses, x.of[obj])
		case !obj.Exported():
			refuse("uses the unexported name %s", obj.Name())
		}
		return true
	})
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
	u.bound, src.declares[u.name()] = true, true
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

// print adds to src the bound pieces that are in f. Line directives keep
// tracebacks pointing at the original lines.
func (x *extractor) print(src *source, f *ast.File) error {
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
	src.files = append(src.files, sourceFile{file.Name(), strings.ReplaceAll(b.String(), "\r", "")})
	return nil
}

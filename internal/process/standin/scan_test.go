//go:build linux

//lint:file-ignore SA1019 The parser resolves enough names for this search.

package standin_test

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// This file finds, in the source of $GOROOT, the functions that write package-level state.
// It looks at syntax alone, which takes a second where checking types would take a minute.
// So it knows a method only by its name, and finds too much rather than too little.

// A scan is the state of the search in one package.
type scan struct {
	globals  map[string]bool
	topLevel map[any]bool // the declarations of those variables, and of functions
	funcs    []*function
}

// A function is what one declaration does by itself, and then also through its callees.
type function struct {
	key      string // as in types.Func.FullName
	name     string
	exported bool
	isMethod bool

	writesGlobal   bool
	writesReceiver bool
	calls          []call
}

// A call names a function of the same package, or a method of the receiver or of a global.
type call struct {
	name string
	on   target
}

// A target is what an expression such as x.f[i] is part of.
type target int

const (
	other target = iota
	global
	receiver
)

// mutators matches the methods and functions by which sync and sync/atomic write.
var mutators = regexp.MustCompile(`^(Store|Swap|CompareAnd|LoadOrStore|LoadAndDelete|Delete|Clear|Add$|Add[A-Z])`)

// writers returns the keys of the exported functions and methods of a package that write its variables.
func writers(t *testing.T, src, path string) []string {
	s := &scan{globals: make(map[string]bool), topLevel: make(map[any]bool)}
	decls := parsePackage(t, filepath.Join(src, path))
	for _, decl := range decls {
		s.declare(decl)
	}
	for _, decl := range decls {
		if d, ok := decl.(*ast.FuncDecl); ok && d.Body != nil {
			s.funcs = append(s.funcs, s.summarize(path, d))
		}
	}
	s.propagate()

	var keys []string
	for _, f := range s.funcs {
		if f.exported && f.writesGlobal {
			keys = append(keys, f.key)
		}
	}
	return keys
}

// parsePackage returns the declarations of a standard package as it is built here.
func parsePackage(t *testing.T, dir string) (decls []ast.Decl) {
	pkg, err := build.ImportDir(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		decls = append(decls, file.Decls...)
	}
	return decls
}

func (s *scan) declare(decl ast.Decl) {
	s.topLevel[decl] = true
	d, ok := decl.(*ast.GenDecl)
	if !ok || d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		s.topLevel[spec] = true
		for _, id := range spec.(*ast.ValueSpec).Names {
			s.globals[id.Name] = id.Name != "_"
		}
	}
}

// isTopLevel reports whether id refers to nothing local. The parser resolves names within a file.
func (s *scan) isTopLevel(id *ast.Ident) bool { return id.Obj == nil || s.topLevel[id.Obj.Decl] }

// summarize returns what a function does by itself.
func (s *scan) summarize(path string, d *ast.FuncDecl) *function {
	f := &function{name: d.Name.Name, key: path + "." + d.Name.Name, exported: d.Name.IsExported()}
	var recv *ast.Field
	if d.Recv != nil {
		recv = d.Recv.List[0]
		typ := root(recv.Type)
		star := ""
		if _, ok := recv.Type.(*ast.StarExpr); ok {
			star = "*"
		}
		f.isMethod = true
		f.key = "(" + star + path + "." + typ.Name + ")." + f.name
		f.exported = f.exported && typ.IsExported()
	}
	targetOf := func(x ast.Expr) target {
		switch id := root(x); {
		case id == nil:
			return other
		case s.globals[id.Name] && s.isTopLevel(id):
			return global
		case id.Obj != nil && recv != nil && id.Obj.Decl == any(recv):
			return receiver
		}
		return other
	}
	write := func(x ast.Expr) {
		_, isWhole := x.(*ast.Ident) // Assigning to the receiver itself changes only a copy.
		f.writesGlobal = f.writesGlobal || targetOf(x) == global
		f.writesReceiver = f.writesReceiver || targetOf(x) == receiver && !isWhole
	}

	ast.Inspect(d.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, x := range n.Lhs {
				write(x)
			}
		case *ast.IncDecStmt:
			write(n.X)
		case *ast.CallExpr:
			switch fun := n.Fun.(type) {
			case *ast.Ident:
				if slices.Contains([]string{"delete", "clear", "copy"}, fun.Name) && len(n.Args) > 0 {
					write(n.Args[0])
				} else if s.isTopLevel(fun) {
					f.calls = append(f.calls, call{name: fun.Name})
				}
			case *ast.SelectorExpr:
				name := fun.Sel.Name
				pkg, _ := fun.X.(*ast.Ident)
				switch {
				case name == "Do" && isOnce(fun.X):
					return false // What happens once gives the same result whoever comes first.
				case mutators.MatchString(name) && pkg != nil && pkg.Name == "atomic" && len(n.Args) > 0:
					write(n.Args[0])
				case mutators.MatchString(name):
					write(fun)
				case targetOf(fun.X) != other:
					f.calls = append(f.calls, call{name, targetOf(fun.X)})
				}
			}
		}
		return true
	})
	return f
}

// isOnce reports whether x is named as a sync.Once is.
func isOnce(x ast.Expr) bool {
	if sel, ok := x.(*ast.SelectorExpr); ok {
		x = sel.Sel
	}
	id, ok := x.(*ast.Ident)
	return ok && strings.Contains(strings.ToLower(id.Name), "once")
}

// root returns the x of an expression such as &(*x).f[i], or nil.
func root(x ast.Expr) *ast.Ident {
	switch x := x.(type) {
	case *ast.Ident:
		return x
	case *ast.SelectorExpr:
		return root(x.X)
	case *ast.IndexExpr:
		return root(x.X)
	case *ast.IndexListExpr:
		return root(x.X)
	case *ast.SliceExpr:
		return root(x.X)
	case *ast.StarExpr:
		return root(x.X)
	case *ast.UnaryExpr:
		return root(x.X)
	case *ast.ParenExpr:
		return root(x.X)
	}
	return nil
}

// propagate adds to each function what its callees do.
func (s *scan) propagate() {
	byName := make(map[string][]*function)
	for _, f := range s.funcs {
		byName[f.name] = append(byName[f.name], f)
	}
	for changed := true; changed; {
		changed = false
		for _, f := range s.funcs {
			for _, c := range f.calls {
				for _, callee := range byName[c.name] {
					if callee.isMethod == (c.on != other) {
						changed = f.inherit(callee, c.on) || changed
					}
				}
			}
		}
	}
}

// inherit adds to f the writes of a callee, and reports whether any is new.
func (f *function) inherit(callee *function, on target) bool {
	writesGlobal := f.writesGlobal || callee.writesGlobal || callee.writesReceiver && on == global
	writesReceiver := f.writesReceiver || callee.writesReceiver && on == receiver
	changed := writesGlobal != f.writesGlobal || writesReceiver != f.writesReceiver
	f.writesGlobal, f.writesReceiver = writesGlobal, writesReceiver
	return changed
}

package gotest

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/doc"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/gotest/cover"
	"github.com/graftgo/graft/internal/tools/gotest/testmain"
)

// Imports returns the host packages for tests, given those for programs. It adds
// those that a generated main package and instrumented code call, and has testing.Testing report
// true, which under "go test" is the linker's doing.
func Imports(packages []*host.Package) []*host.Package {
	packages = slices.Clone(packages)
	for i, p := range packages {
		if p.Path != "testing" {
			continue
		}
		changed := *p
		changed.Symbols = func() []host.Symbol {
			symbols := slices.Clone(p.Symbols())
			for i := range symbols {
				if symbols[i].Name == "Testing" {
					symbols[i].Value = func() bool { return true }
				}
			}
			return symbols
		}
		packages[i] = &changed
	}
	suite := reflect.TypeFor[testmain.Suite]()
	return append(packages, cover.HostPackage(), host.New(suite.PkgPath(), map[string]any{"Suite": suite, "Run": testmain.Run}))
}

// A kind is a kind of function that "go test" finds by its name.
type kind struct {
	prefix  string // of the name
	param   string // the type of the parameter, in package testing
	field   string // of testmain.Suite
	element string // the type of that field's elements, in package testing
}

var kinds = [...]kind{
	{"Test", "T", "Tests", "InternalTest"},
	{"Benchmark", "B", "Benchmarks", "InternalBenchmark"},
	{"Fuzz", "F", "Fuzz", "InternalFuzzTarget"},
	{"Example", "", "Examples", "InternalExample"},
}

// A generator gathers the elements of a testmain.Suite, as source.
type generator struct {
	*load.Tests
	elements map[string][]string // by prefix
	main     string              // TestMain with its package, if there is one
	used     map[string]bool     // the packages referred to, by local name
	errs     load.ErrorList
}

// generate returns the source of the main package that runs the tests. In outline:
//
//	import internal "example.com/p"
//	import external "example.com/p_test"
//
//	var suite = testmain.Suite{
//		Tests: []testing.InternalTest{{"TestA", internal.TestA}, {"TestB", external.TestB}},
//	}
//
//	func main() { testmain.Run(&suite) }
func generate(tests *load.Tests) ([]byte, error) {
	g := &generator{Tests: tests, elements: make(map[string][]string), used: make(map[string]bool)}
	for _, file := range tests.Internal {
		g.scan("internal", file)
	}
	for _, file := range tests.External {
		g.scan("external", file)
	}
	if g.errs != nil {
		return nil, g.errs.Sorted()
	}

	return g.source(), nil
}

// source writes out what g has gathered.
func (g *generator) source() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "package main\n\nimport \"testing\"\nimport %q\n", reflect.TypeFor[testmain.Suite]().PkgPath())
	if g.used["internal"] {
		fmt.Fprintf(&b, "import internal %q\n", g.ImportPath)
	}
	if g.used["external"] {
		fmt.Fprintf(&b, "import external %q\n", g.ImportPath+"_test")
	}
	fmt.Fprintf(&b, "\nvar suite = testmain.Suite{\n\tImportPath: %q,\n\tModulePath: %q,\n", g.ImportPath, g.Module.Path)
	for _, k := range kinds {
		fmt.Fprintf(&b, "\t%s: []testing.%s{\n", k.field, k.element)
		for _, element := range g.elements[k.prefix] {
			fmt.Fprintf(&b, "\t\t{%s},\n", element)
		}
		b.WriteString("\t},\n")
	}
	fmt.Fprintf(&b, "\tMain: %s,\n}\n\nfunc main() { testmain.Run(&suite) }\n", cmp.Or(g.main, "nil"))
	return b.Bytes()
}

// scan finds the tests in a file of the package that main imports as pkg.
func (g *generator) scan(pkg string, file *ast.File) {
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Recv != nil {
			continue
		}
		name := fn.Name.Name
		// A TestMain that takes a *testing.T is an ordinary test.
		if name == "TestMain" && !takes(fn, "T") {
			if g.main != "" {
				g.errs = append(g.errs, g.Errorf(fn.Pos(), "multiple definitions of TestMain"))
			}
			g.checkSignature(fn, "M")
			g.main = g.qualify(pkg, name)
			continue
		}
		for _, k := range kinds {
			if k.param != "" && startsWithWord(name, k.prefix) {
				g.checkSignature(fn, k.param)
				g.elements[k.prefix] = append(g.elements[k.prefix], fmt.Sprintf("%q, %s", name, g.qualify(pkg, name)))
			}
		}
	}
	g.scanExamples(pkg, file)
}

func (g *generator) scanExamples(pkg string, file *ast.File) {
	examples := doc.Examples(file)
	slices.SortFunc(examples, func(a, b *doc.Example) int { return a.Order - b.Order })
	for _, e := range examples {
		// An example that promises no output is only compiled.
		if e.Output == "" && !e.EmptyOutput {
			continue
		}
		name := "Example" + e.Name
		element := fmt.Sprintf("%q, %s, %q, %t", name, g.qualify(pkg, name), e.Output, e.Unordered)
		g.elements["Example"] = append(g.elements["Example"], element)
	}
}

// qualify returns how main refers to a function of pkg, and notes that it must import pkg.
func (g *generator) qualify(pkg, name string) string {
	g.used[pkg] = true
	return pkg + "." + name
}

// startsWithWord is true of Test, TestIt and Test_it, but not of Testify.
func startsWithWord(name, word string) bool {
	rest, ok := strings.CutPrefix(name, word)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next)
}

// takes reports whether fn is a func(*testing.X), however testing was imported.
func takes(fn *ast.FuncDecl, x string) bool {
	if t := fn.Type; t.TypeParams != nil || t.Params.NumFields() != 1 || t.Results.NumFields() != 0 {
		return false
	}
	pointer, ok := fn.Type.Params.List[0].Type.(*ast.StarExpr)
	if !ok {
		return false
	}
	name, _ := pointer.X.(*ast.Ident)
	if selector, ok := pointer.X.(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	return name != nil && name.Name == x
}

func (g *generator) checkSignature(fn *ast.FuncDecl, x string) {
	if !takes(fn, x) {
		g.errs = append(g.errs, g.Errorf(fn.Pos(), "wrong signature for %s, must be: func %[1]s(%s *testing.%s)", fn.Name, strings.ToLower(x), x))
	}
}

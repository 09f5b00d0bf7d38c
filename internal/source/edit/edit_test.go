package edit

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

// declare returns the checked declarations of a package main.
func declare(t *testing.T, source string) []*Decl {
	text := []byte("package main\n" + source)
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "a.go", text, 0)
	if err != nil {
		t.Fatal(err)
	}
	info := &types.Info{
		Types: make(map[ast.Expr]types.TypeAndValue),
		Defs:  make(map[*ast.Ident]types.Object),
		Uses:  make(map[*ast.Ident]types.Object),
	}
	if _, err := new(types.Config).Check("main", fset, []*ast.File{file}, info); err != nil {
		t.Fatal(err)
	}
	decls, _ := Split(file, fset.File(file.Pos()), text)
	for _, d := range decls {
		d.Info = info
		for _, name := range Names(d.Node) {
			d.Objects = append(d.Objects, info.Defs[name])
		}
	}
	return decls
}

func TestMatch(t *testing.T) {
	// Each @N is a literal that prints N. Want has the new number of each old literal.
	for _, test := range []struct{ before, after, want string }{
		{`on("a", @1); on("b", @2)`, `on("a", @2); on("b", @1)`, "2 1"},
		{`on("a", @1); on("b", @2)`, `on("b", @3); on("new", @4); on("a", @5)`, "5 3"},
		{`on("a", @1); on("b", @2)`, `on("c", @2); on("d", @3)`, "- 2"},
		{`on("a", @1)`, `on("b", @2)`, "2"},
		{`on("a", @1); on("b", @2)`, `on("b", @3)`, "- 3"},
		{`go @1(); go @2()`, `go @3(); go @1(); go @2()`, "1 2"},
		{`go @1(); go @2()`, `go @3(); go @4(); go @5()`, "- -"},
		{`f, g := @1, @2; f(); g()`, `h := @3; f, g := @4, @5; f(); g(); h()`, "4 5"},
	} {
		parse := func(body string) *Decl {
			for n := range 10 {
				body = strings.ReplaceAll(body, fmt.Sprint("@", n), fmt.Sprintf("func() { print(%d) }", n))
			}
			return declare(t, "func main() {"+body+"}\nfunc on(string, func()) {}")[0]
		}
		var got []string
		for _, pair := range Match(parse(test.before), parse(test.after))[1:] {
			number := "-"
			if lit, ok := pair.New.(*ast.FuncLit); ok {
				number = types.ExprString(lit.Body.List[0].(*ast.ExprStmt).X.(*ast.CallExpr).Args[0])
			}
			got = append(got, number)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s -> %s: got %v, want %s", test.before, test.after, got, test.want)
		}
	}
}

func TestNeverReturns(t *testing.T) {
	const often = "f(); f()"
	const others = "\nvar c chan bool\ntype T struct{}\nfunc (T) Go(func()) {}"
	for _, test := range []struct {
		body, main string
		want       bool
	}{
		{"for {}", often, true},
		{"select {}", often, true},
		{"for { select { case <-c: break } }", often, true},
		{"for { inner: for { break inner } }", often, true},
		{"outer: for { select { case <-c: break outer } }", often, false},
		{"for { if <-c { return } }", often, false},
		{"for range c {}", "for { go f() }", false},
		{"for range c {}", "go f()", true},
		{"<-c", "go f()", false},
		{"<-c", "func() { f() }()", true},
		{"<-c", "g := f; g()", false},
		{"for range c {}", "for range 3 { go f() }", true},
		{"for range c {}", "for i := 0; i < 3; i++ { print(); go func() { f() }() }", true},
		{"for range c {}", "for range 3 { f() }", false},
		{"for range c {}", "for range c { go f() }", false},
		{"for range c {}", "for range 3 { _ = <-c; go f() }", false},
		{"for range c {}", "T{}.Go(f)", true},
		{"for range c {}", "T{}.Go(func() { f() })", true},
		{"for range c {}", "for { T{}.Go(f) }", false},
		// These are on the goroutine of main if they say so.
		{"for range c {}", "g := f; g()", false},
		{"for range c {}", "g := f; g() /* main */", true},
		{"for range c {}", "g := func() { f() }; g() /* main */", true},
		{"for range c {}", "g := func() { go f() }; g()", false},
		{"for range c {}", "g := f; g(); f() /* main */", false},
		{"<-c", "g := f; g() /* main */", false},
	} {
		decls := declare(t, "func f() {"+test.body+"}\nfunc main() {"+test.main+"}"+others)
		underMain := strings.Contains(test.main, "/* main */")
		if got := Program(slices.Values(decls)).NeverReturns(decls[0], decls[0].Node, underMain); got != test.want {
			t.Errorf("%s, called by %s: got %v", test.body, test.main, got)
		}
	}
}

func TestNeverReturnsThroughAnInterface(t *testing.T) {
	for main, want := range map[string]bool{"i.m()": true, "": true, "for { i.m() }": false, "i.m(); T{}.m()": false} {
		decls := declare(t, "func (T) m() { for range c {} }\ntype T struct{}\nvar c chan bool\nvar i interface{ m() }\nfunc main() {"+main+"}")
		if got := Program(slices.Values(decls)).NeverReturns(decls[0], decls[0].Node, true); got != want {
			t.Errorf("called by %q: got %v", main, got)
		}
	}
}

func TestIsOnlyCalled(t *testing.T) {
	const others = `
var kept func()
func calls(f func()) { if f != nil { passes(f) } }
func passes(f func()) { defer f(); calls(f) }
func keeps(f func()) { kept = f }
func wraps(f func()) { kept = func() { f() } }`
	for body, want := range map[string]bool{
		"go @()":                        true,
		"calls(@)":                      true,
		"var f func(); f = @; calls(f)": true,
		"keeps(@)":                      false,
		"wraps(@)":                      false,
		"f := @; kept = f":              false,
		"kept = @":                      false,
	} {
		decls := declare(t, "func main() {"+strings.ReplaceAll(body, "@", "func() {}")+"}"+others)
		if got := Program(slices.Values(decls)).IsOnlyCalled(decls[0], Literals(decls[0].Node)[0]); got != want {
			t.Errorf("%s: got %v", body, got)
		}
	}
}

package outline_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/source/outline"
)

// outlineOf returns the outline of a package of one file, given all but its package clause.
func outlineOf(t *testing.T, name, decls string) *outline.Outline {
	t.Helper()
	text := []byte("package " + name + "\n" + decls)
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name+".go", text, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	files := []outline.SourceFile{{Syntax: file, Lines: fset.File(file.FileStart), Text: text}}
	return outline.New(outline.Source{Path: name, Name: name, Files: files, NameOf: path.Base})
}

// link returns the packages low, lib and main of a program. Any other is the host's.
func link(t *testing.T, lowDecls, libDecls, mainDecls string) (low, lib, main *outline.Package) {
	t.Helper()
	linked := make(map[string]*outline.Package)
	add := func(name, decls string) *outline.Package {
		imported := func(path string) *outline.Package { return linked[path] }
		hostSum := func(path, name string) object.Key { return object.KeyOf([]byte(path + name)) }
		linked[name] = outline.Link(outlineOf(t, name, decls), imported, hostSum)
		return linked[name]
	}
	return add("low", lowDecls), add("lib", libDecls), add("main", `import "lib"; `+mainDecls)
}

var lineDirective = regexp.MustCompile(`(?m)^//line .*`)

// Each importer mentions lib.X, and so sees the given skeleton.
func TestSkeleton(t *testing.T) {
	for _, c := range []struct{ name, lib, want string }{
		{"a body is cut", `import "os"; func X() { os.Exit(f()) }; func f() int; func Y() {}`, "func X() {for{}}"},
		{"generic code stays", `import "os"; func X[T any]() { os.Exit(f()) }; func f() int { return 1 }`,
			`import os "os" func X[T any]() { os.Exit(f()) } func f() int {for{}}`},
		{"a type has its methods", "type X int; type a = X; func (*a) m() { f() }; func (X) _() {}; func f() {}",
			"type X int type a = X func (*a) m() {for{}}"},
		{"a variable with a type", "var X int = f(); func f() int", "var X int"},
		{"a variable without", "var X = f(t{1}, func() { g() }); type t []int; func f(t, func()) int; func g() {}",
			"var X = f(t{}, func() {for{}}) type t []int func f(t, func()) int"},
		{"elements are counted", "var X = [...]int{a, a}; const a = 1", "var X = [2]int{}"},
		{"keys are kept", "var X = [...]int{a: 1}; const a = 1", "var X = [...]int{a: 1} const a = 1"},
		{"constants in order", "const (a = iota; X); const (b = 1; c = 2)", "const (a = iota; X)"},
		{"constants by themselves", "const (a = 1; b = 2; X = a)", "const a = 1 const X = a"},
		{"a dot import", `import (. "low"; "os"); type X Number; var _ os.File`, `import . "low" type X Number`},
		{"pragmas", "//go:nosplit\n//go:noinline\nfunc X() {}", "//go:noinline func X() {for{}}"},
		{"local types keep their numbers", "func f() { type a int; type b = int }; func X[T any]() { type c int }",
			"func _() { type t0 struct{} } func X[T any]() { type c int }"},
	} {
		_, lib, main := link(t, "type Number int", c.lib, "var _ = lib.X")
		main.Select(func(string, string) {})
		files, _ := lib.Skeleton()
		if _, err := parser.ParseFile(token.NewFileSet(), "", files[0], 0); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		words := strings.Fields(lineDirective.ReplaceAllString(string(files[0]), ""))
		if got := strings.Join(words[2:], " "); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestSelectNamesWhatIsNeededOfTheHost(t *testing.T) {
	_, lib, main := link(t, "", `import ("io"; "os"); func X(io.Reader) { os.Exit(1) }; func hidden() {}`,
		`import "fmt"; var _, _, _ = lib.X, lib.hidden, fmt.Sprint`)
	var names []string
	main.Select(func(path, name string) { names = append(names, path+"."+name) })
	slices.Sort(names)
	if want := []string{"fmt.Sprint", "io.Reader"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
	if got := slices.Collect(lib.UnshownNames()); !slices.Equal(got, []string{"hidden"}) {
		t.Errorf("the names that are not shown are %v", got)
	}
}

func TestFingerprint(t *testing.T) {
	const source = `type Number int8; type Other int
		---
		import ("io"; "low")
		func plain() { println(1) }
		const size = 2
		type T struct { n low.Number; r io.Reader; a [size]int }
		func F(T) { println(3) }
		var V = []int{4}
		func Unused(int) {}
		func G[E any]() { type local int; println(5) }
		// end`
	fingerprint := func(source string) object.Key {
		low, lib, _ := strings.Cut(source, "---")
		_, _, main := link(t, low, lib, "var _, _, _ = lib.F, lib.V, lib.G[int]")
		return main.Fingerprint()
	}
	for _, c := range []struct {
		old, new string
		changes  bool
	}{
		{"println(3)", "plain()", false},
		{"{4}", "{4, 4}", false},
		{"Unused(int)", "Unused()", false},
		{"Other int", "Other bool", false},
		{"n low.Number", "n   low.Number /* comment */", false},
		{"// end", "func init() {}", false},

		{"size = 2", "size = 3", true},
		{"int8", "int16", true},
		{"io.Reader", "io.Writer", true},
		{`"io"`, `io "bufio"`, true},
		{"[]int{4}", "[]uint{4}", true},
		{"// end", "func (*T) m() {}", true},
		{"// end", "type int = string", true},
		{"func F", "//go:uintptrescapes\nfunc F", true},
		{"func F", "func f", true},
		{"println(5)", "println(6)", true},
		{"func G", "\nfunc G", true},
		{"println(1)", "type earlier int", true},
	} {
		changes := fingerprint(strings.Replace(source, c.old, c.new, 1)) != fingerprint(source)
		if changes != c.changes {
			t.Errorf("%q to %q: changes is %t", c.old, c.new, changes)
		}
	}
}

func TestDemand(t *testing.T) {
	const lowDecls = `func Called() {}; func AtInit() {}; func ByMethod() {}; func Spare() {}; type Dead int`
	const libDecls = `import "low"
		func F() shown { helper(); return 0 }
		func helper() { var _ private; low.Called() }
		type shown int
		func (shown) m() { low.ByMethod() }
		type private int
		type dead low.Dead
		func G[T any]() { inGeneric() }
		func inGeneric() {}
		func Spare() { low.Spare() }
		func init() { low.AtInit() }`
	check := func(names func(func(string) bool), want string) {
		t.Helper()
		if got := strings.Join(slices.Collect(names), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	low, lib, main := link(t, lowDecls, libDecls, "func main() { lib.F(); lib.G[int]() }")
	main.NeedAll()
	lib.NeedInitialisers()
	check(lib.PublicNames(), "F G inGeneric shown")
	check(lib.DeadTypes(), "dead")
	check(low.PublicNames(), "AtInit ByMethod Called")
	check(low.DeadTypes(), "Dead")

	// Another program takes over that demand, with all that follows from it.
	earlier := lib.Demand
	low, lib, main = link(t, lowDecls, libDecls, "func main() { lib.Spare() }")
	lib.NeedDemand(earlier)
	if !lib.Demand.Equal(earlier) {
		t.Error("the demand is not the earlier one")
	}
	main.NeedAll()
	check(lib.PublicNames(), "F G Spare inGeneric shown")
	check(low.PublicNames(), "AtInit ByMethod Called Spare")
}

func TestIsGeneric(t *testing.T) {
	for decl, want := range map[string]bool{
		"func f()": false, "func (*(T)) m()": false,
		"func f[T any]()": true, "func (T[E]) m()": true, "func (*(T[K, V])) m()": true,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; "+decl, 0)
		if err != nil || outline.IsGeneric(file.Decls[0].(*ast.FuncDecl)) != want {
			t.Errorf("%s: want %t; %v", decl, want, err)
		}
	}
}

// An outline is made before anything is checked, so it must cope with all that parses.
func TestSourceWithMistakes(t *testing.T) {
	for _, decls := range []string{
		"type A = B; type B = A; func (A) M() {}",
		"func () M() {}; func (a, b T) M() {}; func (missing) M() {}; func ([]int) M() {}; func (a.B) M() {}",
		"var V int; func (V) M() {}; func V() {}",
		"var A, B = [...][...]int{{1}}; const C; type T [...]int; func init()",
		"//go:linkname\n//go:noinline\nvar X = A; var A = X",
	} {
		_, lib, main := link(t, "", decls, "var _ = []any{lib.A, lib.T, lib.V, lib.X, lib.Missing}")
		main.Fingerprint()
		main.NeedAll()
		main.Select(func(string, string) {})
		if files, _ := lib.Skeleton(); len(files) > 1 {
			t.Errorf("%s: one file has become %d", decls, len(files))
		}
	}
}

func TestTransfer(t *testing.T) {
	want := outlineOf(t, "lib", `import ("io"; _ "unsafe")
		//go:linkname f other.f
		func f() { type a io.Reader }
		var V = G[int]
		func G[T any](io.Writer) { type b int; f() }`)
	want.HasAssembly = true
	want.Files[0].GoVersion = "go1.21"
	got, ok := wire.Decode(wire.Encode(want, outline.Transfer), outline.Transfer)
	if !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// Package randprog writes random Go programs, runs them under Graft and gc, and shrinks those that differ.
//
// A program is a set of types with their methods, and hundreds of independent tests, so that one build by gc
// serves many. Each test folds what it computes into a checksum, which main prints beside the test's name:
//
//	test0 3f1c9a0b5e77d204
//	test1 90be41d2c6a8f35e
//
// Four rules make that output the same under every correct compiler for a 64-bit target.
//
// Expressions are pure and total. They write nothing that the caller can see and never panic, so the order
// of evaluation within a statement cannot matter. A call with effects is a statement of its own. So is an
// operation that may panic, and it stands only where a caller will recover. The statements of order.go are
// the exception: they depend on the order that gc picks, which Graft promises to follow.
//
// Values are full. No pointer, map, function or interface is nil, and no slice is empty, which is what lets
// an expression follow any path without a check. Statements that want nil or empty values keep them private.
//
// Capacities are known. How far append grows a slice is the implementation's choice and would show as
// aliasing, so a slice that may have grown is clipped before other code sees it.
//
// Work is bounded. Each function knows roughly how many statements a call of it executes, and a loop or a
// call is written only if the function can afford it. A function that may be called through a value is a
// leaf: it makes no such calls itself, so there are no cycles. Types refer only to earlier types, but for
// the links of linked.go, which a checksum follows to a fixed depth.
//
// A statement that one of these rules depends on ends in a "keep" comment, which [Shrink] respects.
//
// A program is always one valid file, which is the form that is kept and shrunk. Comments in it may assign
// its declarations to packages, and then it is split before it runs: see module.go.
package randprog

import (
	_ "embed"
	"fmt"
	"go/format"
	"math/rand/v2"
	pathpkg "path"
	"slices"
	"strings"
)

// prelude is the fixed part of every program. It is a file of its own so that it can be read as Go.
//
//go:embed testdata/prelude.go
var prelude string

// standardImports are the packages that a program may import.
var standardImports = []string{"fmt", "math", "math/bits", "reflect", "runtime", "unsafe"}

// keep ends a statement that must stay for as long as the code around it does.
const keep = " // keep\n"

// A Feature is something that only some programs have. A compiler may treat a whole program differently for
// one import of unsafe, and a fault that shows in many tests would hide the others.
type Feature string

const (
	Order    Feature = "order"    // calls that change the operands beside them
	Unsafe   Feature = "unsafe"   // the valid patterns of package unsafe
	Packages Feature = "packages" // several packages
)

// Features lists every feature.
var Features = []Feature{Order, Unsafe, Packages}

// Generate returns a program with the given number of tests. The seed chooses its features, from those that
// are not left out. The same arguments give the same program.
func Generate(seed uint64, tests int, without ...Feature) []byte {
	g := &generator{rand: rand.New(rand.NewPCG(seed, 0)), has: map[Feature]bool{}}
	for _, feature := range Features {
		g.has[feature] = g.chance(60) && !slices.Contains(without, feature)
	}

	g.enterPackage("support")
	_, fixed, _ := strings.Cut(prelude, "\n)\n") // what follows its imports
	g.decls.WriteString(fixed + "\n")
	g.enterPackage("model")
	g.declareTypes()
	var runs strings.Builder
	for first := 0; first < tests; first += groupSize {
		runs.WriteString(g.declareGroup(first, min(groupSize, tests-first)))
	}
	g.declare("func main() {\n%s}", &runs)

	var imports strings.Builder
	for _, path := range standardImports {
		if strings.Contains(g.decls.String(), pathpkg.Base(path)+".") {
			fmt.Fprintf(&imports, "%q\n", path)
		}
	}
	source := fmt.Appendf(nil, "// Random program %d.\npackage main\n\nimport (\n%s)\n\n%s", seed, &imports, &g.decls)
	p := parse(source)
	if p == nil {
		_, err := format.Source(source)
		panic(fmt.Sprintf("randprog: seed %d: %v", seed, err))
	}
	formatted, err := g.naturalise(p)
	if err != nil {
		panic(fmt.Sprintf("randprog: seed %d: %v", seed, err))
	}
	return formatted
}

// A generator holds the state of one program in the making. Its methods return source text, and leave the
// layout to gofmt.
type generator struct {
	rand  *rand.Rand
	has   map[Feature]bool
	names int             // names made so far; every name in a program is distinct, so nothing is shadowed
	decls strings.Builder // finished top-level declarations

	types      []*typ // every type, each after those it refers to
	bytes      *typ   // []uint8
	typeParams []*typ // those of the generic function being written, and pointers to them
	instances  []*typ // the type arguments that generic types have had
	scope      scope  // what the code being written can see
	fn         *frame // the function being written
}

// name returns a new identifier.
func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// declare adds a top-level declaration.
func (g *generator) declare(format string, args ...any) {
	fmt.Fprintf(&g.decls, format+"\n\n", args...)
}

// enterPackage assigns the declarations that follow to a package, if the program has several.
func (g *generator) enterPackage(name string) {
	if g.has[Packages] {
		g.declare("%s%s", packageMark, name)
	}
}

// between returns a number from lo to hi inclusive.
func (g *generator) between(lo, hi int) int { return lo + g.rand.IntN(hi-lo+1) }

// chance reports true that many times in a hundred.
func (g *generator) chance(percent int) bool { return g.rand.IntN(100) < percent }

// oneOf returns one of the texts.
func (g *generator) oneOf(texts ...string) string { return pick(g, texts) }

// pick returns a random element, or the zero value if there is none.
func pick[T any](g *generator, from []T) (choice T) {
	if len(from) > 0 {
		choice = from[g.rand.IntN(len(from))]
	}
	return choice
}

// pickWhere returns a random element that satisfies ok, or the zero value if there is none.
func pickWhere[T any](g *generator, from []T, ok func(T) bool) T {
	return pick(g, slices.DeleteFunc(slices.Clone(from), func(x T) bool { return !ok(x) }))
}

// A form is one way to write a construct. It returns "" if it cannot be written here.
type form struct {
	weight int
	write  func() string
}

// choose tries forms at random, in proportion to their weights, until one succeeds. At least one must.
func (g *generator) choose(forms ...form) string {
	total := 0
	for _, f := range forms {
		total += f.weight
	}
	for {
		n, i := g.rand.IntN(total), 0
		for ; n >= forms[i].weight; i++ {
			n -= forms[i].weight
		}
		if text := forms[i].write(); text != "" {
			return text
		}
	}
}

// list joins n generated items with commas.
func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

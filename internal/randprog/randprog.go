// Package randprog writes random Go programs whose output the language fixes, to compare Graft with gc.
//
// A program is a set of types with their methods, and many independent tests. Each test folds what it
// computes into a checksum, which main prints beside the test's name. Four rules make that output the same
// under every correct compiler for a 64-bit target.
//
// Expressions are pure and total. They write nothing that the caller can see and never panic, so the order
// of evaluation within a statement cannot matter. A call with effects is a statement of its own. So is an
// operation that may panic, and it stands only where a caller will recover.
//
// Values are full. No pointer, map, function or interface is nil, and no slice is empty, which is what lets
// an expression follow any path without a check. Statements that want nil or empty values keep them private.
//
// Capacities are known. How far append grows a slice is the implementation's choice and would show as
// aliasing, so a slice that may have grown is clipped before other code sees it.
//
// Work is bounded. Each function knows roughly how many statements a call of it executes, and a loop or a
// call is written only if the function can afford it. A function that may be called through a value is a
// leaf: it makes no such calls itself, so there are no cycles. Types refer only to earlier types, so data has
// no cycles either.
//
// A statement that one of these rules depends on ends in a "keep" comment, which [Shrink] respects.
package randprog

import (
	_ "embed"
	"fmt"
	"go/format"
	"math/rand/v2"
	"slices"
	"strings"
)

// prelude is the fixed part of every program. It is a file of its own so that it can be read as Go.
//
//go:embed testdata/prelude.go
var prelude string

// keep ends a statement that must stay for as long as the code around it does.
const keep = " // keep\n"

// Generate returns a program with the given number of tests. The same arguments give the same program.
func Generate(seed uint64, tests int) []byte {
	g := &generator{rand: rand.New(rand.NewPCG(seed, 0))}
	g.declareTypes()
	var main strings.Builder
	for i := range tests {
		name := fmt.Sprint("test", i)
		g.declareTest(name)
		fmt.Fprintf(&main, "run(%q, %s)\n", name, name)
	}
	_, fixed, _ := strings.Cut(prelude, "package main")
	source := fmt.Appendf(nil, "// Random program %d.\npackage main%s\n%s\nfunc main() {\n%s}\n", seed, fixed, &g.decls, &main)
	formatted, err := format.Source(source)
	if err != nil {
		panic(fmt.Sprintf("randprog: seed %d: %v", seed, err))
	}
	return formatted
}

// A generator holds the state of one program in the making. Its methods return source text, and leave the
// layout to gofmt.
type generator struct {
	rand  *rand.Rand
	names int             // names made so far; every name in a program is distinct, so nothing is shadowed
	decls strings.Builder // finished top-level declarations

	types []*typ // every type, each after those it refers to
	scope scope  // what the code being written can see
	fn    *frame // the function being written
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

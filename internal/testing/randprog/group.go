package randprog

import (
	"fmt"
	"slices"
	"strings"
)

// groupSize is how many tests share their globals and helpers.
const groupSize = 15

// declareGroup declares n tests, numbered from first, with the globals and helpers that they share. It
// returns the statements that run them.
func (g *generator) declareGroup(first, n int) string {
	defer func() { g.scope = scope{} }()
	g.enterPackage("library")
	finish := g.declareGlobals()
	for range g.between(2, 3) {
		g.declareHelper()
	}
	g.enterPackage("main")
	for range 2 {
		g.declareHelper()
	}
	var runs strings.Builder
	for i := range n {
		name := fmt.Sprint("test", first+i)
		g.declareTest(name)
		fmt.Fprintf(&runs, "run(%q, %[1]s, %s)\n", name, finish)
	}
	return runs.String()
}

// declareGlobals declares some variables, and returns the name of a function that observes them and gives
// them their first values again. It runs after each test, so no test depends on another.
func (g *generator) declareGlobals() (finish string) {
	var globals []*variable
	var body strings.Builder
	for range g.between(2, 4) {
		v := &variable{name: g.name("g"), typ: g.anyType()}
		// No other global is in scope yet, so the order of initialisation cannot show.
		leave := g.enter(&frame{pure: true, limit: leafLimit})
		value := g.expr(v.typ, 1)
		leave()
		g.declare("var %s %s = %s", v, v.typ, value)
		fmt.Fprintf(&body, "note(%s)\n%s = %s\n", v.typ.sum(v.name), v, value)
		globals = append(globals, v)
	}
	g.show(globals...)
	finish = g.name("finish")
	g.declare("func %s() {\n%s}", finish, &body)
	return finish
}

// functionSize returns how many statements to write in a function that usually has from lo to hi. A compiler
// changes its methods as functions grow: what it inlines and into what, how much it remembers, which passes
// run when. So sizes have a long tail, which reaches past the last of those thresholds.
func (g *generator) functionSize(lo, hi int) int {
	size := g.between(lo, hi)
	for size < 150 && g.chance(9) {
		size = 3*size + 2
	}
	return size
}

func (g *generator) declareTest(name string) {
	f := &frame{room: g.functionSize(3, 5), limit: testLimit}
	g.declare("func %s%s", name, g.funcText(f, shape{first: func() string {
		var text string
		for range 2 {
			text += g.declaration()
		}
		helper := pickWhere(g, g.scope.funcs, g.callable)
		if helper != nil {
			text += g.bindResults(g.call(helper, 1))
		}
		return text
	}}))
}

// declareHelper declares a function for the tests, and later helpers, to call.
func (g *generator) declareHelper() {
	fn := &function{name: g.name("fn"), sig: g.signature()}
	f := &frame{room: g.functionSize(0, 4), limit: helperLimit}
	var s shape
	var typeParams string
	switch g.rand.IntN(12) {
	case 0, 1:
		f.pure, f.leaf = true, true
		fn.sig.results = []*typ{g.anyType()}
	case 2:
		f.pure, f.leaf, f.generic = true, true, true
		fn.sig = signature{append(g.tuple(1), typeParam, typeParam), []*typ{typeParam}}
		typeParams = "[N integer]"
	case 3:
		f.protected, fn.panics = true, true
		s.first = g.hazard
	case 4:
		s.recovers = true
		f.room += 2
	case 5:
		g.declareRecursive(fn, f)
		return
	case 6, 7:
		g.declareGeneric(fn, f)
		return
	case 8, 9:
		g.declareConstructor(fn, f)
		return
	}
	if !f.generic && g.chance(15) {
		variadic := pickWhere(g, g.types, func(t *typ) bool { return t.kind == sliceKind && !t.defined })
		fn.sig.params, fn.spread = append(fn.sig.params, variadic), true
	}
	s.sig, s.spread = fn.sig, fn.spread
	g.declare("%sfunc %s%s%s", g.noinline(33), fn.name, typeParams, g.funcText(f, s))
	g.offer(fn, f)
}

// offer makes fn, whose body was written in f, one of the functions to call.
func (g *generator) offer(fn *function, f *frame) {
	fn.cost, fn.pure, fn.generic, fn.dynamic = f.cost+1, f.pure, f.generic, !f.leaf
	g.scope.funcs = append(g.scope.funcs, fn)
}

// declareConstructor declares a function that is likely to return a pointer into one of its own variables.
// If escape analysis misses that, later calls write over the variable.
func (g *generator) declareConstructor(fn *function, f *frame) {
	f.pure, f.leaf = true, true
	result := g.typeOfKind(pointerKind)
	fn.sig = signature{g.tuple(g.between(0, 2)), []*typ{result}}
	g.declare("%sfunc %s%s", g.noinline(60), fn.name, g.funcText(f, shape{sig: fn.sig, first: func() string {
		holder := pickWhere(g, g.types, func(t *typ) bool { return t.kind != pointerKind && t.reaches(result.elem) })
		if holder == nil {
			holder = result.elem
		}
		text := g.declareLocal(holder, g.value(holder))
		return text + fmt.Sprintf("if %s {\nreturn %s\n}\n", g.condition(), g.operation(result, 1))
	}}))
	g.offer(fn, f)
}

// declareRecursive declares a function that calls itself while its first parameter counts down.
func (g *generator) declareRecursive(fn *function, f *frame) {
	const levels = 4
	rest := fn.sig.params
	fn.sig.params = append([]*typ{uint8Type}, rest...)
	f.limit /= levels

	// A call through a value is a cycle that the compiler finds late, or never.
	callee, setup := fn.name, ""
	if g.chance(60) {
		slot := g.name("slot")
		callee = "(*" + slot + ")"
		setup = fmt.Sprintf("%s := %s(new(func%s))\n*%[1]s = %[4]s\n", slot, g.oneOf("same", "opaque"), fn.sig, fn.name)
	}
	g.declare("func %s%s", fn.name, g.funcText(f, shape{sig: fn.sig, first: func() string {
		// No code has run that could have changed the counter, or taken its address.
		n := g.scope.vars[slices.IndexFunc(g.scope.vars, func(v *variable) bool { return v.owner == f })]
		n.fixed = true
		return fmt.Sprintf("if %s%%%d > 0 {%s%s}\n", n, levels, keep, g.scoped(func() string {
			// The arguments go first, so that no call stands between the store of the callee and its load.
			var text string
			args := list(len(rest), func(i int) string {
				text += g.declareLocal(rest[i], g.expr(rest[i], 1))
				return g.newest().name
			})
			return text + setup + g.bindResults(fmt.Sprintf("%s(%s-1, %s)", callee, n, args), fn.sig.results)
		}))
	}}))
	g.offer(fn, f)
	fn.cost *= levels
}

package randprog

import (
	"fmt"
	"slices"
	"strings"
)

// How many statements one call of each sort of function may execute, roughly.
const (
	testLimit   = 6000
	helperLimit = 500
	leafLimit   = 60
)

// A frame is a function that is being written.
type frame struct {
	pure      bool // writes only its own variables, so it may be called in an expression
	leaf      bool // may be called through a value, and so makes no such calls
	generic   bool // the type parameter is in scope
	protected bool // it or its caller will recover, so it may panic

	room  int // statements still to write
	depth int // of nested blocks
	nest  int // of enclosing function literals

	limit int // on cost
	cost  int // statements executed so far, at worst
	trips int // times that the statement being written runs, at worst

	results []*typ
	named   bool      // the results have names
	targets []*target // enclosing loops and switches
	meddler *meddler  // of the statement being written, if it has one
}

// affords reports whether the function can do that much work at the present point.
func (f *frame) affords(cost int) bool { return f.cost+f.trips*cost <= f.limit }

func (f *frame) spend(cost int) { f.cost += f.trips * cost }

// A function is something that can be called by name: a declaration, or a variable that is never reassigned.
type function struct {
	name    string
	sig     signature
	cost    int
	pure    bool
	generic bool
	dynamic bool // may call through a value, so a leaf must not call it
	panics  bool
	local   bool // a variable, which may hold a closure
	spread  bool // the last parameter is variadic
}

// enter makes f the current function, until the returned function is called.
func (g *generator) enter(f *frame) (leave func()) {
	outer, scope := g.fn, g.scope
	if outer != nil {
		f.nest, f.generic = outer.nest+1, outer.generic
	}
	f.trips = 1
	g.fn = f
	return func() { g.fn, g.scope = outer, scope }
}

// A shape says what to write in a function besides random statements.
type shape struct {
	sig      signature
	spread   bool          // make the last parameter variadic
	recovers bool          // begin by deferring a recover
	first    func() string // writes the first statements
}

// funcText returns the signature and body of a function with the frame f.
func (g *generator) funcText(f *frame, s shape) string {
	defer g.enter(f)()
	f.results = s.sig.results
	f.named = len(f.results) > 0 && (s.recovers || g.chance(30))
	f.protected = f.protected || s.recovers

	var body strings.Builder
	params := list(len(s.sig.params), func(i int) string {
		t := s.sig.params[i]
		if s.spread && i == len(s.sig.params)-1 {
			return fmt.Sprintf("%s ...%s", g.bind(t), t.elem)
		}
		return fmt.Sprint(g.bind(t), " ", t)
	})
	incoming := g.scope.vars[len(g.scope.vars)-len(s.sig.params):]
	results := typeList(f.results)
	if f.named {
		// A recovered panic returns whatever the results hold, so they must be full from the start.
		results = list(len(f.results), func(i int) string {
			value := g.expr(f.results[i], 0)
			v := g.bind(f.results[i])
			fmt.Fprintf(&body, "%s = %s%s", v, value, keep)
			return fmt.Sprint(v, " ", v.typ)
		})
	}
	if s.recovers {
		body.WriteString(g.deferRecover())
	}
	mark := len(g.scope.vars)
	if s.first != nil {
		body.WriteString(s.first())
	}
	for f.room > 0 {
		body.WriteString(g.statement())
	}
	body.WriteString(g.observe(slices.Concat(incoming, g.scope.vars[mark:])))
	if len(f.results) > 0 {
		body.WriteString(g.returnStatement())
	}
	return fmt.Sprintf("(%s) (%s) {\n%s}", params, results, &body)
}

func (g *generator) returnStatement() string {
	if g.fn.named && g.chance(40) {
		return "return\n"
	}
	return "return " + g.values(g.fn.results) + "\n"
}

func (g *generator) declareMethod(t *typ, m method) {
	recv := &variable{name: "recv", typ: t}
	star := ""
	if m.pointer {
		star, recv.name = "*", "(*recv)"
	}
	g.show(recv)
	defer func() { g.scope = scope{} }()
	f := &frame{leaf: true, room: g.between(0, 3), limit: leafLimit}
	text := g.funcText(f, shape{sig: m.sig, first: func() string { return g.observe([]*variable{recv}) }})
	g.declare("func (recv %s%s) %s%s", star, t, m.name, text)
}

// leafLiteral returns a function literal that may be stored anywhere and called at any time.
func (g *generator) leafLiteral(sig signature) string {
	f := &frame{leaf: true, limit: leafLimit}
	if g.fn.nest < 2 {
		f.room = g.between(0, 2)
	} else {
		// Results that are functions would otherwise nest literals without end.
		defer func(s scope) { g.scope = s }(g.scope)
		g.scope.funcs = nil
	}
	return "func" + g.funcText(f, shape{sig: sig})
}

// inner returns the frame for a literal that runs only while the current function does.
func (g *generator) inner() *frame {
	f := g.fn
	room := g.between(0, min(6, max(f.room, 0)))
	f.room -= room
	return &frame{leaf: f.leaf, protected: f.protected, room: room, limit: (f.limit - f.cost) / f.trips / 4}
}

package randprog

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
)

// callable reports whether the current function may call fn here.
func (g *generator) callable(fn *function) bool {
	f := g.fn
	return f.affords(fn.cost) && (fn.pure || !f.pure) && (!fn.dynamic || !f.leaf) && (!fn.panics || f.protected)
}

// call returns a call of fn and the types of its results.
func (g *generator) call(fn *function, depth int) (string, []*typ) {
	if fn.generic {
		fn = fn.instance(g.integerType())
	}
	g.fn.spend(fn.cost)
	params := fn.sig.params
	dots := ""
	if fn.spread {
		if last := len(params) - 1; g.chance(50) {
			params = slices.Concat(params[:last], slices.Repeat([]*typ{params[last].elem}, g.between(1, 4)))
		} else {
			dots = "..."
		}
	}
	args := list(len(params), func(i int) string { return g.expr(params[i], min(depth, 6/len(params))) })
	return fmt.Sprintf("%s(%s%s)", fn.name, args, dots), fn.sig.results
}

// instance returns the generic function fn with t for its type parameter.
func (fn *function) instance(t *typ) *function {
	inst := *fn
	inst.name, inst.generic = fmt.Sprintf("%s[%s]", fn.name, t), false
	inst.sig = signature{slices.Clone(fn.sig.params), []*typ{t}}
	for i, param := range inst.sig.params {
		if param == typeParam {
			inst.sig.params[i] = t
		}
	}
	return &inst
}

// pureCall returns a call for use in an expression of type t.
func (g *generator) pureCall(t *typ, depth int) string {
	fn := pickWhere(g, g.scope.funcs, func(fn *function) bool {
		allowed := fn.pure || g.fn.meddler != nil && !fn.panics && !fn.local && len(fn.sig.results) == 1
		return allowed && g.callable(fn) && (fn.sig.results[0] == t || t.kind == intKind)
	})
	if fn == nil {
		return ""
	}
	text, results := g.call(fn, depth)
	if results[0] == t {
		return text
	}
	return t.convert(results[0].sum(text))
}

// bindResults turns a call, or a list of values, into a statement that keeps the results in new variables or
// in places that exist.
func (g *generator) bindResults(call string, results []*typ) string {
	if len(results) == 0 {
		return call + "\n"
	}
	if g.chance(30) {
		if targets := g.targetsFor(results); targets != "" {
			return targets + " = " + call + "\n"
		}
	}
	return list(len(results), func(i int) string { return g.bind(results[i]).name }) + " := " + call + "\n"
}

// targetsFor returns a list of places to which a call may assign values of the types, or "".
func (g *generator) targetsFor(types []*typ) string {
	var targets []string
	for _, t := range types {
		p, ok := g.place(t, write)
		// The call may change what a longer path goes through, which only a meddled statement is ready for.
		if !ok || g.fn.meddler == nil && !token.IsIdentifier(p.text) {
			return ""
		}
		targets = append(targets, p.text)
	}
	return strings.Join(targets, ", ")
}

// callee returns something to call: a named function, a function value or a method. It may return nil.
func (g *generator) callee() *function {
	var fn *function
	switch g.rand.IntN(5) {
	case 0, 1:
		return pickWhere(g, g.scope.funcs, g.callable)
	case 2:
		t := g.typeOfKind(funcKind)
		fn = &function{name: g.atom(t), sig: t.sig, cost: leafLimit, dynamic: true}
	default:
		fn = g.method()
	}
	if fn == nil || !g.callable(fn) {
		return nil
	}
	return fn
}

// method returns a method bound to a receiver, or a method expression.
func (g *generator) method() *function {
	iface := pickWhere(g, g.types, func(t *typ) bool { return t.kind == interfaceKind && len(t.methods) > 0 })
	if iface == nil {
		return nil
	}
	m := pick(g, iface.methods)
	fn := &function{sig: m.sig, cost: leafLimit, dynamic: true}
	t := iface
	if g.chance(50) {
		t = pick(g, iface.dynamic)
	}
	if g.chance(30) {
		fn.name = g.oneOf(fmt.Sprintf("(%s).%s", t, m.name), fmt.Sprintf("via%s[%s]", m.name, t))
		fn.sig.params = append([]*typ{t}, m.sig.params...)
		return fn
	}
	recv := g.varying(t, g.between(0, 1))
	if t.kind == pointerKind {
		if p, ok := g.place(t.elem, address); ok { // leave taking the address to the compiler
			recv = p.text
		}
	}
	fn.name = recv + "." + m.name
	return fn
}

func (g *generator) callStatement() string {
	fn := g.callee()
	if fn == nil {
		return ""
	}
	return g.bindResults(g.call(fn, 2))
}

// funcValue saves a function or a method value, whose receiver is thereby fixed, for later calls.
func (g *generator) funcValue() string {
	fn := g.callee()
	if fn == nil || fn.generic {
		return ""
	}
	return g.bindFunc(*fn, fn.name)
}

// bindFunc declares a variable that holds a function, and calls it once.
func (g *generator) bindFunc(fn function, value string) string {
	fn.name, fn.local = g.name("fn"), true
	g.scope.funcs = append(g.scope.funcs, &fn)
	return fmt.Sprintf("%s := %s\n", fn.name, value) + g.assignment() + g.bindResults(g.call(&fn, 1))
}

// closure returns a function literal that can see every variable in scope, as a function to call.
func (g *generator) closure(f *frame, s shape) *function {
	text := "func" + g.funcText(f, s)
	return &function{name: text, sig: s.sig, cost: f.cost + 1, dynamic: !f.leaf, panics: f.protected && !s.recovers}
}

// closureStatement calls a new closure, at once or through a variable.
func (g *generator) closureStatement() string {
	fn := g.closure(g.inner(), shape{sig: g.signature(), recovers: g.chance(15)})
	if g.chance(40) {
		return g.bindResults(g.call(fn, 1))
	}
	return g.bindFunc(*fn, fn.name)
}

// closuresInLoop makes a closure in each iteration and calls them all afterwards, to see which variables
// they share.
func (g *generator) closuresInLoop() string {
	const trips = 3
	if !g.fn.affords(trips * leafLimit) {
		return ""
	}
	g.fn.spend(trips * leafLimit)
	saved, i := g.name("saved"), g.newVariable(intType)
	header := g.oneOf("%s := range %d", "%s := 0; %[1]s < %d; %[1]s++")
	body := g.scoped(func() string {
		// The closures run when the loop is over, so they may change their copies of its variable.
		g.show(i)
		f := &frame{leaf: true, room: 2, limit: leafLimit}
		literal := g.funcText(f, shape{first: func() string { return fmt.Sprintf("%s++\nnote(uint64(%[1]s))\n", i) }})
		return fmt.Sprintf("%s = append(%[1]s, func%s)\n", saved, literal)
	})
	return fmt.Sprintf("var %s []func()\nfor %s {\n%s}\nfor _, f := range %[1]s {\nf()\nf()\n}\n", saved, fmt.Sprintf(header, i, trips), body)
}

func (g *generator) deferStatement() string {
	fn := g.callee()
	if fn == nil || g.chance(50) {
		fn = g.closure(g.inner(), shape{sig: signature{params: g.tuple(g.between(0, 2))}})
	}
	call, _ := g.call(fn, 1)
	return "defer " + call + "\n"
}

// goStatement runs a closure on a new stack, and waits for it.
func (g *generator) goStatement() string {
	done := g.name("done")
	f := g.inner()
	f.protected = false
	first := func() string { return fmt.Sprintf("defer close(%s)%s", done, keep) }
	call, _ := g.call(g.closure(f, shape{sig: signature{params: g.tuple(2)}, first: first}), 1)
	return fmt.Sprintf("%s := make(chan struct{})\ngo %s\n<-%[1]s%[3]s", done, call, keep)
}

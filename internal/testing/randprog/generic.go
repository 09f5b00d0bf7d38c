package randprog

import (
	"fmt"
	"slices"
)

// declareGeneric declares a function whose type parameter has an array, a slice or a map as its core type.
// The body may do with the parameter whatever it could with that type:
//
//	func fn7[C ~[3]int](v8 C, v9 *C) C { ... }
func (g *generator) declareGeneric(fn *function, f *frame) {
	core := pickWhere(g, g.types, func(t *typ) bool {
		return (t.kind == arrayKind || t.kind == sliceKind || t.kind == mapKind) && !t.sizeless()
	})
	constraint := core.name
	if core.defined {
		constraint = core.literal
	}
	param := *core
	param.name, param.core, param.defined, param.methods = "C", core, true, nil
	pointer := pointerTo(&param)

	types := g.types
	g.typeParams = []*typ{&param, pointer}
	g.types = slices.Concat(types, g.typeParams)
	s := shape{sig: signature{[]*typ{&param, pointer}, []*typ{&param}}}
	if g.chance(50) {
		s.recovers, s.first = true, g.hazard
	}
	g.declare("%sfunc %s[C ~%s]%s", g.noinline(33), fn.name, constraint, g.funcText(f, s))
	g.types, g.typeParams = types, nil

	fn.name = fmt.Sprintf("%s[%s]", fn.name, core)
	fn.sig = signature{[]*typ{core, g.pointerType(core)}, []*typ{core}}
	g.offer(fn, f)
}

// declareConstrained declares a generic function that calls a method of its constraint:
//
//	func viaM3[R T9](recv R, a0 int) (bool) { return recv.M3(a0) }
func (g *generator) declareConstrained(iface *typ, m method) {
	n := len(m.sig.params)
	params := list(n, func(i int) string { return fmt.Sprintf("a%d %s", i, m.sig.params[i]) })
	call := fmt.Sprintf("recv.%s(%s)", m.name, list(n, func(i int) string { return fmt.Sprint("a", i) }))
	if len(m.sig.results) > 0 {
		call = "return " + call
	}
	g.declare("func via%s[R %s](recv R, %s) (%s) {\n%s\n}", m.name, iface, params, typeList(m.sig.results), call)
}

// maxInstances bounds the type arguments of the prelude's generic types. gc compiles every method of every
// instance, which would be most of its work.
const maxInstances = 10

// affordsInstance reports whether t may be such an argument.
func (g *generator) affordsInstance(t *typ) bool {
	if !slices.Contains(g.instances, t) && len(g.instances) < maxInstances {
		g.instances = append(g.instances, t)
	}
	return slices.Contains(g.instances, t)
}

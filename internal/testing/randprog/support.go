package randprog

import (
	"fmt"
	"strings"
)

// sum returns a uint64 expression that depends on all that the value x of type t holds.
func (t *typ) sum(x string) string {
	if t.core != nil {
		return t.core.sum(t.core.convert(x))
	}
	if t.kind == pointerKind && t.id == 0 {
		return t.elem.sum("*" + x)
	}
	switch t.kind {
	case boolKind:
		return "sumBool(" + x + ")"
	case intKind:
		return "uint64(" + x + ")"
	case floatKind:
		return "sumFloat(float64(" + x + "))"
	case complexKind:
		return "sumComplex(complex128(" + x + "))"
	case stringKind:
		return "sumString(" + x + ")"
	}
	return fmt.Sprintf("sum%d(%s)", t.id, x)
}

// declareSum declares the function that t.sum calls.
func (g *generator) declareSum(t *typ) {
	var body strings.Builder
	switch t.kind {
	case arrayKind, sliceKind:
		fmt.Fprintf(&body, "for i := range x {\nh = mix(h, %s)\n}\n", t.elem.sum("x[i]"))
	case structKind:
		for _, f := range t.fields {
			fmt.Fprintf(&body, "h = mix(h, %s)\n", f.typ.sum("x."+f.name))
		}
	case pointerKind:
		fmt.Fprintf(&body, "h = %s\n", t.elem.sum("*x"))
	case mapKind:
		fmt.Fprintf(&body, "for k, v := range x {\nh += mix(%s, %s)%s}\n", t.key.sum("k"), t.elem.sum("v"), keep)
	case funcKind:
		body.WriteString("h = sumBool(x != nil)\n")
	case interfaceKind:
		body.WriteString("switch x := x.(type) {\n")
		for _, d := range t.dynamic {
			fmt.Fprintf(&body, "case %s:\nh = mix(%d, %s)\n", d, d.id, d.sum("x"))
		}
		body.WriteString("}\n")
	}
	if t.links != nil {
		g.declareLinkedSum(t, body.String())
		return
	}
	g.declare("%sfunc sum%d(x %s) (h uint64) {\n%sreturn h\n}", g.noinline(95), t.id, t, &body)
}

// noinline returns the directive that many times in a hundred. Inlining is most of gc's work.
func (g *generator) noinline(percent int) string {
	if g.chance(percent) {
		return "//go:noinline\n"
	}
	return ""
}

// declareMake declares a function that derives a full value of type t from a number. Calling it keeps the
// text of an expression short, however large the type.
func (g *generator) declareMake(t *typ) {
	defer g.enter(&frame{pure: true, limit: leafLimit})()
	seed := g.bind(uint64Type)
	var body string
	if t.kind == arrayKind && t.length > 4 {
		step := fmt.Sprintf("%s = mix(%[1]s, 1)", seed)
		body = fmt.Sprintf("var x %s\nfor i := range x {%s%s\nx[i] = %s\n}\nreturn x", t, keep, step, g.expr(t.elem, 0))
	} else {
		body = "return " + g.literal(t, 0)
	}
	g.declare("%sfunc make%d(%s uint64) %s {\n%s\n}", g.noinline(90), t.id, seed, t, body)
}

// from returns a full value of type t that is derived from the uint64 expression seed.
func (t *typ) from(seed string) string {
	switch {
	case t.core != nil:
		return t.convert(t.core.from(seed))
	case t.kind == pointerKind && t.id == 0:
		return "new(" + t.elem.from(seed) + ")"
	case t.kind == boolKind:
		return "(" + seed + "&1 == 0)"
	case t.kind == intKind:
		return t.convert(seed)
	case t.kind == floatKind:
		return t.convert("int16(" + seed + ")")
	case t.kind == complexKind:
		return t.convert("complex(float64(int16(" + seed + ")), 1)")
	case t.kind == stringKind:
		return "string(rune('A' + " + seed + "&31))"
	}
	return fmt.Sprintf("make%d(%s)", t.id, seed)
}

// made returns a new value of type t, in few words.
func (g *generator) made(t *typ) string { return t.from(g.expr(uint64Type, 0)) }

package randprog

import (
	"fmt"
	"strings"
)

// sum returns a uint64 expression that depends on all that the value x of type t holds.
func (t *typ) sum(x string) string {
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
	g.declare("func sum%d(x %s) (h uint64) {\n%sreturn h\n}", t.id, t, &body)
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
	g.declare("func make%d(%s uint64) %s {\n%s\n}", t.id, seed, t, body)
}

// made returns a call of the function that declareMake declares.
func (g *generator) made(t *typ) string {
	return fmt.Sprintf("make%d(%s)", t.id, g.expr(uint64Type, 0))
}

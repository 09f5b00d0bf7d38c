package randprog

import (
	"fmt"
	"go/token"
	"strings"
)

// The links of a struct are the fields through which it refers to its own type:
//
//	type T4 struct {
//		f5    int
//		kids6 []T4
//		next7 *T4
//	}
//
// Unlike other fields they may be nil or empty, and may close a cycle. Only the code in this file uses them.
type links struct{ kids, next string }

const (
	maxKids   = 3
	linkDepth = 2 // to which a checksum follows links
)

func (g *generator) newLinked() *typ {
	t := &typ{kind: structKind, name: g.name("T"), defined: true, links: &links{g.name("kids"), g.name("next")}}
	var lines []string
	for range pick(g, []int{1, 1, 2, 4, 6, 12}) {
		f := field{name: g.name("f"), typ: g.component(4)}
		t.fields = append(t.fields, f)
		t.weight += f.typ.weight
		lines = append(lines, f.name+" "+f.typ.name)
	}
	t.weight = 2 * (t.weight + 4) // it usually reaches another of its kind
	lines = append(lines, t.links.kids+" []"+t.name, t.links.next+" *"+t.name)
	g.rand.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	g.declare("type %s struct {\n%s\n}", t, strings.Join(lines, "\n"))
	return t
}

// declareLinkedSum is declareSum for a struct with links, given the statements that sum its other fields.
func (g *generator) declareLinkedSum(t *typ, fields string) {
	g.declare("func sum%d(x %s) uint64 {\nreturn walk%[1]d(&x, %[3]d)\n}", t.id, t, linkDepth)
	g.declare(`func walk%[1]d(x *%[2]s, depth int) (h uint64) {
		%[3]s h = mix(h, uint64(len(x.%[4]s)))
		if depth == 0 {%[6]s return h
		}
		for i := range x.%[4]s {
			h = mix(h, walk%[1]d(&x.%[4]s[i], depth-1))
		}
		if x.%[5]s != nil {
			h = mix(h, walk%[1]d(x.%[5]s, depth-1))
		}
		return h
	}`, t.id, t, fields, t.links.kids, t.links.next, keep)
}

// linkElements returns some elements for a literal of type t that link it to values at hand.
func (g *generator) linkElements(t *typ) (elements []string) {
	kid, ok := g.place(t, read)
	if ok && g.chance(50) {
		elements = append(elements, fmt.Sprintf("%s: []%s{%s}", t.links.kids, t, kid))
	}
	next, ok := g.place(t, address)
	if ok && g.chance(50) {
		elements = append(elements, fmt.Sprintf("%s: &%s", t.links.next, next))
	}
	return elements
}

// linkStatement links, unlinks and copies two structs. They are often the same one, so that a value is
// stored into a part of itself, or replaced by a part of itself.
func (g *generator) linkStatement() string {
	t := pickWhere(g, g.types, func(t *typ) bool { return t.links != nil })
	var text string
	x, ok := g.place(t, write)
	if !ok {
		text = g.declareLocal(t, g.value(t))
		x = place{text: g.newest().name, typ: t}
	}
	if g.chance(50) { // through a pointer, as in a method
		self := g.name("self")
		text += fmt.Sprintf("%s := %s(&%s)\n", self, g.oneOf("same", "opaque"), x)
		x = pointee(self, t)
	}
	for range g.between(1, 3) {
		y, ok := g.place(t, write)
		if !ok || g.chance(40) {
			y = x
		}
		text += g.relink(x, y)
	}
	return text + fmt.Sprintf("note(%s)\n", t.sum(x.text))
}

func (g *generator) relink(x, y place) string {
	t := x.typ
	kids, next := g.operand(x)+"."+t.links.kids, g.operand(x)+"."+t.links.next
	when := func(condition, format string, args ...any) string {
		return fmt.Sprintf("if %s {\n%s\n}\n", condition, fmt.Sprintf(format, args...))
	}
	hasKid, hasNext := "len("+kids+") > 0", next+" != nil"
	return g.choose(
		form{5, func() string {
			hasRoom := fmt.Sprintf("len(%s) < %d", kids, maxKids)
			item := y.text
			if token.IsIdentifier(item) {
				// Optimising gc reads a plain variable after it has stored the new header, against the spec.
				item = "same(" + item + ")"
			}
			return when(hasRoom, "%s = append(%[1]s, %s)\n%[1]s = clip(%[1]s) // keep", kids, item)
		}},
		form{2, func() string { return fmt.Sprintf("%s = []%s{%s, %s}[:%d]\n", kids, t, x, y, g.between(1, 2)) }},
		form{3, func() string { return fmt.Sprintf("%s = %s\n", next, g.oneOf("&"+y.text, "new("+y.text+")")) }},
		form{2, func() string { return fmt.Sprintf("%s = %s\n", x, g.structLiteral(t, 0)) }},
		form{1, func() string { return when(hasKid, "%s = %s[0]", y, kids) }},
		form{1, func() string { return when(hasKid, "%s[0] = %s", kids, y) }},
		form{1, func() string { return when(hasKid, "%s, %s[0] = %[2]s[0], %[1]s", y, kids) }},
		form{1, func() string { return when(hasKid, "%s = &%s[0]", next, kids) }},
		form{1, func() string { return when(hasNext, "%s = *%s", y, next) }},
		form{1, func() string { return when(hasNext, "*%s = %s", next, y) }},
		form{1, func() string { // a step in reversing a list
			return when(hasNext, "%s, %[1]s.%[2]s = %[1]s.%[2]s, &%[3]s", next, t.links.next, y)
		}},
	)
}

package randprog

import (
	"fmt"
	"strings"
)

// slack is by how many elements a window can slide along its backing array.
const slack = 3

// overlapStatement moves arrays and slices that are windows on one backing array, and so overlap in part:
//
//	*(*[6]int)(backing[1:]) = [6]int(backing[0:])
func (g *generator) overlapStatement() string {
	t := pickWhere(g, g.types, func(t *typ) bool {
		return t.kind == arrayKind && t.length > 1 && !t.sizeless() && t.core == nil
	})
	if t == nil || !g.fn.affords(t.weight/4) {
		return ""
	}
	g.fn.spend(t.weight / 4)
	backing := g.name("backing")
	offset := func() string { return g.oneOf("0", "1", "1", "2", "3", g.atom(intType)+"&3") }
	window := func() string { return fmt.Sprintf("%s[%s:]", backing, offset()) }
	pointer := func() string { return fmt.Sprintf("(*%s)(%s)", t, window()) }

	return "{\n" + g.scoped(func() string {
		text := g.storage(backing, t.elem, t.length+slack)
		text += fmt.Sprintf("for i := range %s {%s%[1]s[i] = %[3]s\n}\n", backing, keep, t.elem.from("tick()"))

		// Other statements see this window as they would any pointer to an array.
		text += g.declareLocal(g.pointerType(t), pointer())
		named := g.newest().name
		target := func() string { return "*" + g.oneOf(named, pointer()) }
		value := func() string { return g.oneOf(target(), t.convert(window())) }

		for range g.between(1, 3) {
			text += g.choose(
				form{6, func() string { return target() + " = " + value() + "\n" }},
				form{1, func() string { return fmt.Sprintf("%s = same(%s)\n", target(), value()) }},
				form{1, func() string { return fmt.Sprintf("%s, %s = %s, %s\n", target(), target(), value(), value()) }},
				form{1, func() string { return fmt.Sprintf("copy(%s, %s)\n", window(), window()) }},
				form{1, func() string {
					return fmt.Sprintf("_ = append(%s[:%s], %s[:%d]...)\n", backing, offset(), window(), t.length)
				}},
				form{1, func() string { // the loop must see a copy
					return fmt.Sprintf("for i, v := range %s {\n%s[i+%d] = v\n}\n", value(), backing, g.between(1, slack))
				}},
				form{1, g.assignment},
			)
		}
		return text + fmt.Sprintf("for i := range %s {\nnote(%s)\n}\n", backing, t.elem.sum(backing+"[i]"))
	}) + "}\n"
}

// storage declares n zero elements under a name that can be indexed and sliced, in the frame or on the heap.
func (g *generator) storage(name string, elem *typ, n int) string {
	format := g.oneOf("var %s [%d]%s", "%s := new([%d]%s)", "%[1]s := make([]%[3]s, %[2]d)", "%[1]s := opaque(make([]%[3]s, %[2]d))")
	return fmt.Sprintf(format, name, n, elem) + "\n"
}

// bufferStatement keeps a few values in a very long array. The lengths straddle the points where a compiler
// moves an object to the heap, or stops treating its words or its elements one by one.
func (g *generator) bufferStatement() string {
	const cost = 50
	if !g.fn.affords(cost) {
		return ""
	}
	g.fn.spend(cost)
	t := pickWhere(g, g.types, func(t *typ) bool { return t.weight == 1 || t.weight == 2 })
	buffer := g.name("buffer")
	n := pick(g, []int{32, 64, 128, 1 << 10, 4 << 10, 8 << 10, 16 << 10}) + g.between(-1, 1)
	used := []int{0, g.between(1, n-2), n - 1}

	var text strings.Builder
	if n < 100 && g.chance(30) {
		elements := list(n, func(int) string { return g.expr(t, 0) })
		fmt.Fprintf(&text, "%s := [%s]%s{%s}\n", buffer, g.oneOf("", "..."), t, elements)
	} else {
		text.WriteString(g.storage(buffer, t, n))
		for _, i := range used {
			fmt.Fprintf(&text, "%s[%d] = %s%s", buffer, i, g.varying(t, 1), keep)
		}
	}
	if g.chance(30) {
		fmt.Fprintf(&text, "%s = %s(%[1]s)\n", buffer, g.oneOf("same", "opaque"))
	}
	text.WriteString(g.disturbance())
	return text.String() + g.declareLocal(t, fmt.Sprintf("%s[%d]", buffer, pick(g, used)))
}

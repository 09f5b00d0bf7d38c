package randprog

import (
	"fmt"
	"strings"
)

func (g *generator) sliceStatement() string {
	p, ok := g.placeOfKind(write, sliceKind)
	if !ok {
		t := g.typeOfKind(sliceKind)
		return g.declareLocal(t, g.literal(t, 1))
	}
	t, s := p.typ, g.name("s")
	return g.choose(
		form{4, func() string { // in place if there is room, which other slices of the same array will see
			return fmt.Sprintf("if len(%s) < %d {\n%[1]s = append(%[1]s, %[3]s)\n%[1]s = clip(%[1]s)%[4]s}\n", p, maxLen, g.appended(t), keep)
		}},
		form{2, func() string { // from nothing, through several reallocations
			n, i := g.between(1, maxLen), g.newVariable(intType)
			if !g.fn.affords(n) {
				return ""
			}
			g.fn.trips *= n
			body := g.scoped(func() string {
				g.show(i)
				return fmt.Sprintf("%s = append(%[1]s, %s)%s", s, g.expr(t.elem, 1), keep)
			})
			g.fn.spend(1)
			g.fn.trips /= n
			return fmt.Sprintf("var %s %s\nfor %s := range %d {\n%s}\n", s, t, i, n, body) + g.declareLocal(t, "clip("+s+")")
		}},
		form{3, func() string { // the operands often overlap
			from := g.oneOf(g.varying(t, 1), p.text, p.text+"[1:]")
			return g.declareLocal(intType, fmt.Sprintf("copy(%s[%s:], %s)", p, g.sliceIndex(p.text), from))
		}},
		form{1, func() string {
			return fmt.Sprintf("if %s := %s; len(%[1]s) > 1 {\n%[2]s = append(%[1]s[:0], %[1]s[1:]...)\n}\n", s, p)
		}},
		form{1, func() string {
			if !t.elem.plain() {
				return ""
			}
			return fmt.Sprintf("clear(%s[%s:])\n", p, g.sliceIndex(p.text))
		}},
	)
}

// appended returns the further arguments of an append to a slice of type t.
func (g *generator) appended(t *typ) string {
	return g.choose(
		form{2, func() string { return g.value(t.elem) }},
		form{1, func() string { return g.values([]*typ{t.elem, t.elem, t.elem}) }},
		form{1, func() string { return g.varying(t, 0) + "[:1]..." }},
	)
}

func (g *generator) mapStatement() string {
	p, ok := g.placeOfKind(read, mapKind)
	if !ok {
		t := g.typeOfKind(mapKind)
		return g.declareLocal(t, g.literal(t, 1))
	}
	t, key := p.typ, g.key(p.typ, 1)
	store := func(rest string) string {
		return fmt.Sprintf("if len(%s) < %d {\n%[1]s[%[3]s]%s\n}\n", p, maxLen, key, rest)
	}
	return g.choose(
		form{10, func() string { return store(" = " + g.value(t.elem)) }},
		form{6, func() string {
			if t.elem.kind != intKind {
				return ""
			}
			return store(g.integerUpdate(t.elem))
		}},
		form{6, func() string {
			v := g.newVariable(t.elem)
			body := g.scoped(func() string {
				g.show(v)
				return g.assignment()
			})
			return fmt.Sprintf("if %s, ok := %s[%s]; ok {\n%s}\n", v, p, key, body)
		}},
		form{2, func() string { return fmt.Sprintf("delete(%s, %s)\n", p, key) }},
		form{2, func() string { // what goes depends on the key alone, so the order does not show
			m := g.name("m")
			return fmt.Sprintf("%s := %s\nfor k := range %[1]s {\nif %[3]s%%3 == 0 {\ndelete(%[1]s, k)\n}\n}\n", m, p, t.key.sum("k"))
		}},
		form{1, func() string { return fmt.Sprintf("clear(%s)\n", p) }},
	)
}

// byteAccess stores and loads a number a byte at a time, as encoding/binary does. Optimisers combine such
// accesses, so one of them is sometimes out of place.
func (g *generator) byteAccess() string {
	t, buf, x := pick(g, unsignedTypes[1:]), g.name("buf"), g.name("x")
	size := t.bits / 8
	layout := func() (offsets []int) {
		base, reversed := g.rand.IntN(4), g.chance(50)
		for i := range size {
			if reversed {
				i = size - 1 - i
			}
			offsets = append(offsets, base+i)
		}
		if g.chance(25) {
			offsets[g.rand.IntN(size)] = g.rand.IntN(12)
		}
		return offsets
	}
	text := fmt.Sprintf("%s, %s := %s(make([]byte, 12)), %s\n", buf, x, g.oneOf("same", "opaque"), g.value(t))
	for i, offset := range layout() {
		text += fmt.Sprintf("%s[%d] = byte(%s >> %d)\n", buf, offset, x, 8*i)
	}
	var loads []string
	for i, offset := range layout() {
		loads = append(loads, fmt.Sprintf("%s(%s[%d])<<%d", t, buf, offset, 8*i))
	}
	return text + g.declareLocal(t, strings.Join(loads, " | "))
}

// channelStatement uses buffered channels on one goroutine. No select has more than one case ready.
func (g *generator) channelStatement() string {
	t, u := g.anyType(), g.anyType()
	a, b := g.name("ch"), g.name("ch")
	v, w := g.newVariable(t), g.newVariable(u)
	if g.chance(35) {
		n := g.between(1, 3)
		text := fmt.Sprintf("%s := make(chan %s, %d)\n", a, t, n)
		for range n {
			text += fmt.Sprintf("%s <- %s\n", a, g.value(t))
		}
		loop := g.forStatement(fmt.Sprintf("%s := range %s", v, a), "", n, v)
		return fmt.Sprintf("%sclose(%s)\n%s%s", text, a, g.disturbance(), loop)
	}
	text := fmt.Sprintf("%s, %s := make(chan %s, 1), make(chan %s, 1)\n", a, b, t, u)
	if g.chance(50) {
		text += fmt.Sprintf("if %s {\n%s <- %s\n} else if %s {\n%s <- %s\n}\n", g.condition(), a, g.value(t), g.condition(), b, g.value(u))
		return text + g.labelled(false, func() string {
			return fmt.Sprintf("select {\ncase %s := <-%s:\n%scase %s, ok := <-%s:\nnote(sumBool(ok))\n%sdefault:\n%s}\n",
				v, a, g.block(v), w, b, g.block(w), g.block())
		})
	}
	text += fmt.Sprintf("if %s {%s%s = nil\n} else {\n%s <- %s\n}\n", g.condition(), keep, a, b, g.value(u))
	return text + fmt.Sprintf("select {\ncase %s <- %s:\nnote(%s)\ncase %s <- %s:\nnote(%s)\n}\n",
		a, g.value(t), t.sum("<-"+a), b, g.value(u), u.sum("<-"+b))
}

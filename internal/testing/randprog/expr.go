package randprog

import (
	"fmt"
	"strings"
)

// expr returns a pure, total expression of type t, with operators nested at most depth deep. The text can
// stand as an operand of any operator. Only in a statement that has a meddler (order.go) may it have effects.
func (g *generator) expr(t *typ, depth int) string {
	if t.basic() && g.chance(15) {
		return g.constant(t)
	}
	return g.varying(t, depth)
}

// value returns an expression of ordinary size.
func (g *generator) value(t *typ) string { return g.expr(t, g.between(0, 3)) }

func (g *generator) values(types []*typ) string {
	depth := 2
	if len(types) > 4 {
		depth = 1
	}
	return list(len(types), func(i int) string { return g.expr(types[i], g.between(0, depth)) })
}

// condition returns an expression for a branch to test.
func (g *generator) condition() string { return g.varying(boolType, g.between(1, 2)) }

// varying is like expr, but never returns a constant. Every operator gets one such operand, because the
// type checker refuses constant arithmetic that overflows.
func (g *generator) varying(t *typ, depth int) string {
	if g.fn.meddler != nil && g.chance(30) {
		return g.meddlingCall(t)
	}
	if depth <= 0 {
		return g.atom(t)
	}
	depth--
	return g.choose(
		form{8, func() string { return g.atom(t) }},
		form{60, func() string { return g.operation(t, depth) }},
		form{10, func() string { return g.pureCall(t, depth) }},
		form{8, func() string { return g.throughGeneric(t, depth) }},
		form{3, func() string { return g.lookup(t, depth) }},
	)
}

// atom returns a variable or a part of one if it can, and else makes a value up.
func (g *generator) atom(t *typ) string {
	if p, ok := g.place(t, read); ok && g.chance(92) {
		return p.text
	}
	if !t.basic() {
		return g.made(t)
	}
	if v := g.indexVariable(); v != nil && g.chance(75) {
		switch t.kind {
		case intKind, floatKind:
			return t.convert(v.name)
		case boolKind:
			return fmt.Sprintf("(%s&%d == 0)", v, 1<<g.rand.IntN(4))
		}
	}
	return fmt.Sprintf("%s(%s)", g.oneOf("same", "opaque"), g.constant(t))
}

func (g *generator) operation(t *typ, depth int) string {
	switch t.kind {
	case boolKind:
		return g.boolOperation(depth)
	case intKind:
		return g.integerOperation(t, depth)
	case floatKind:
		return g.floatOperation(t, depth)
	case complexKind:
		return g.complexOperation(t, depth)
	case stringKind:
		return g.stringOperation(depth)
	case pointerKind:
		if g.has[Unsafe] && g.chance(50) {
			return g.laundered(t, depth)
		}
	case sliceKind:
		if t == g.bytes && g.chance(40) {
			return fmt.Sprintf(`clip([]byte(substring(%s, 0, 8) + "."))`, g.varying(stringType, depth))
		}
		if g.chance(50) {
			return g.reslice(t)
		}
	}
	if (len(t.fields) > 5 || t.kind == funcKind) && g.chance(60) {
		return g.atom(t) // such literals are long, and much alike
	}
	return g.literal(t, depth)
}

// operands returns two expressions, at most one of them constant.
func (g *generator) operands(t *typ, depth int) (x, y string) {
	x = g.varying(t, depth)
	if t.basic() && g.chance(30) {
		y = g.constant(t)
	} else {
		y = g.expr(t, g.between(0, depth))
	}
	if g.chance(30) {
		return y, x
	}
	return x, y
}

func (g *generator) binary(t *typ, depth int, operators ...string) string {
	x, y := g.operands(t, depth)
	return fmt.Sprintf("(%s %s %s)", x, pick(g, operators), y)
}

func (g *generator) minMax(t *typ, depth int) string {
	x, y := g.operands(t, depth)
	return fmt.Sprintf("%s(%s, %s)", g.oneOf("min", "max"), x, y)
}

var comparisons = []string{"==", "!=", "<", "<=", ">", ">="}

func (g *generator) boolOperation(depth int) string {
	return g.choose(
		form{10, func() string { return g.binary(g.integerType(), depth, comparisons...) }},
		form{4, func() string { return g.binary(g.typeOfKind(floatKind, stringKind), depth, comparisons...) }},
		form{3, func() string { return g.binary(pickWhere(g, g.types, (*typ).comparable), depth, "==", "!=") }},
		form{4, func() string { return g.binary(boolType, depth, "&&", "||") }},
		form{2, func() string { return "(!" + g.varying(boolType, depth) + ")" }},
		form{2, func() string { // a range test, which can become one unsigned comparison
			t := g.integerType()
			x := g.atom(t)
			return fmt.Sprintf("(%s %s %s && %[1]s %[4]s %s)", x, g.oneOf(">", ">="), g.constant(t), g.oneOf("<", "<="), g.constant(t))
		}},
		form{2, func() string { return fmt.Sprintf("(%s == 0)", g.binary(g.integerType(), depth, "&", "-")) }},
	)
}

func (g *generator) stringOperation(depth int) string {
	s := func() string { return g.varying(stringType, depth) }
	return g.choose(
		form{4, func() string { return "short" + g.binary(stringType, depth, "+") }},
		form{2, func() string { return fmt.Sprintf("short(%s + %s + %s)", s(), g.constant(stringType), s()) }},
		form{3, func() string { return fmt.Sprintf("substring(%s, %s, %s)", s(), g.atom(uintType), g.atom(uintType)) }},
		form{1, func() string { return fmt.Sprintf("string(%s)", g.varying(int32Type, depth)) }},
		form{1, func() string { return fmt.Sprintf("short(string(%s(%s)))", g.oneOf("[]byte", "[]rune"), s()) }},
		form{1, func() string { return fmt.Sprintf("short(string(append([]byte(%s), %s...)))", s(), s()) }},
		form{3, func() string { return "string(" + g.varying(g.bytes, depth) + ")" }}, // a copy that compilers try to avoid
		form{1, func() string { return g.minMax(stringType, depth) }},
	)
}

// throughGeneric passes a value through one of the prelude's generic functions or types.
func (g *generator) throughGeneric(t *typ, depth int) string {
	x := g.varying(t, depth)
	return g.choose(
		form{4, func() string { return fmt.Sprintf("%s(%s)", g.oneOf("same", "opaque", "shaken"), x) }},
		form{4, func() string {
			return fmt.Sprintf("either(%s, %s, %s)", g.varying(boolType, depth), x, g.expr(t, 0))
		}},
		form{2, func() string {
			if !g.affordsInstance(t) {
				return ""
			}
			return fmt.Sprintf(g.oneOf("(pair[%s, string]{first: %s}).flip().second", "getter[%s](pair[%[1]s, string]{first: %s}).get()"), t, x)
		}},
		form{1, func() string { return fmt.Sprintf("%s(any(%s)).(%s)", g.oneOf("same", "opaque"), x, t) }},
	)
}

// lookup indexes a map, if the zero value that a missing key gives is full.
func (g *generator) lookup(t *typ, depth int) string {
	m := pickWhere(g, g.types, func(m *typ) bool { return m.kind == mapKind && m.elem == t })
	if m == nil || !t.plain() {
		return ""
	}
	return fmt.Sprintf("%s[%s]", g.atom(m), g.key(m, depth))
}

// key returns a key for a map of type m, often from a small set so that lookups hit.
func (g *generator) key(m *typ, depth int) string {
	if m.key.kind == intKind && g.chance(70) {
		return fmt.Sprintf("(%s & 3)", g.varying(m.key, depth))
	}
	return g.varying(m.key, depth)
}

// reslice returns a slice of type t that shares memory with an array or another slice.
func (g *generator) reslice(t *typ) string {
	array := pickWhere(g, g.types, func(a *typ) bool { return a.kind == arrayKind && a.elem == t.elem && a.length > 0 })
	if array != nil {
		if p, ok := g.place(array, address); ok {
			lo := g.rand.IntN(array.length)
			hi := g.between(lo+1, min(array.length, lo+maxLen))
			return t.convert(fmt.Sprintf("%s[%d:%d:%d]", g.operand(p), lo, hi, min(array.length, hi+g.rand.IntN(3))))
		}
	}
	p, ok := g.place(t, read)
	if !ok {
		return ""
	}
	i := g.sliceIndex(p.text)
	if g.fn.meddler != nil {
		return fmt.Sprintf("%s[%s:]", p, i) // two readings of i might differ
	}
	return fmt.Sprintf("%s[%s]", p, g.oneOf(i+":", ":"+i+"+1", i+":"+i+"+1", ":1:"+i+"+1"))
}

// literal builds a new value of a type that is not basic, from parts of the given depth.
func (g *generator) literal(t *typ, depth int) string {
	elements := func(n int) string { return list(n, func(int) string { return g.expr(t.elem, depth/n) }) }
	switch t.kind {
	case arrayKind:
		switch {
		case t.length <= 4:
			return fmt.Sprintf("(%s{%s})", t, elements(t.length))
		case t.plain():
			return fmt.Sprintf("(%s{%d: %s})", t, g.rand.IntN(t.length-1), elements(2))
		}
		return g.made(t)
	case structKind:
		return g.structLiteral(t, depth)
	case pointerKind:
		return g.pointer(t, depth)
	case sliceKind:
		n := g.between(1, 5)
		if t.elem.plain() && g.chance(20) {
			return fmt.Sprintf("make(%s, 1+%s&3, %d)", t, g.atom(intType), 3+n)
		}
		return fmt.Sprintf("(%s{%s})[:%d]", t, elements(n), g.between((n+1)/2, n))
	case mapKind:
		// With two entries, the spec would leave open which of two equal keys wins.
		return fmt.Sprintf("(%s{%s: %s})", t, g.key(t, 0), elements(1))
	case funcKind:
		return t.convert(g.leafLiteral(t.sig))
	}
	return t.convert(g.expr(pick(g, t.dynamic), depth))
}

func (g *generator) structLiteral(t *typ, depth int) string {
	var given []field
	sparse := g.chance(30)
	for _, f := range t.fields {
		if !sparse || !f.typ.plain() || g.chance(50) {
			given = append(given, f)
		}
	}
	var elements []string
	for _, f := range given {
		elements = append(elements, f.name+": "+g.expr(f.typ, 2*depth/len(given)))
	}
	if t.links != nil {
		elements = append(elements, g.linkElements(t)...)
	}
	return fmt.Sprintf("(%s{%s})", t, strings.Join(elements, ", "))
}

// pointer prefers the address of something that exists: aliases are what load and store elimination and
// escape analysis get wrong.
func (g *generator) pointer(t *typ, depth int) string {
	if p, ok := g.place(t.elem, address); ok && g.chance(75) {
		return "(&" + p.text + ")"
	}
	switch {
	case t.elem.kind == structKind && g.chance(70):
		return "(&" + g.structLiteral(t.elem, depth) + ")"
	case t.elem.plain() && g.chance(20):
		return fmt.Sprintf("new(%s)", t.elem)
	}
	return fmt.Sprintf("new(%s)", g.expr(t.elem, depth))
}

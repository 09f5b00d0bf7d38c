package randprog

import (
	"fmt"
	"strings"
)

const maxDepth = 4 // of blocks in one function

// statement returns one statement, or a few that belong together.
func (g *generator) statement() string {
	f := g.fn
	f.room--
	f.spend(1)
	forms := []form{
		{14, g.declaration},
		{18, g.assignment},
		{12, g.update},
		{3, g.tupleDeclaration},
		{4, g.parallelAssignment},
		{4, g.conditionalMove},
		{1, g.wideArithmetic},
		{2, g.disturbance},
		{4, g.jump},
	}
	nests := f.depth < maxDepth && f.room > 0
	if nests {
		forms = append(forms, []form{
			{7, g.ifStatement},
			{9, g.loop},
			{4, g.switchStatement},
			{2, g.typeSwitch},
			{2, g.gotoStatement},
		}...)
	}
	if nests && f.room > 8 {
		forms = append(forms, form{3, g.pressure})
	}
	if f.pure {
		return g.choose(forms...)
	}
	forms = append(forms, []form{
		{5, g.noteStatement},
		{12, g.callStatement},
		{2, g.funcValue},
		{4, g.aliasing},
		{5, g.sliceStatement},
		{4, g.mapStatement},
		{1, g.byteAccess},
		{5, g.linkStatement},
		{2, g.overlapStatement},
		{2, g.punStatement},
		{1, g.bufferStatement},
	}...)
	if g.has[Order] && f.nest < 3 {
		forms = append(forms, form{14, g.meddled})
	}
	if f.protected {
		forms = append(forms, form{10, g.hazard})
	}
	if nests && f.nest < 3 {
		forms = append(forms, []form{
			{4, g.closureStatement},
			{1, g.closuresInLoop},
			{3, g.deferStatement},
			{1, g.goStatement},
			{6, g.attempt},
			{2, g.assertion},
			{2, g.channelStatement},
		}...)
	}
	return g.choose(forms...)
}

// scoped returns what write returns, as the contents of a block. The variables declared in it are observed
// at its end.
func (g *generator) scoped(write func() string) string {
	outer, meddler := g.scope, g.fn.meddler
	g.fn.meddler = nil // it knows nothing of the variables in here
	g.fn.depth++
	text := write()
	text += g.observe(g.scope.vars[len(outer.vars):])
	g.fn.depth--
	g.scope, g.fn.meddler = outer, meddler
	return text
}

// block returns the contents of a block, in which the given variables are visible.
func (g *generator) block(vars ...*variable) string {
	return g.scoped(func() string {
		g.show(vars...)
		text := g.statement()
		for n := g.rand.IntN(4); n > 0 && g.fn.room > 0; n-- {
			text += g.statement()
		}
		return text
	})
}

// observe uses the variables. Most go into the checksum; the rest are left to die early, or unused.
func (g *generator) observe(vars []*variable) string {
	var text strings.Builder
	for _, v := range vars {
		if g.fn.pure || g.chance(12) {
			fmt.Fprintf(&text, "_ = %s\n", v)
		} else {
			g.fn.spend(v.typ.weight / 16)
			fmt.Fprintf(&text, "note(%s)\n", v.typ.sum(v.name))
		}
	}
	return text.String()
}

func (g *generator) noteStatement() string {
	t := g.anyType()
	return fmt.Sprintf("note(%s)\n", t.sum(g.varying(t, 3)))
}

func (g *generator) declaration() string {
	t := g.anyType()
	if t.plain() && g.chance(8) {
		return fmt.Sprintf("var %s %s\n", g.bind(t), t)
	}
	return g.declareLocal(t, g.value(t))
}

// tupleDeclaration has values wait while their neighbours are evaluated, which may collect and move the stack.
func (g *generator) tupleDeclaration() string {
	types := make([]*typ, g.between(2, 3))
	values := list(len(types), func(i int) string {
		types[i] = pick(g, []*typ{g.anyType(), g.typeOfKind(pointerKind)})
		value := g.varying(types[i], g.between(1, 2))
		if i > 0 && g.chance(40) {
			return "shaken(" + value + ")"
		}
		return value
	})
	return g.bindResults(values, types)
}

func (g *generator) declareLocal(t *typ, value string) string {
	return fmt.Sprintf("%s := %s\n", g.bind(t), value)
}

// assignment never fails: with nothing to assign to, it declares something.
func (g *generator) assignment() string {
	p, ok := g.anyPlace(write)
	if !ok {
		return g.declaration()
	}
	return fmt.Sprintf("%s = %s\n", p, g.value(p.typ))
}

func (g *generator) update() string {
	p, ok := g.anyPlace(write)
	switch t := p.typ; {
	case !ok:
		return ""
	case t.kind == intKind:
		return p.text + g.integerUpdate(t) + "\n"
	case t.kind == floatKind || t.kind == complexKind:
		return fmt.Sprintf("%s %s %s\n", p, g.oneOf("+=", "-="), g.value(t))
	}
	return ""
}

// integerUpdate returns what follows the operand in a statement such as x += y.
func (g *generator) integerUpdate(t *typ) string {
	return g.choose(
		form{8, func() string {
			return g.oneOf(" += ", " += ", " -= ", " *= ", " ^= ", " |= ", " &= ", " &^= ") + g.value(t)
		}},
		form{2, func() string { return g.oneOf("++", "--") }},
		form{1, func() string { return g.shift(t, "=", 1) }},
		form{1, func() string { return g.division(t, "=", 1) }},
	)
}

// parallelAssignment often rotates its operands, which in a loop makes cycles among the registers' moves.
func (g *generator) parallelAssignment() string {
	first, ok := g.anyPlace(write)
	if !ok {
		return ""
	}
	places := []place{first}
	rotate := g.chance(60)
	for range g.between(1, 3) {
		p, ok := g.place(first.typ, write)
		if !rotate {
			p, ok = g.anyPlace(write)
		}
		if ok {
			places = append(places, p)
		}
	}
	n := len(places)
	return list(n, func(i int) string { return places[i].text }) + " = " + list(n, func(i int) string {
		if rotate {
			return places[(i+1)%n].text
		}
		return g.expr(places[i].typ, 1)
	}) + "\n"
}

// conditionalMove writes the branches that an optimiser can replace with a select.
func (g *generator) conditionalMove() string {
	v := g.pickVariable(write, func(t *typ) bool { return t.weight <= 2 })
	if v == nil {
		return ""
	}
	text := fmt.Sprintf("if %s {\n%s = %s\n}", g.condition(), v, g.expr(v.typ, g.rand.IntN(2)))
	if g.chance(40) {
		text += fmt.Sprintf(" else {\n%s = %s\n}", v, g.expr(v.typ, g.rand.IntN(2)))
	}
	return text + "\n"
}

func (g *generator) disturbance() string { return g.oneOf("collect()\n", "grow()\n", "grow()\n") }

// pressure keeps more values alive than there are registers, across a loop and a disturbance.
func (g *generator) pressure() string {
	kinds := pick(g, [][]kind{{intKind}, {floatKind}, {pointerKind, stringKind, sliceKind, interfaceKind}, {intKind, floatKind, pointerKind}})
	return "{\n" + g.scoped(func() string {
		var text string
		for range g.between(12, 34) {
			t := g.typeOfKind(kinds...)
			text += g.declareLocal(t, g.varying(t, 1))
		}
		return text + g.loop() + g.disturbance() + g.parallelAssignment()
	}) + "}\n"
}

// aliasing reads and writes one place around a store through a pointer that may or may not refer to it.
func (g *generator) aliasing() string {
	p, ok := g.anyPlace(write)
	if !ok {
		return ""
	}
	t := p.typ
	q, _ := g.place(t, write)
	if g.chance(20) {
		return fmt.Sprintf("swap(&%s, &%s)\n", p, q)
	}
	alias := g.name("alias")
	other := "&" + q.text
	if g.chance(95) { // or else gc 1.26 and 1.27 may lose a store through the alias, and a person must look
		other = "opaque(" + other + ")"
	}
	text := fmt.Sprintf("%s := either(%s, &%s, %s)\n", alias, g.condition(), p, other)
	for range g.between(2, 5) {
		at := g.oneOf(p.text, q.text, "*"+alias)
		if g.chance(50) {
			text += fmt.Sprintf("%s = %s\n", at, g.expr(t, 1))
		} else {
			text += g.declareLocal(t, at)
		}
	}
	return text + g.declareLocal(t, "*"+alias)
}

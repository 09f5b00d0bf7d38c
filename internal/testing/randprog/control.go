package randprog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A target is an enclosing statement that break, and for a loop continue, can name.
type target struct {
	label string // empty until a jump needs it: an unused label is an error
	loop  bool
}

// labelled returns the loop or switch that write returns, with a label if anything in it jumps to one.
func (g *generator) labelled(loop bool, write func() string) string {
	f, t := g.fn, &target{loop: loop}
	f.targets = append(f.targets, t)
	text := write()
	f.targets = f.targets[:len(f.targets)-1]
	if t.label != "" {
		return t.label + ":\n" + text
	}
	return text
}

// jump leaves a loop, a switch or the function, on some condition.
func (g *generator) jump() string {
	f := g.fn
	t := pick(g, f.targets)
	if t == nil || g.chance(10) {
		// An early return from a test would leave most of it unexecuted.
		if f.limit == testLimit || f.depth == 0 && g.chance(50) {
			return ""
		}
		return fmt.Sprintf("if %s {\n%s}\n", g.condition(), g.returnStatement())
	}
	word := "break"
	if t.loop && g.chance(60) {
		word = "continue"
	}
	if t != f.targets[len(f.targets)-1] || g.chance(20) {
		if t.label == "" {
			t.label = g.name("L")
		}
		word += " " + t.label
	}
	return fmt.Sprintf("if %s {\n%s\n}\n", g.condition(), word)
}

func (g *generator) ifStatement() string {
	text := fmt.Sprintf("if %s {\n%s}", g.condition(), g.block())
	switch {
	case g.chance(15):
		return text + " else " + g.ifStatement()
	case g.chance(50):
		return text + " else {\n" + g.block() + "}\n"
	}
	return text + "\n"
}

// repeated returns a block that will run at most that many times.
func (g *generator) repeated(trips int, vars ...*variable) string {
	trips = max(trips, 1)
	g.fn.trips *= trips
	defer func() { g.fn.trips /= trips }()
	return g.block(vars...)
}

// forStatement completes a loop from its header. The body starts with lead.
func (g *generator) forStatement(header, lead string, trips int, vars ...*variable) string {
	if !g.fn.affords(4 * trips) {
		return ""
	}
	return g.labelled(true, func() string {
		return fmt.Sprintf("for %s {\n%s%s}\n", header, lead, g.repeated(trips, vars...))
	})
}

func (g *generator) counter(t *typ) *variable {
	v := g.newVariable(t)
	v.fixed = true
	return v
}

// loop returns a loop of any form, or "" if the function cannot afford the one it chose.
func (g *generator) loop() string {
	return pick(g, []func() string{
		g.countedLoop, g.countedLoop, g.countedLoop, g.whileLoop, g.rangeInteger,
		g.rangeElements, g.rangeElements, g.rangeString, g.rangeChain,
	})()
}

// countedLoop may start near an end of its type's range, and wrap around.
func (g *generator) countedLoop() string {
	t := g.typeOfKind(intKind)
	i, n, step := g.counter(t), g.between(1, 7), g.between(1, 3)
	var header string
	switch g.rand.IntN(4) {
	case 0:
		header = fmt.Sprintf("%s := %s(0); %[1]s < %[3]s&7; %[1]s++", i, t, g.varying(t, 1))
		n = 7
	case 1:
		header = fmt.Sprintf("%s := %s(%d); %[1]s > 0; %[1]s--", i, t, n)
	case 2:
		header = fmt.Sprintf("%s := %s(1); %[1]s <= %[3]d; %[1]s += %[4]d", i, t, n*step, step)
	default:
		start := g.integerBits(t)
		header = fmt.Sprintf("%s := %s(%s); %[1]s != %[4]s; %[1]s += %[5]d", i, t, t.format(start), t.format(start+uint64(n*step)), step)
	}
	return g.forStatement(header+keepHeader, "", n, i)
}

// keepHeader stands where keep cannot, in the middle of a line.
const keepHeader = " /* keep */"

func (g *generator) whileLoop() string {
	i, n := g.counter(intType), g.between(1, 6)
	header, lead := fmt.Sprintf("%s < %d%s", i, n, keepHeader), i.name+"++"+keep
	if g.chance(50) {
		header, lead = "", fmt.Sprintf("if %s++; %[1]s > %d {%sbreak\n}\n", i, n, keep)
	}
	loop := g.forStatement(header, lead, n, i)
	if loop == "" {
		return ""
	}
	return fmt.Sprintf("%s := 0\n%s", i, loop)
}

func (g *generator) rangeInteger() string {
	t := g.typeOfKind(intKind)
	i, bound := g.newVariable(t), fmt.Sprintf("%s & 7", g.varying(t, 1))
	switch g.rand.IntN(4) {
	case 0:
		return g.forStatement("range "+bound+keepHeader, "", 7)
	case 1:
		bound = "upTo(" + bound + ")"
	}
	return g.forStatement(fmt.Sprintf("%s := range %s%s", i, bound, keepHeader), "", 7, i)
}

// rangeElements ranges over an array, which is copied, or a pointer to one or a slice, which are not.
func (g *generator) rangeElements() string {
	p, ok := g.placeOfKind(address, arrayKind, sliceKind)
	if !ok {
		return ""
	}
	over, trips := p.text, p.typ.length
	if p.typ.kind == sliceKind {
		over, trips = g.oneOf(over, over, "backward("+over+")"), maxLen
	} else if p.typ.core == nil && g.chance(40) {
		over = "&" + over
	}
	i, v := g.newVariable(intType), g.newVariable(p.typ.elem)
	if g.chance(25) {
		return g.forStatement(fmt.Sprintf("%s := range %s", i, over), "", trips, i)
	}
	return g.forStatement(fmt.Sprintf("%s, %s := range %s", i, v, over), "", trips, i, v)
}

func (g *generator) rangeString() string {
	i, r, s := g.newVariable(intType), g.newVariable(int32Type), g.varying(stringType, 1)
	if g.chance(30) {
		r.typ, s = uint8Type, "[]byte("+s+")"
	}
	return g.forStatement(fmt.Sprintf("%s, %s := range %s", i, r, s), "", 20, i, r)
}

// rangeChain builds a linked list and ranges over its iterator method.
func (g *generator) rangeChain() string {
	t, chain, n := g.anyType(), g.name("chain"), g.between(1, 4)
	if !g.affordsInstance(t) {
		return ""
	}
	text := fmt.Sprintf("var %s chain[%s]\n", chain, t)
	for range n {
		text += fmt.Sprintf("%s.push(%s)\n", chain, g.expr(t, 1))
	}
	text += chain + ".reverse()\n" + g.disturbance()
	v := g.newVariable(t)
	loop := g.forStatement(fmt.Sprintf("%s := range %s.all", v, chain), "", n, v)
	if loop == "" {
		return ""
	}
	return text + loop
}

// gotoStatement jumps forward over a block, or into the middle of a cycle, which no for statement can do.
func (g *generator) gotoStatement() string {
	const trips = 3
	top, middle := g.name("L"), g.name("L")
	skip := fmt.Sprintf("if %s {\ngoto %s\n}\n", g.condition(), middle)
	if g.chance(40) || !g.fn.affords(8*trips) {
		return fmt.Sprintf("%s{\n%s}\n%s:\n{\n%s}\n", skip, g.block(), middle, g.block())
	}
	n := g.name("n")
	cycle := fmt.Sprintf("%s:\n{\n%s}\n%s:\n{\n%s}\n", top, g.repeated(trips), middle, g.repeated(trips))
	return fmt.Sprintf("%s := 0\n%s%sif %[1]s++; %[1]s < %[4]d {%sgoto %s\n}\n", n, skip, cycle, trips, keep, top)
}

func (g *generator) switchStatement() string {
	tag, cases := g.switchCases()
	clauses := make([]string, 0, len(cases)+1)
	for len(cases) > 0 {
		n := min(len(cases), pick(g, []int{1, 1, 1, 2, 3}))
		clauses, cases = append(clauses, "case "+strings.Join(cases[:n], ", ")), cases[n:]
	}
	if g.chance(70) {
		clauses = slices.Insert(clauses, g.rand.IntN(len(clauses)+1), "default")
	}
	return g.labelled(false, func() string {
		text := "switch " + tag + " {\n"
		for i, clause := range clauses {
			text += clause + ":\n" + g.caseBody(len(clauses))
			if i < len(clauses)-1 && g.chance(15) {
				text += "fallthrough\n"
			}
		}
		return text + "}\n"
	})
}

// caseBody keeps the cases of a large switch small.
func (g *generator) caseBody(clauses int) string {
	if g.rand.IntN(clauses) < 2 {
		return g.block()
	}
	return g.scoped(g.assignment)
}

// switchCases returns a tag and distinct cases, some of which it is likely to match.
func (g *generator) switchCases() (tag string, cases []string) {
	add := func(c string) {
		if !slices.Contains(cases, c) {
			cases = append(cases, c)
		}
	}
	t := g.typeOfKind(intKind)
	switch g.rand.IntN(6) {
	case 0:
		for range g.between(1, 4) {
			add(g.condition())
		}
		return "", cases
	case 1:
		for range g.between(2, 12) {
			add(strconv.Quote(pick(g, stringConstants)))
		}
		return g.varying(stringType, 1), cases
	case 2: // sparse, for a binary search
		for range g.between(2, 14) {
			add(t.format(g.integerBits(t)))
		}
		return fmt.Sprintf("either(%s, %s, %s)", g.condition(), g.varying(t, 1), pick(g, cases)), cases
	}
	// Dense, for a jump table. The tag can fall on either side of it, and the table can span a wrap-around.
	base, n := g.integerBits(t), g.between(4, 15)
	for _, i := range g.rand.Perm(n) {
		if len(cases) == 0 || g.chance(90) {
			add(t.format(base + 1 + uint64(i)))
		}
	}
	return fmt.Sprintf("%s&15 + %s", g.varying(t, 1), t.convert(t.format(base))), cases
}

func (g *generator) typeSwitch() string {
	iface, x := g.typeOfKind(interfaceKind), g.name("x")
	subject := g.varying(iface, 1)
	order := g.rand.Perm(len(iface.dynamic))
	return g.labelled(false, func() string {
		text := fmt.Sprintf("switch %s := %s.(type) {\n", x, subject)
		for len(order) > 0 && g.chance(85) {
			t := iface.dynamic[order[0]]
			clause := t.name
			if order = order[1:]; len(order) > 0 && g.chance(20) {
				clause, t, order = clause+", "+iface.dynamic[order[0]].name, iface, order[1:]
			}
			text += fmt.Sprintf("case %s:\n%s", clause, g.scoped(func() string {
				return g.declareLocal(t, x) + g.caseBody(len(iface.dynamic))
			}))
		}
		return text + fmt.Sprintf("default:\n_ = %s\n%s}\n", x, g.block())
	})
}

// assertion tests an interface for a concrete type or for another interface.
func (g *generator) assertion() string {
	from := g.typeOfKind(interfaceKind)
	subject := g.varying(from, 1)
	if g.chance(60) {
		v := g.newVariable(pick(g, from.dynamic))
		return fmt.Sprintf("if %s, ok := %s.(%s); ok {\n%s}\n", v, subject, v.typ, g.block(v))
	}
	// The result may hold a later type than its own. Stored, it could close a cycle, so it stays private.
	to, x := g.typeOfKind(interfaceKind), g.name("x")
	body := fmt.Sprintf("note(%s)\n", to.sum(x))
	if m := pick(g, to.methods); m.name != "" {
		if fn := (&function{name: x + "." + m.name, sig: m.sig, cost: leafLimit, dynamic: true}); g.callable(fn) {
			body += g.scoped(func() string { return g.bindResults(g.call(fn, 1)) })
		}
	}
	return fmt.Sprintf("if %s, ok := %s.(%s); ok {\n%s}\n", x, subject, to, body)
}

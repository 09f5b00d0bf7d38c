package randprog

import "fmt"

// attempt calls a closure that is likely to panic, and recovers. What the closure stored before the panic
// must be there afterwards, and what it would have stored later must not.
func (g *generator) attempt() string {
	s := shape{sig: signature{results: g.tuple(g.between(0, 2))}, recovers: true}
	s.first = func() string { return g.assignment() + g.hazard() + g.assignment() }
	return g.bindResults(g.call(g.closure(g.inner(), s), 0))
}

// deferRecover returns the defer statement that protects a function. The handler may change the results.
func (g *generator) deferRecover() string {
	f := &frame{leaf: true, room: g.rand.IntN(2), limit: leafLimit}
	handler := g.funcText(f, shape{first: func() string { return "notePanic(recover())" + keep }})
	g.fn.spend(f.cost)
	return "defer func" + handler + "()\n"
}

// hazard returns statements that may panic, each for one reason only.
func (g *generator) hazard() string {
	return "{\n" + g.scoped(func() string {
		return g.choose(
			form{7, g.nilHazard},
			form{5, g.guardedIndex},
			form{5, g.indexLoop},
			form{4, g.computedIndex},
			form{4, g.sliceHazard},
			form{3, g.arithmeticHazard},
			form{2, g.assertionHazard},
			form{1, func() string {
				return fmt.Sprintf("if %s {\npanic(%s)\n}\n", g.condition(), g.value(uint64Type))
			}},
		)
	}) + "}\n"
}

// maybeNil declares a private variable of type t that is sometimes nil.
func (g *generator) maybeNil(t *typ) (name, decl string) {
	name = g.name("maybe")
	return name, fmt.Sprintf("var %s %s\nif %s {\n%[1]s = %[4]s\n}\n", name, t, g.condition(), g.varying(t, 1))
}

func (g *generator) nilHazard() string {
	t := g.typeOfKind(pointerKind, mapKind, funcKind, interfaceKind)
	if array := g.typeOfKind(arrayKind); g.chance(25) && !array.sizeless() {
		t = g.pointerType(array)
	}
	x, decl := g.maybeNil(t)
	var fn *function
	switch t.kind {
	case pointerKind:
		p := pointee(x, t.elem)
		if p.typ.kind == arrayKind && g.chance(50) {
			return decl + g.arrayThrough(x, t.elem)
		}
		if p.typ.kind == structKind || p.typ.kind == arrayKind {
			p, _ = g.step(p, func(*typ) bool { return true })
		}
		switch g.rand.IntN(4) {
		case 0:
			return decl + fmt.Sprintf("%s = %s\n", p, g.expr(p.typ, 1))
		case 1: // the check must outlive the load
			return decl + fmt.Sprintf("_ = %s\n", g.oneOf("*"+x, "&"+p.text))
		}
		return decl + g.declareLocal(p.typ, p.text)
	case mapKind:
		return decl + fmt.Sprintf("if len(%s) < %d {\n%[1]s[%[3]s] = %s\n}\n", x, maxLen, g.key(t, 0), g.expr(t.elem, 1))
	case funcKind:
		fn = &function{name: x, sig: t.sig}
	case interfaceKind:
		if m := pick(g, t.methods); m.name != "" {
			fn = &function{name: x + "." + m.name, sig: m.sig}
		}
	}
	if fn == nil {
		return ""
	}
	if fn.cost, fn.dynamic = leafLimit, true; !g.callable(fn) {
		return ""
	}
	return decl + g.bindResults(g.call(fn, 1))
}

// arrayThrough uses an array of type t through the pointer p without loading from it. Whether a nil p panics then
// depends on the construct, and on whether the array's length is a constant.
func (g *generator) arrayThrough(p string, t *typ) string {
	array := g.oneOf("*"+p, "*"+p, "*same("+p+")")
	if t.core == nil && g.chance(25) {
		array = p
	}
	return g.choose(
		form{2, func() string { return fmt.Sprintf("for range %s {\nnote(1)\n}\n", array) }},
		form{2, func() string { return fmt.Sprintf("for i := range %s {\nnote(uint64(i))\n}\n", array) }},
		form{1, func() string { return fmt.Sprintf("for i, _ := range %s {\nnote(uint64(i))\n}\n", array) }},
		form{1, func() string { return fmt.Sprintf("note(uint64(%s(%s)))\n", g.oneOf("len", "cap"), array) }},
		// Not the result of a generic call, which makes gc 1.26 fail if t is a type parameter.
		form{1, func() string { return fmt.Sprintf("note(uint64(len((*%s)[:])))\n", p) }},
	)
}

// sequence declares a private slice or string, which may be empty, and returns the type of its elements.
func (g *generator) sequence() (name, decl string, t, elem *typ) {
	name = g.name("s")
	if g.chance(25) {
		return name, fmt.Sprintf("%s := substring(%s, 0, %d)\n", name, g.varying(stringType, 1), g.rand.IntN(maxLen)), stringType, uint8Type
	}
	t = g.typeOfKind(sliceKind)
	return name, fmt.Sprintf("%s := %s%s\n", name, g.varying(t, 1), g.oneOf("", "", "", "[1:]")), t, t.elem
}

// nearby returns a small integer of type t, which may be negative or else huge.
func (g *generator) nearby(t *typ) string {
	return fmt.Sprintf("(%s&%s - %s)", g.varying(t, 1), g.oneOf("1", "3", "7"), g.oneOf("0", "0", "0", "1"))
}

func (g *generator) offset() string { return g.oneOf("", "", "", "+1", "-1", "+2") }

// guardedIndex indexes under a test that proves the index in range, or just fails to.
func (g *generator) guardedIndex() string {
	s, decl, _, elem := g.sequence()
	i, t := g.name("i"), pick(g, []*typ{intType, g.typeOfKind(intKind)})
	decl += fmt.Sprintf("%s := %s\n", i, g.oneOf(g.nearby(t), t.convert("len("+s+")"+g.offset())))
	lower := g.oneOf(i+" >= 0 && ", i+" > 0 && ", "")
	upper := fmt.Sprintf("%s(%s) %s %[1]s(len(%[4]s)%s)", g.oneOf("int", "int", "uint", "uint8"), i, g.oneOf("<", "<", "<=", "!="), s, g.offset())
	index := i + g.offset()
	if g.chance(25) {
		lower, upper, index = "", fmt.Sprintf("len(%s) %s %d", s, pick(g, comparisons), g.rand.IntN(4)), fmt.Sprint(g.rand.IntN(4))
		decl += "_ = " + i + "\n"
	}
	use := fmt.Sprintf("note(%s)\n", elem.sum(s+"["+index+"]"))
	if g.chance(20) {
		return decl + fmt.Sprintf("if !(%s%s) {\nnote(1)\n} else {\n%s}\n", lower, upper, use)
	}
	return decl + fmt.Sprintf("if %s%s {\n%s}\n", lower, upper, use)
}

// indexLoop walks a sequence with bounds that are right, or off by one. It may shorten the sequence under
// the loop's feet.
func (g *generator) indexLoop() string {
	if !g.fn.affords(maxLen) {
		return ""
	}
	g.fn.spend(maxLen)
	s, decl, _, elem := g.sequence()
	length := "len(" + s + ")"
	header := g.oneOf(
		fmt.Sprintf("i := %s; i %s %s%s; %s", g.oneOf("0", "0", "1", "-1"), g.oneOf("<", "<", "<="), length, g.offset(), g.oneOf("i++", "i += 2")),
		fmt.Sprintf("i := %s%s; i %s 0; i--", length, g.oneOf("-1", "-1", ""), g.oneOf(">=", ">")),
		"i := range "+s,
		"i := range "+length+g.offset(),
	)
	shorten := ""
	if g.chance(20) {
		shorten = fmt.Sprintf("if i == %d {\n%s = %[2]s[:len(%[2]s)/2]\n}\n", g.rand.IntN(3), s)
	}
	return decl + fmt.Sprintf("for %s%s {\n%snote(%s)\n}\n", header, keepHeader, shorten, elem.sum(s+"[i"+g.offset()+"]"))
}

// computedIndex indexes an array with an expression whose range is about the array's length.
func (g *generator) computedIndex() string {
	t, table := g.typeOfKind(intKind), g.name("table")
	x, shift := g.varying(t, 1), g.between(1, 5)
	n := 1 << shift
	index := g.oneOf(
		fmt.Sprintf("%s & %d", x, n-1),
		fmt.Sprintf("%s %% %d", x, n),
		fmt.Sprintf("%s >> %d", x, t.bits-shift),
		fmt.Sprintf("min(%s, %d)", x, n-1),
		fmt.Sprintf("%s&%d + 1", x, n-1),
		fmt.Sprintf("uint8(%s) / %d", x, 256/n),
	)
	return fmt.Sprintf("var %s [%d]uint8\n%[1]s[%[3]s]++\nnote(sumString(string(%[1]s[:])))\n", table, n+g.between(-1, 1), index)
}

// sliceHazard slices with bounds in any order, or converts to an array that may be too long.
func (g *generator) sliceHazard() string {
	s, decl, t, elem := g.sequence()
	// With two bounds wrong, the message shows which was checked first. Graft follows gc in that too.
	i, j, k := g.nearby(g.typeOfKind(intKind)), g.nearby(intType), g.nearby(g.typeOfKind(intKind))
	bounds := g.oneOf(i+":", ":"+j, i+":"+j)
	if t.kind == sliceKind {
		switch g.rand.IntN(4) {
		case 0:
			bounds = i + ":" + j + ":" + k
		case 1:
			array := fmt.Sprintf(g.oneOf("[%d]%s", "(*[%d]%s)"), g.between(1, 4), elem)
			return decl + g.declareLocal(elem, fmt.Sprintf("%s(%s)[0]", array, s))
		}
	}
	return decl + fmt.Sprintf("note(%s)\n", t.sum(s+"["+bounds+"]"))
}

func (g *generator) arithmeticHazard() string {
	t := g.integerType()
	x := g.varying(t, 1)
	result := g.oneOf(x+" / "+g.nearby(t), x+" % "+g.nearby(t), x+g.oneOf(" << ", " >> ")+g.nearby(g.integerType()))
	if g.chance(25) { // the check must outlive the arithmetic
		return "_ = " + result + "\n"
	}
	return g.declareLocal(t, result)
}

func (g *generator) assertionHazard() string {
	t := g.typeOfKind(interfaceKind)
	x, decl := g.maybeNil(t)
	switch g.rand.IntN(4) {
	case 0: // the dynamic type may not be comparable
		return decl + g.declareLocal(boolType, x+" == "+g.oneOf(x, g.atom(t)))
	case 1:
		return decl + fmt.Sprintf("_ = %s.(%s)\n", x, g.typeOfKind(interfaceKind))
	}
	to := pick(g, t.dynamic)
	return decl + g.declareLocal(to, fmt.Sprintf("%s.(%s)", x, to))
}

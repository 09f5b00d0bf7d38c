package randprog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A meddler is a closure that changes the operands of one statement, and is called in the middle of it:
//
//	meddle7 := opaque(func() { v1++; v2 = ... })
//	v2[v1&1] = v1 + after(meddle7, v3)
//
// The spec does not say whether v1 is read before or after the call. Real programs depend on what gc does
// all the same, so Graft must do that too.
//
// The statement is written first, by the ordinary grammar, and the meddler from the places that it mentions.
// Any order of evaluation must be free of panics. So a slice is indexed by zero only, unless it is roomy.
type meddler struct {
	name   string
	places []place
	roomy  []string // the variables that are declared for this statement, and always have three elements
}

// mention tells the meddler, if there is one, of an operand p that is reached from v.
func (g *generator) mention(v *variable, p place) {
	m := g.fn.meddler
	if m != nil && !v.fixed && !strings.Contains(p.text, m.name) && !slices.Contains(m.places, p) {
		m.places = append(m.places, p)
	}
}

// meddled returns a statement whose calls change the operands beside them.
func (g *generator) meddled() string {
	const cost = 20
	if !g.fn.affords(cost) {
		return ""
	}
	g.fn.spend(cost)
	return "{\n" + g.scoped(func() string {
		m := &meddler{name: g.name("meddle")}
		var text string
		var sequence *variable
		if g.chance(50) {
			t := pick(g, []*typ{stringType, g.typeOfKind(sliceKind), g.typeOfKind(sliceKind)})
			value := g.roomyValue(t)
			sequence = g.bind(t)
			sequence.roomy = true
			m.roomy = append(m.roomy, sequence.name)
			text = fmt.Sprintf("%s := %s\n", sequence, value)
		}

		statement := g.statementCalling(m, sequence)
		// If gc could inline the meddler, its order would depend on whether it did. Graft does not follow that.
		return text + fmt.Sprintf("%s := opaque(func() {\n%s})\n", m.name, g.meddlerBody(m, statement)) + statement
	}) + "}\n"
}

// statementCalling writes statements until one of them calls m.
func (g *generator) statementCalling(m *meddler, sequence *variable) string {
	f, scope := *g.fn, g.scope
	for {
		// A jump out of a statement that is then dropped would leave its target with an unused label.
		g.fn.meddler, g.fn.targets = m, nil
		statement := g.meddledStatement(sequence)
		if strings.Contains(statement, m.name) {
			g.fn.meddler, g.fn.targets = nil, f.targets
			return statement
		}
		*g.fn, g.scope, m.places = f, scope, nil
	}
}

// roomyValue returns a new string or slice of type t that has three elements.
func (g *generator) roomyValue(t *typ) string {
	if t.kind == stringKind {
		return fmt.Sprintf("%s + %q", t.from("tick()"), g.oneOf("ab", "cd", "ef"))
	}
	return fmt.Sprintf("%s{%s}", t, list(3, func(int) string { return t.elem.from("tick()") }))
}

// meddlerBody changes some of the places that the statement has, and records that it ran.
func (g *generator) meddlerBody(m *meddler, statement string) string {
	const maxChanged = 4
	places := slices.DeleteFunc(m.places, func(p place) bool {
		return !strings.Contains(statement, cmp.Or(p.pointer, p.text))
	})
	g.rand.Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
	var body strings.Builder
	for _, p := range places[:min(len(places), maxChanged)] {
		switch {
		case p.typ.kind == sliceKind && g.chance(40):
			fmt.Fprintf(&body, "%s[0] = opaque(%s)\n", p, p.typ.elem.from("tick()"))
		case p.typ.kind == mapKind && g.chance(40):
			fmt.Fprintf(&body, "clear(%s)\n", p)
		case slices.Contains(m.roomy, p.text):
			fmt.Fprintf(&body, "%s = %s\n", p, g.roomyValue(p.typ))
		case p.typ.kind == intKind:
			fmt.Fprintf(&body, "%s++\n", p)
		case p.typ.kind == boolKind:
			fmt.Fprintf(&body, "%s = !%[1]s\n", p)
		case p.typ.kind == interfaceKind: // gc's order changes if inlining tells it the dynamic type
			fmt.Fprintf(&body, "%s = opaque(%s)\n", p, p.typ.from("tick()"))
		default:
			fmt.Fprintf(&body, "%s = %s\n", p, p.typ.from("tick()"))
		}
	}
	if g.chance(15) {
		body.WriteString(g.disturbance())
	}
	return body.String() + "note(1)\n"
}

// meddlingCall returns an expression of type t that has effects.
func (g *generator) meddlingCall(t *typ) string {
	m := g.fn.meddler
	return g.choose(
		form{6, func() string { return fmt.Sprintf("%s(%s, %s)", g.oneOf("after", "opaqueAfter"), m.name, g.atom(t)) }},
		form{2, func() string { return fmt.Sprintf("func() %s { %s(); return %s }()", t, m.name, g.atom(t)) }},
		form{1, func() string { return fmt.Sprintf("(<-ready(after(%s, %s)))", m.name, g.atom(t)) }},
		form{2, func() string {
			p, ok := g.place(t, write)
			if !ok {
				return ""
			}
			return fmt.Sprintf("replace(&%s, %s)", p, t.from("tick()"))
		}},
	)
}

// meddledIndex returns an expression that is 0 or 1, and that the meddler can change or is called from.
func (g *generator) meddledIndex() string {
	index := "tick()"
	if v := g.indexVariable(); v != nil {
		index = v.name
	}
	if g.chance(30) {
		index = fmt.Sprintf("after(%s, %s)", g.fn.meddler.name, index)
	}
	return index + "&1"
}

// meddledStatement returns any statement that has several operands. The roomy sequence may be nil.
func (g *generator) meddledStatement(sequence *variable) string {
	return g.choose(
		form{6, g.assignment},
		form{4, g.update},
		form{4, g.parallelAssignment},
		form{3, g.declaration},
		form{3, g.tupleDeclaration},
		form{6, g.callStatement},
		form{4, g.mapStatement},
		form{3, g.appendStatement},
		form{2, g.returnTuple},
		form{2, g.sendStatement},
		form{3, g.commaOK},
		form{1, g.conditionalMove},
		form{1, g.deferStatement},
		form{1, g.switchStatement},
		form{6, func() string {
			if sequence == nil {
				return ""
			}
			return g.sliceExpression(sequence)
		}},
	)
}

// sliceExpression slices or indexes a roomy variable.
func (g *generator) sliceExpression(v *variable) string {
	g.mention(v, place{text: v.name, typ: v.typ})
	low, high := g.meddledIndex(), "2+"+g.meddledIndex()
	bounds := []string{low + ":", ":" + high, low + ":" + high}
	if v.typ.kind == sliceKind {
		bounds = append(bounds, low+":2:"+high)
	} else if g.chance(25) {
		return g.declareLocal(uint8Type, fmt.Sprintf("%s[%s]", v, low))
	}
	return g.declareLocal(v.typ, fmt.Sprintf("%s[%s]", v, pick(g, bounds)))
}

// appendStatement appends to a slice, which may be an element of a map.
func (g *generator) appendStatement() string {
	m := pickWhere(g, g.types, func(t *typ) bool { return t.kind == mapKind && t.elem.kind == sliceKind })
	if m != nil && g.chance(50) {
		table, key := g.name("table"), g.key(m, 0)
		text := fmt.Sprintf("%s := %s\n", table, m.from("tick()"))
		text += fmt.Sprintf("%s[%s] = append(%[1]s[%[2]s], %s)\n", table, key, g.appended(m.elem))
		return text + fmt.Sprintf("note(%s)\n", m.sum(table))
	}
	t := g.typeOfKind(sliceKind)
	p, ok := g.place(t, write)
	if !ok {
		return g.declareLocal(t, fmt.Sprintf("clip(append(%s, %s))", g.varying(t, 0), g.appended(t)))
	}
	return fmt.Sprintf("if len(%s) < %d {\n%[1]s = append(%[1]s, %[3]s)\n%[1]s = clip(%[1]s)%[4]s}\n", p, maxLen, g.appended(t), keep)
}

// returnTuple returns several operands from a closure.
func (g *generator) returnTuple() string {
	types := []*typ{g.anyType(), g.anyType()}
	return g.bindResults(fmt.Sprintf("func() (%s) {\nreturn %s\n}()", typeList(types), g.values(types)), types)
}

// sendStatement sends on one of two channels, and observes which got what.
func (g *generator) sendStatement() string {
	t, lanes := g.anyType(), g.name("lanes")
	text := fmt.Sprintf("%s := [2]chan %s{make(chan %[2]s, 1), make(chan %[2]s, 1)}\n", lanes, t)
	send := fmt.Sprintf("%s[%s] <- %s", lanes, g.meddledIndex(), g.varying(t, 1))
	text += fmt.Sprintf(g.oneOf("%s\n", "select {\ncase %s:\n}\n", "select {\ncase %s:\ndefault:\n}\n"), send)
	return text + fmt.Sprintf("note(uint64(len(%s[0])))\nnote(%s)\n", lanes, t.sum(fmt.Sprintf("<-%s[len(%[1]s[1])]", lanes)))
}

// commaOK assigns both results of an index, a receive or an assertion.
func (g *generator) commaOK() string {
	m := g.typeOfKind(mapKind)
	t := m.elem
	value := g.choose(
		form{2, func() string {
			if !t.plain() {
				return "" // a missing key would give a value that is not full
			}
			return fmt.Sprintf("%s[%s]", g.varying(m, 0), g.key(m, 1))
		}},
		form{1, func() string { return fmt.Sprintf("<-ready(%s)", g.varying(t, 1)) }},
		form{1, func() string { return fmt.Sprintf("any(%s).(%s)", g.varying(t, 1), t) }},
	)
	return g.bindResults(value, []*typ{t, boolType})
}

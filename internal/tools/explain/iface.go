package explain

// This file notes conversions to interfaces, and type assertions. An interface is two
// words: a type or an itab, and the data. What lowering calls a boxing is the making of
// those words from a value of another type.

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// noteConversions notes of each conversion to an interface whether it allocates.
func (e *explainer) noteConversions() {
	for _, b := range e.boxings {
		var box *allocation // the copy that the data word points to, if one is made
		place := diagram.Static
		var verdict string
		switch {
		case b.Data == lower.BoxDirect:
			verdict = "does not allocate: the value is one pointer, and is the data word"
		case b.Data == lower.BoxStatic && b.From.Size() == 0:
			verdict = "does not allocate: the value has no size"
		case b.Data == lower.BoxStatic:
			verdict = "does not allocate: the data word points to static data"
		default:
			box = e.objects[objectKey{b.Site, b.Object}]
			place = box.place()
			verdict = describeBox(box)
		}
		n := e.note(b.Site, KindConversion, "%s to %s %s", e.describeOperand(b), e.typeName(b.To), verdict)
		e.attachObject(n, box)
		if place != diagram.Registers {
			n.diagram = e.drawConversion(b, place)
		}
	}
}

// describeBox says what the copy of a converted value costs.
func describeBox(box *allocation) string {
	switch box.place() {
	case diagram.Heap:
		return "allocates " + byteCount(box.Size) + " for a copy" + unlessStatic(box)
	case diagram.Stack:
		return "does not allocate: the copy stays on the stack"
	}
	return "does not allocate: the copy is optimised away"
}

// describeOperand names what is converted: by its source and type, or by its type alone
// where the position is that of what it is assigned to, or stands for several values.
func (e *explainer) describeOperand(b lower.Boxing) string {
	var x ast.Expr
	cur := e.enclosing(b.Pos)
	if call, ok := cur.Node().(*ast.CallExpr); ok && call.Lparen == b.Pos && e.pkg.Info.Types[call.Fun].IsType() {
		x = call.Args[0] // an explicit conversion
	}
	// Otherwise it is the largest expression that starts at the position.
	for ; cur.Node() != nil && cur.Node().Pos() == b.Pos; cur = cur.Parent() {
		if isAssignedTo(cur) {
			return e.typeName(b.From)
		}
		if outer, ok := cur.Node().(ast.Expr); ok && e.isValue(outer) {
			x = outer
		}
	}
	if x == nil {
		return e.typeName(b.From)
	}
	return exprText(x) + " (" + e.typeName(b.From) + ")"
}

func isAssignedTo(cur inspector.Cursor) bool {
	role, _ := cur.ParentEdge()
	return role == edge.AssignStmt_Lhs || role == edge.RangeStmt_Key || role == edge.RangeStmt_Value
}

// isValue reports whether x has exactly one value.
func (e *explainer) isValue(x ast.Expr) bool {
	tv := e.pkg.Info.Types[x]
	_, isTuple := tv.Type.(*types.Tuple)
	return tv.Type != nil && tv.IsValue() && !isTuple
}

// unlessStatic names the values for which the runtime has a static copy.
func unlessStatic(box *allocation) string {
	switch {
	case box.boxer == nil:
		return ""
	case box.boxer.Name == abi.ConvTString.String():
		return ", unless the string is empty"
	case box.boxer.Name == abi.ConvTSlice.String():
		return ", unless the slice is nil"
	}
	return ", unless its bits are a number below 256"
}

// firstWord names the first word of a value of iface.
func firstWord(iface *concrete.Type) string {
	if iface.IsEmptyInterface() {
		return "type"
	}
	return "itab"
}

// drawFirstWord adds what that word points to when iface holds a t.
func (e *explainer) drawFirstWord(d *diagram.Diagram, t, iface *concrete.Type) *diagram.Box {
	if iface.IsEmptyInterface() {
		descriptor := d.Box("type "+e.typeName(t), diagram.Anywhere)
		descriptor.Row("kind", t.Kind.String())
		descriptor.Row("size", fmt.Sprint(t.Size()))
		return descriptor
	}
	tab := d.Box("itab", diagram.Anywhere)
	tab.Row("inter", e.typeName(iface))
	tab.Row("type", e.typeName(t))
	const maxMethods = 6
	for i, m := range iface.Methods() {
		if i == maxMethods {
			tab.Row("…")
			break
		}
		tab.Row(fmt.Sprintf("fun[%d]", i), m.Name)
	}
	return tab
}

func (e *explainer) drawConversion(b lower.Boxing, place diagram.Place) *diagram.Diagram {
	d := new(diagram.Diagram)
	words := d.Box(e.typeName(b.To), diagram.Anywhere)
	words.Arrow(e.drawFirstWord(d, b.From, b.To), firstWord(b.To))
	if b.Data == lower.BoxDirect {
		words.Row("data", "the "+e.typeName(b.From)+" itself")
		return d
	}
	data := d.Box("copy", place)
	data.Row(e.typeName(b.From), byteCount(b.From.Size()))
	words.Arrow(data, "data")
	return d
}

// noteAssertions notes what each type assertion does at run time.
func (e *explainer) noteAssertions() {
	for _, a := range e.assertions {
		from, to := e.typeName(a.From), e.typeName(a.To)
		n := e.note(a.Site, KindAssertion, "%s to %s ", from, to)
		switch {
		case a.To.IsEmptyInterface():
			n.Text += "only checks that the " + firstWord(a.From) + " word is not nil"
		case a.To.IsInterface():
			n.Text += "looks up the itab of the dynamic type for " + to
			if !a.From.IsEmptyInterface() {
				n.Details = []string{"the type comes from the operand's own itab"}
			}
			n.Details = append(n.Details, "a cache is tried first, then the runtime's table, which makes the itab if it has none")
			n.diagram = e.drawLookup(a)
		case !a.To.Implements(a.From):
			n.Text += "always fails: " + to + " does not implement " + from
		case a.From.IsEmptyInterface():
			n.Text += "compares the type word with the address of the descriptor of " + to
			n.diagram = e.drawComparison(a)
		default:
			n.Text += "compares the itab word with the address of the itab for this pair"
			n.diagram = e.drawComparison(a)
		}
	}
}

// drawComparison shows an assertion to a type that is no interface.
func (e *explainer) drawComparison(a lower.Assertion) *diagram.Diagram {
	d := new(diagram.Diagram)
	words := d.Box(e.typeName(a.From), diagram.Anywhere)
	words.Arrow(e.drawFirstWord(d, a.To, a.From), firstWord(a.From), "== ?")
	words.Row("data")
	return d
}

// drawLookup shows an assertion to an interface: the way from the operand to its
// dynamic type, and from there to the new itab.
func (e *explainer) drawLookup(a lower.Assertion) *diagram.Diagram {
	d := new(diagram.Diagram)
	words := d.Box(e.typeName(a.From), diagram.Anywhere)
	hasType := words
	if !a.From.IsEmptyInterface() {
		hasType = d.Box("itab", diagram.Anywhere)
		words.Arrow(hasType, "itab")
	}
	descriptor := d.Box("type", diagram.Anywhere)
	hasType.Arrow(descriptor, "type")
	words.Row("data")
	cache := d.Box("cache for "+e.typeName(a.To), diagram.Static)
	descriptor.Arrow(cache, "hash")
	cache.Row("hit", "the new itab")
	cache.Row("miss", "runtime.getitab")
	return d
}

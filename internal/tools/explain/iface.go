package explain

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

func (e *explainer) noteConversions() {
	for _, b := range e.boxings {
		var box *allocation
		place, verdict := diagram.Static, ""
		switch {
		case b.Data == lower.BoxDirect:
			verdict = "does not allocate: the value is one pointer, and is the data word"
		case b.Data == lower.BoxStatic && b.From.Size() == 0:
			verdict = "does not allocate: the value has no size"
		case b.Data == lower.BoxStatic:
			verdict = "does not allocate: the data word points to static data"
		default:
			box = e.objects[objectKey{b.Site, b.Object}]
			switch place = box.place(); place {
			case diagram.Heap:
				verdict = "allocates " + bytes(box.Size) + " for a copy" + exception(box)
			case diagram.Stack:
				verdict = "does not allocate: the copy stays on the stack"
			default:
				verdict = "does not allocate: the copy is optimised away"
			}
		}
		n := e.note(b.Site, KindConversion, "%s to %s %s", e.operand(b), e.typeName(b.To), verdict)
		if e.claim(n, box); place != diagram.Registers {
			n.diagram = e.drawConversion(b, place)
		}
	}
}

// operand names what is converted: by its source and type, or by its type alone
// where the position is that of what it is assigned to, or stands for several values.
func (e *explainer) operand(b lower.Boxing) string {
	var x ast.Expr
	cur := e.enclosing(b.Pos)
	if call, ok := cur.Node().(*ast.CallExpr); ok && call.Lparen == b.Pos && e.pkg.Info.Types[call.Fun].IsType() {
		x = call.Args[0]
	}
	for ; cur.Node() != nil && cur.Node().Pos() == b.Pos; cur = cur.Parent() {
		if role, _ := cur.ParentEdge(); role == edge.AssignStmt_Lhs || role == edge.RangeStmt_Key || role == edge.RangeStmt_Value {
			return e.typeName(b.From)
		} else if outer, ok := cur.Node().(ast.Expr); ok && e.isValue(outer) {
			x = outer
		}
	}
	if x == nil {
		return e.typeName(b.From)
	}
	return source(x) + " (" + e.typeName(b.From) + ")"
}

func (e *explainer) isValue(x ast.Expr) bool {
	tv := e.pkg.Info.Types[x]
	_, isTuple := tv.Type.(*types.Tuple)
	return tv.Type != nil && tv.IsValue() && !isTuple
}

// exception names the values for which the runtime has a static copy.
func exception(box *allocation) string {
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
	const most = 6
	for i, m := range iface.Methods() {
		if i == most {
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
	data.Row(e.typeName(b.From), bytes(b.From.Size()))
	words.Arrow(data, "data")
	return d
}

func (e *explainer) noteAssertions() {
	for _, a := range e.assertions {
		from, to := e.typeName(a.From), e.typeName(a.To)
		n := e.note(a.Site, KindAssertion, "%s to %s ", from, to)
		d := new(diagram.Diagram)
		words := d.Box(from, diagram.Anywhere)
		switch {
		case a.To.IsEmptyInterface():
			n.Text += "only checks that the " + firstWord(a.From) + " word is not nil"
			continue
		case a.To.IsInterface():
			n.Text += "looks up the itab of the dynamic type for " + to
			if !a.From.IsEmptyInterface() {
				n.Details = []string{"the type comes from the operand's own itab"}
			}
			n.Details = append(n.Details, "a cache is tried first, then the runtime's table, which makes the itab if it has none")
			e.drawLookup(d, words, a)
		case !a.To.Implements(a.From):
			n.Text += "always fails: " + to + " does not implement " + from
			continue
		case a.From.IsEmptyInterface():
			n.Text += "compares the type word with the address of the descriptor of " + to
		default:
			n.Text += "compares the itab word with the address of the itab for this pair"
		}
		if !a.To.IsInterface() {
			words.Arrow(e.drawFirstWord(d, a.To, a.From), firstWord(a.From), "== ?")
		}
		words.Row("data")
		n.diagram = d
	}
}

func (e *explainer) drawLookup(d *diagram.Diagram, words *diagram.Box, a lower.Assertion) {
	from, label := words, "type"
	if !a.From.IsEmptyInterface() {
		from = d.Box("itab", diagram.Anywhere)
		words.Arrow(from, "itab")
	}
	descriptor := d.Box("type", diagram.Anywhere)
	from.Arrow(descriptor, label)
	cache := d.Box("cache for "+e.typeName(a.To), diagram.Static)
	descriptor.Arrow(cache, "hash")
	cache.Row("hit", "the new itab")
	cache.Row("miss", "runtime.getitab")
}

package explain

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/capture"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// noteClosures notes of each closure what it captures, and where its funcval lives.
func (e *explainer) noteClosures() {
	for _, c := range e.closures {
		e.noteClosure(c)
	}
}

func (e *explainer) noteClosure(c lower.Closure) {
	isOperands := c.What == nameCallOperands
	if isOperands && len(c.Captures) == 0 {
		return
	}
	name := fmt.Sprintf("%s (%s)", describeObject(c.What), e.local(c.Func.Name))
	funcval := e.funcvalOf(c)
	var n *Note
	switch {
	case len(c.Captures) == 0:
		n = e.note(c.Site, KindClosure, "%s captures nothing, so it has one static funcval", name)
	case funcval.place() == diagram.Registers:
		n = e.note(c.Site, KindClosure, "%s needs no funcval: it is inlined, or never called", name)
	default:
		n = e.note(c.Site, KindClosure, "%s has a funcval of %s, which %s", name, byteCount(funcval.Size), placePhrase(funcval.place()))
	}

	n.Closure = &Closure{Func: c.Func.Name}
	var rows [][]string
	var operands []operand
	if isOperands {
		operands = e.operandsOf(c)
	}
	for i, field := range c.Captures {
		how := howCaptured(field)
		if isOperands {
			field.Name, how = operands[i].name, operands[i].how
		}
		n.Closure.Captures = append(n.Closure.Captures, Capture{
			Offset: field.Offset,
			Name:   field.Name,
			Type:   field.Type.String(),
			ByRef:  field.ByRef,
		})
		rows = append(rows, []string{fmt.Sprint("+", field.Offset), field.Name, e.typeName(field.Type), how})
		e.noteLoopVariable(c, field)
	}
	n.Details = table(rows)
	if !isOperands {
		n.diagram = e.drawClosure(c, funcval)
	}
	e.attachObject(n, funcval)
}

// funcvalOf returns the object that holds the captures of c, or nil if there is none.
func (e *explainer) funcvalOf(c lower.Closure) *allocation {
	return e.objects[objectKey{c.Site, c.What}]
}

func howCaptured(c lower.Capture) string {
	switch {
	case !c.ByRef:
		return "a copy"
	case c.Use.Changes:
		return "by reference: it changes after it is captured"
	case c.Use.Addressed:
		return "by reference: its address is taken"
	case c.Type.Size() > capture.MaxCopied:
		return "by reference: it is larger than " + byteCount(capture.MaxCopied)
	}
	return "by reference"
}

// drawClosure shows a func value, its funcval and the variables that that points to.
// It returns nil if the funcval has been optimised away.
func (e *explainer) drawClosure(c lower.Closure, funcval *allocation) *diagram.Diagram {
	d := new(diagram.Diagram)
	place := diagram.Static
	if len(c.Captures) > 0 {
		place = funcval.place()
		if place == diagram.Registers {
			return nil
		}
	}
	word := d.Box("func", diagram.Anywhere)
	record := d.Box("funcval", place)
	word.Arrow(record, "")
	record.Row("+0", "code", e.local(c.Func.Name))
	for _, field := range c.Captures {
		offset := fmt.Sprint("+", field.Offset)
		typ := e.typeName(field.Type)
		if !field.ByRef {
			record.Row(offset, field.Name, typ+", a copy")
			continue
		}
		variable := d.Box(field.Name, e.placeOf(c, field))
		variable.Row(typ)
		record.Arrow(variable, offset, "&"+field.Name, "*"+typ)
	}
	return d
}

// placeOf returns where a variable lives that a closure has the address of.
func (e *explainer) placeOf(c lower.Closure, field lower.Capture) diagram.Place {
	if field.Var != nil {
		if o := e.variable(c.In, field.Var.Pos(), field.Name); o != nil {
			return o.place()
		}
	}
	return diagram.Anywhere
}

// noteLoopVariable says whether the closures that a loop makes share a variable of the
// loop's clause, if field captures such a variable.
func (e *explainer) noteLoopVariable(c lower.Closure, field lower.Capture) {
	if field.Var == nil || c.What == nameLoopBody {
		return
	}
	loop := e.loopOf(field.Var, c.Pos)
	if loop == nil {
		return
	}
	declaredByLoop := loop.Pos() <= field.Var.Pos()
	perIteration := declaredByLoop && (c.PerIteration || e.rangesOverFunc(loop))
	if perIteration || !field.ByRef {
		n := e.note(c.Site, KindLoop, "each iteration's closure has its own %s", field.Name)
		n.diagram = e.drawLoop(c, field, false)
		return
	}
	reason := "it is declared outside the loop"
	if declaredByLoop {
		reason = "this file is older than Go 1.22"
	}
	n := e.note(c.Site, KindLoop, "the closures of all iterations share one %s, as %s", field.Name, reason)
	n.Details = []string{"each sees its latest value, not the one it had when the closure was made"}
	n.diagram = e.drawLoop(c, field, true)
}

// loopOf returns the innermost loop that has pos in its body and sets v in its clause, or nil.
func (e *explainer) loopOf(v *types.Var, pos token.Pos) ast.Node {
	for cur := range e.enclosing(pos).Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		loop := cur.Node()
		if slices.Contains(e.clauseVariables(loop), v) && inLoopBody(loop, pos) {
			return loop
		}
	}
	return nil
}

func inLoopBody(loop ast.Node, pos token.Pos) bool {
	if r, ok := loop.(*ast.RangeStmt); ok {
		return pos > r.Body.Pos()
	}
	return pos > loop.(*ast.ForStmt).Body.Pos()
}

func (e *explainer) rangesOverFunc(loop ast.Node) bool {
	r, ok := loop.(*ast.RangeStmt)
	if !ok {
		return false
	}
	_, isFunc := e.pkg.Info.TypeOf(r.X).Underlying().(*types.Signature)
	return isFunc
}

// clauseVariables returns what a loop's clause declares or assigns.
func (e *explainer) clauseVariables(loop ast.Node) (vars []*types.Var) {
	var targets []ast.Expr
	switch loop := loop.(type) {
	case *ast.RangeStmt:
		targets = []ast.Expr{loop.Key, loop.Value}
	case *ast.ForStmt:
		for _, s := range []ast.Stmt{loop.Init, loop.Post} {
			if assign, ok := s.(*ast.AssignStmt); ok {
				targets = append(targets, assign.Lhs...)
			} else if incDec, ok := s.(*ast.IncDecStmt); ok {
				targets = append(targets, incDec.X)
			}
		}
	}
	for _, x := range targets {
		if id, ok := x.(*ast.Ident); ok {
			v, _ := e.pkg.Info.ObjectOf(id).(*types.Var)
			vars = append(vars, v)
		}
	}
	return vars
}

// drawLoop shows the funcvals of two iterations.
func (e *explainer) drawLoop(c lower.Closure, field lower.Capture, shared bool) *diagram.Diagram {
	d := new(diagram.Diagram)
	var variable *diagram.Box
	for _, title := range []string{"first closure", "second closure"} {
		record := d.Box(title, e.funcvalOf(c).place())
		if !field.ByRef {
			record.Row(fmt.Sprint("+", field.Offset), field.Name, "a copy")
			continue
		}
		if variable == nil || !shared {
			variable = d.Box(field.Name, e.placeOf(c, field))
			variable.Row(e.typeName(field.Type))
		}
		record.Arrow(variable, fmt.Sprint("+", field.Offset), "&"+field.Name)
	}
	return d
}

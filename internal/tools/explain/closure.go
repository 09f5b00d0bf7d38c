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

func (e *explainer) noteClosures() {
	for _, c := range e.closures {
		isOperands := c.What == "the call's operands"
		if isOperands && len(c.Captures) == 0 {
			continue
		}
		name := fmt.Sprintf("%s (%s)", describe(c.What), e.local(c.Func.Name))
		funcval := e.objects[objectKey{c.Site, c.What}]
		var n *Note
		switch {
		case len(c.Captures) == 0:
			n = e.note(c.Site, KindClosure, "%s captures nothing, so it has one static funcval", name)
		case funcval.place() == diagram.Registers:
			n = e.note(c.Site, KindClosure, "%s needs no funcval: it is inlined, or never called", name)
		default:
			n = e.note(c.Site, KindClosure, "%s has a funcval of %s, which %s", name, bytes(funcval.Size), verb(funcval.place()))
		}
		n.Closure = &Closure{Func: c.Func.Name}
		var rows [][]string
		for _, field := range c.Captures {
			n.Closure.Captures = append(n.Closure.Captures, Capture{field.Offset, field.Name, field.Type.String(), field.ByRef})
			rows = append(rows, []string{fmt.Sprint("+", field.Offset), field.Name, e.typeName(field.Type), howCaptured(field)})
			e.noteLoopVariable(c, field)
		}
		if n.Details = table(rows); !isOperands {
			n.diagram = e.drawClosure(c, funcval)
		}
		e.claim(n, funcval)
	}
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
		return "by reference: it is larger than " + bytes(capture.MaxCopied)
	}
	return "by reference"
}

func (e *explainer) drawClosure(c lower.Closure, funcval *allocation) *diagram.Diagram {
	d := new(diagram.Diagram)
	place := diagram.Static
	if len(c.Captures) > 0 {
		if place = funcval.place(); place == diagram.Registers {
			return nil
		}
	}
	word := d.Box("func", diagram.Anywhere)
	record := d.Box("funcval", place)
	word.Arrow(record, "")
	record.Row("+0", "code", e.local(c.Func.Name))
	for _, field := range c.Captures {
		offset, typ := fmt.Sprint("+", field.Offset), e.typeName(field.Type)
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

// noteLoopVariable says whether the closures that a loop makes share a variable of the loop's clause.
func (e *explainer) noteLoopVariable(c lower.Closure, field lower.Capture) {
	if field.Var == nil || c.What == "the body of the loop" {
		return
	}
	for cur := range e.enclosing(c.Pos).Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		loop := cur.Node()
		if !slices.Contains(e.clauseVariables(loop), field.Var) || !inLoopBody(loop, c.Pos) {
			continue
		}
		declares := loop.Pos() <= field.Var.Pos()
		var n *Note
		switch {
		case declares && (c.PerIteration || e.rangesOverFunc(loop)) || !field.ByRef:
			n = e.note(c.Site, KindLoop, "each iteration's closure has its own %s", field.Name)
			n.diagram = e.drawLoop(c, field, false)
			return
		case declares:
			n = e.note(c.Site, KindLoop, "the closures of all iterations share one %s, as this file is older than Go 1.22", field.Name)
		default:
			n = e.note(c.Site, KindLoop, "the closures of all iterations share one %s, as it is declared outside the loop", field.Name)
		}
		n.Details = []string{"each sees its latest value, not the one it had when the closure was made"}
		n.diagram = e.drawLoop(c, field, true)
		return
	}
}

func inLoopBody(loop ast.Node, pos token.Pos) bool {
	if r, ok := loop.(*ast.RangeStmt); ok {
		return pos > r.Body.Pos()
	}
	return pos > loop.(*ast.ForStmt).Body.Pos()
}

func (e *explainer) rangesOverFunc(loop ast.Node) bool {
	r, ok := loop.(*ast.RangeStmt)
	if ok {
		_, ok = e.pkg.Info.TypeOf(r.X).Underlying().(*types.Signature)
	}
	return ok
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
		record := d.Box(title, e.objects[objectKey{c.Site, c.What}].place())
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

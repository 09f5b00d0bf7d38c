package explain

import (
	"fmt"
	"go/ast"
	"go/types"
	"runtime"
	"strings"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/tools/diagram"
)

func (e *explainer) noteCalls() {
	written := make(map[callKey]int)
	for _, c := range e.calls {
		written[e.keyOf(c)]++
	}
	for _, c := range e.calls {
		cur := e.enclosing(c.Pos)
		syntax, ok := cur.Node().(*ast.CallExpr)
		if !ok {
			continue
		}
		args := e.arguments(c, syntax)
		name, copies := source(syntax.Fun), summarise(args)
		var n *Note
		switch key := e.keyOf(c); {
		case isPostponed(cur.Parent().Node()):
			n = e.note(c.Site, KindCall, "%s is called later, with the arguments as they are now; the call %s", name, copies)
		case e.remnants.calls[key] >= written[key]:
			n = e.note(c.Site, KindCall, "the call of %s%s %s", name, through(c), copies)
		case e.remnants.inline(key, written):
			if n = e.note(c.Site, KindInline, "%s is inlined", name); e.remnants.calls[key] > 0 {
				n.Text += " at some of its calls on this line"
			}
			if len(args) > 0 {
				n.Text += "; a real call " + copies
			}
		case c.Op == ir.OpCall:
			e.note(c.Site, KindInline, "%s is not called: it has become instructions, or cannot be reached", name)
			continue
		default:
			n = e.note(c.Site, KindCall, "the call of %s needs no lookup, as the compiler knows its target; it %s", name, copies)
		}
		if n.Arguments = args; len(args) > 1 {
			var rows [][]string
			for _, a := range args {
				rows = append(rows, []string{a.Source, a.Type, bytes(a.Size), a.where()})
			}
			n.Details, n.diagram = table(rows), drawArguments(args)
		}
	}
}

func isPostponed(parent ast.Node) bool {
	switch parent.(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return true
	}
	return false
}

func through(c lower.Call) string {
	if c.Op == ir.OpCallCode {
		return " through the itab"
	} else if c.Callee == nil {
		return " through its funcval"
	}
	return ""
}

// arguments returns where a call puts its arguments, the receiver first.
func (e *explainer) arguments(c lower.Call, syntax *ast.CallExpr) (args []Argument) {
	params, pieces := c.Type.Params(), c.Type.Signature().In
	var names []string
	fun := ast.Unparen(syntax.Fun)
	if instance, ok := fun.(*ast.IndexExpr); ok {
		fun = instance.X
	} else if instance, ok := fun.(*ast.IndexListExpr); ok {
		fun = instance.X
	}
	if sel, ok := ast.Unparen(fun).(*ast.SelectorExpr); ok {
		if s := e.pkg.Info.Selections[sel]; s != nil && s.Kind() == types.MethodVal {
			names = append(names, source(sel.X))
		}
	}
	for _, x := range syntax.Args {
		tuple, ok := e.pkg.Info.TypeOf(x).(*types.Tuple)
		if !ok {
			names = append(names, source(x))
		}
		for i := range tuple.Len() {
			names = append(names, fmt.Sprintf("result %d of %s", i+1, source(x)))
		}
	}
	for i, t := range params {
		a := Argument{Source: "the variadic slice", Type: e.typeName(t), Size: t.Size()}
		if i < len(params)-1 || !c.Type.IsVariadic() || syntax.Ellipsis.IsValid() {
			a.Source = names[i]
		}
		if i == 0 && c.Op == ir.OpCallCode {
			a.Type = "data word"
		}
		for j, p := range pieces[:t.NumPieces()] {
			if p.Reg != ir.OnStack {
				a.Registers = append(a.Registers, register(p))
			} else if j == 0 {
				a.Offset = p.Offset
			}
		}
		args, pieces = append(args, a), pieces[t.NumPieces():]
	}
	return args
}

// register returns the name that Go's assembler has for an argument register.
func register(p ir.Piece) string {
	switch amd64 := runtime.GOARCH == "amd64"; {
	case amd64 && p.Type.IsFloat():
		return fmt.Sprint("X", p.Reg)
	case amd64:
		return [...]string{"AX", "BX", "CX", "DI", "SI", "R8", "R9", "R10", "R11"}[p.Reg]
	case p.Type.IsFloat():
		return fmt.Sprint("F", p.Reg)
	}
	return fmt.Sprint("R", p.Reg)
}

func (a Argument) where() string {
	switch {
	case a.Size == 0:
		return "nowhere"
	case a.Registers == nil:
		return fmt.Sprint("stack +", a.Offset)
	}
	return strings.Join(a.Registers, " ")
}

// summarise says what a call copies in all.
func summarise(args []Argument) string {
	var registers []string
	var inRegisters, onStack int64
	for _, a := range args {
		if registers = append(registers, a.Registers...); a.Registers == nil {
			onStack += a.Size
		} else {
			inRegisters += a.Size
		}
	}
	to := strings.Join(registers, " ")
	if len(args) > 1 {
		to = "registers"
	}
	switch {
	case inRegisters+onStack == 0:
		return "copies nothing"
	case onStack == 0:
		return fmt.Sprintf("copies %s to %s", bytes(inRegisters), to)
	case inRegisters == 0:
		return fmt.Sprintf("copies %s to the stack", bytes(onStack))
	}
	return fmt.Sprintf("copies %s to %s and %d to the stack", bytes(inRegisters), to, onStack)
}

// drawArguments returns nil unless the arguments go two ways.
func drawArguments(args []Argument) *diagram.Diagram {
	d := new(diagram.Diagram)
	caller := d.Box("arguments", diagram.Anywhere)
	registers, stack := d.Box("copies in", diagram.Registers), d.Box("copies on the", diagram.Stack)
	for _, a := range args {
		if a.Registers != nil {
			caller.Arrow(registers, a.Source)
			registers.Row(a.where(), a.Source)
		} else if a.Size > 0 {
			caller.Arrow(stack, a.Source)
			stack.Row(fmt.Sprint("+", a.Offset), a.Source, bytes(a.Size))
		}
	}
	if len(registers.Rows) == 0 || len(stack.Rows) == 0 {
		return nil
	}
	return d
}

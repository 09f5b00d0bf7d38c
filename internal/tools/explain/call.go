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

// noteCalls notes of each call whether it is inlined, and what it copies.
func (e *explainer) noteCalls() {
	written := make(map[callKey]int)
	for _, c := range e.calls {
		written[e.keyOf(c)]++
	}
	for _, c := range e.calls {
		e.noteCall(c, written)
	}
}

// noteCall notes one call. written counts the calls in the source.
func (e *explainer) noteCall(c lower.Call, written map[callKey]int) {
	cur := e.enclosing(c.Pos)
	syntax, ok := cur.Node().(*ast.CallExpr)
	if !ok {
		return // the source does not show this call
	}
	name := exprText(syntax.Fun)
	args := e.arguments(c, syntax)
	copies := describeCopies(args)
	key := e.keyOf(c)
	remaining := e.callIndex.remaining[key]

	var n *Note
	switch {
	case isGoOrDefer(cur.Parent().Node()):
		n = e.note(c.Site, KindCall, "%s is called later, with the arguments as they are now; the call %s", name, copies)
	case remaining >= written[key]:
		n = e.note(c.Site, KindCall, "the call of %s%s %s", name, describeDispatch(c), copies)
	case e.callIndex.anyInlined(key, written):
		n = e.note(c.Site, KindInline, "%s is inlined", name)
		if remaining > 0 {
			n.Text += " at some of its calls on this line"
		}
		if len(args) > 0 {
			n.Text += "; a real call " + copies
		}
	case c.Op == ir.OpCall:
		// A direct call that is neither made nor inlined is an intrinsic, or dead code.
		e.note(c.Site, KindInline, "%s is not called: it has become instructions, or cannot be reached", name)
		return
	default:
		// An indirect one has been devirtualised.
		n = e.note(c.Site, KindCall, "the call of %s needs no lookup, as the compiler knows its target; it %s", name, copies)
	}

	n.Arguments = args
	if len(args) > 1 {
		var rows [][]string
		for _, a := range args {
			rows = append(rows, []string{a.Source, a.Type, byteCount(a.Size), a.where()})
		}
		n.Details = table(rows)
		n.diagram = drawArguments(args)
	}
}

func isGoOrDefer(parent ast.Node) bool {
	switch parent.(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return true
	}
	return false
}

// describeDispatch says how an indirect call finds its code.
func describeDispatch(c lower.Call) string {
	switch {
	case c.Op == ir.OpCallCode:
		return " through the itab"
	case c.Callee == nil:
		return " through its funcval"
	}
	return ""
}

// arguments returns where a call puts its arguments, the receiver first.
func (e *explainer) arguments(c lower.Call, syntax *ast.CallExpr) (args []Argument) {
	names := e.argumentNames(syntax)
	params := c.Type.Params()
	packsVariadic := c.Type.IsVariadic() && !syntax.Ellipsis.IsValid()
	pieces := c.Type.Signature().In // those of all the parameters, in order
	for i, t := range params {
		a := Argument{Type: e.typeName(t), Size: t.Size()}
		if packsVariadic && i == len(params)-1 {
			a.Source = "the variadic slice"
		} else {
			a.Source = names[i]
		}
		if i == 0 && c.Op == ir.OpCallCode {
			a.Type = "data word" // the receiver of an interface's method
		}
		for j, p := range pieces[:t.NumPieces()] {
			if p.Reg != ir.OnStack {
				a.Registers = append(a.Registers, registerName(p))
			} else if j == 0 {
				a.Offset = p.Offset
			}
		}
		pieces = pieces[t.NumPieces():]
		args = append(args, a)
	}
	return args
}

// argumentNames returns how a note refers to each value that a call passes, the
// receiver first.
func (e *explainer) argumentNames(call *ast.CallExpr) (names []string) {
	fun := ast.Unparen(call.Fun)
	switch instance := fun.(type) {
	case *ast.IndexExpr:
		fun = instance.X
	case *ast.IndexListExpr:
		fun = instance.X
	}
	if sel, ok := ast.Unparen(fun).(*ast.SelectorExpr); ok {
		if s := e.pkg.Info.Selections[sel]; s != nil && s.Kind() == types.MethodVal {
			names = append(names, exprText(sel.X))
		}
	}
	for _, x := range call.Args {
		tuple, ok := e.pkg.Info.TypeOf(x).(*types.Tuple)
		if !ok {
			names = append(names, exprText(x))
			continue
		}
		for i := range tuple.Len() {
			names = append(names, fmt.Sprintf("result %d of %s", i+1, exprText(x)))
		}
	}
	return names
}

// registerName returns the name that Go's assembler has for an argument register.
func registerName(p ir.Piece) string {
	amd64 := runtime.GOARCH == "amd64"
	switch {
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

// describeCopies says what a call copies in all.
func describeCopies(args []Argument) string {
	var registers []string
	var inRegisters, onStack int64
	for _, a := range args {
		registers = append(registers, a.Registers...)
		if a.Registers == nil {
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
		return fmt.Sprintf("copies %s to %s", byteCount(inRegisters), to)
	case inRegisters == 0:
		return fmt.Sprintf("copies %s to the stack", byteCount(onStack))
	}
	return fmt.Sprintf("copies %s to %s and %d to the stack", byteCount(inRegisters), to, onStack)
}

// drawArguments shows where the arguments are copied. It returns nil unless some go to
// registers and some to the stack.
func drawArguments(args []Argument) *diagram.Diagram {
	d := new(diagram.Diagram)
	caller := d.Box("arguments", diagram.Anywhere)
	registers := d.Box("copies in", diagram.Registers)
	stack := d.Box("copies on the", diagram.Stack)
	for _, a := range args {
		if a.Registers != nil {
			caller.Arrow(registers, a.Source)
			registers.Row(a.where(), a.Source)
		} else if a.Size > 0 {
			caller.Arrow(stack, a.Source)
			stack.Row(fmt.Sprint("+", a.Offset), a.Source, byteCount(a.Size))
		}
	}
	if len(registers.Rows) == 0 || len(stack.Rows) == 0 {
		return nil
	}
	return d
}

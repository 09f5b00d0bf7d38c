package randprog

import (
	"bytes"
	"go/ast"
	"go/format"
)

// naturalise formats a program, and writes most of it as a person would:
//
//	(*p) = f((x + y), (T{}))    becomes    *p = f(x+y, T{})
//
// The generator puts parentheses around everything, so that its pieces fit anywhere. But a compiler finds its
// special cases by the shape of the syntax, and they must be tested too.
func (g *generator) naturalise(p *program) ([]byte, error) {
	for _, decl := range p.file.Decls {
		if g.chance(15) {
			continue
		}
		ast.PreorderStack(decl, nil, func(n ast.Node, stack []ast.Node) bool {
			switch n := n.(type) {
			case *ast.AssignStmt:
				// In the header of an if, a for or a switch, a composite literal needs its parentheses.
				if statements(stack[len(stack)-1]) != nil {
					unparen(n.Lhs)
					unparen(n.Rhs)
				}
			case *ast.CallExpr:
				unparen(n.Args)
			case *ast.CompositeLit:
				unparen(n.Elts)
			case *ast.ReturnStmt:
				unparen(n.Results)
			case *ast.ValueSpec:
				unparen(n.Values)
			case *ast.KeyValueExpr:
				n.Value = ast.Unparen(n.Value)
			case *ast.IndexExpr:
				n.Index = ast.Unparen(n.Index)
			}
			return true
		})
	}
	var text bytes.Buffer
	err := format.Node(&text, p.fset, p.file)
	return text.Bytes(), err
}

func unparen(list []ast.Expr) {
	for i, e := range list {
		list[i] = ast.Unparen(e)
	}
}

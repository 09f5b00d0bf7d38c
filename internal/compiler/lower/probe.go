package lower

import "go/ast"

// Probes emit what a function tells a debugger as it runs. Lowering calls them at each of these
// points whether or not there is one. Only debug.go has probes that emit anything.
type probes interface {
	// declare follows the making of a new instance of v.
	declare(v *variable)
	// statement comes before each statement of a list, and before an "else if".
	statement(s ast.Stmt)
	// loopBody lowers the body of the loop that statement was last given. Its label is l, if it has one.
	loopBody(body []ast.Stmt, l *label)
	// closingBrace comes where control runs off the end of the function.
	closingBrace(body *ast.BlockStmt)
	// leave comes before each return of a function that has no defer statement.
	leave()
}

// noProbes are those of a function that no debugger sees.
type noProbes struct{ f *function }

func (noProbes) declare(*variable)                    {}
func (noProbes) statement(ast.Stmt)                   {}
func (p noProbes) loopBody(body []ast.Stmt, _ *label) { p.f.stmts(body) }
func (noProbes) closingBrace(*ast.BlockStmt)          {}
func (noProbes) leave()                               {}

// enter starts the code of node: a declaration, a function literal or a loop over a function.
// It comes after the captures, and before the parameters are declared.
func (f *function) enter(node ast.Node) {
	if f.p.addProbes != nil {
		f.p.addProbes(f, node)
	}
}

package capture

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
)

// walk visits those of nodes that are not nil, in order.
func (a *Analysis) walk(nodes ...ast.Node) {
	for _, n := range nodes {
		if n != nil {
			ast.Walk(a, n)
		}
	}
}

func walkList[N ast.Node](a *Analysis, list []N) {
	for _, n := range list {
		a.walk(n)
	}
}

// Visit implements ast.Visitor. It returns nil where it has dealt with the children
// itself, and a where they are to be walked in the order of the source.
func (a *Analysis) Visit(n ast.Node) ast.Visitor {
	switch n := n.(type) {
	case *ast.Ident:
		// The uses that make no alias go through walkNoAlias, and do not get here.
		if v := a.recordUse(n); v != nil {
			v.Exclusive = false
		}
	case *ast.IndexExpr:
		a.walkNoAlias(n.X)
		a.walk(n.Index)
	case *ast.CallExpr:
		if !a.isBuiltin(n, "len") {
			return a
		}
		a.walkNoAlias(n.Args[0])
	case *ast.SelectorExpr:
		a.walk(n.X)
		if a.takesReceiverAddress(n) {
			a.recordAddress(n.X)
		}
	case *ast.UnaryExpr:
		a.walk(n.X)
		if n.Op == token.AND {
			a.recordAddress(n.X)
		}
	case *ast.SliceExpr:
		a.walk(n.X, n.Low, n.High, n.Max)
		if a.Kind(n.X) == reflect.Array {
			a.recordAddress(n.X)
		}

	case *ast.FuncDecl:
		a.function(n, n.Recv, n.Type, n.Body)
	case *ast.FuncLit:
		a.function(n, nil, n.Type, n.Body)
	case *ast.ValueSpec:
		a.valueSpec(n)
	case *ast.AssignStmt:
		a.assignment(n.Tok == token.DEFINE, n.Lhs, n.Rhs)
	case *ast.IncDecStmt:
		a.assignment(false, []ast.Expr{n.X}, nil)
	case *ast.ReturnStmt:
		a.returnStmt(n)
	case *ast.ForStmt:
		a.forStmt(n)
	case *ast.RangeStmt:
		a.rangeStmt(n)
	case *ast.SwitchStmt:
		a.switchStmt(n)
	case *ast.SelectStmt:
		a.selectStmt(n)
	case *ast.TypeSpec, *ast.ArrayType, *ast.StructType, *ast.FuncType, *ast.InterfaceType:
		// Nothing in a type is evaluated.

	case *ast.CaseClause:
		// This is in a type switch, where each clause may declare a variable.
		v := a.declare(a.Info.Implicits[n])
		v.HasOtherValues = true
		return a
	case *ast.LabeledStmt:
		if a.isLoopLabel(n) {
			a.loopDepth++ // Such a loop is taken to last to the end of the function.
		}
		return a
	case *ast.DeferStmt:
		a.countDefer(n)
		return a
	default:
		return a
	}
	return nil
}

// walkNoAlias walks e, in a place where a slice gets no alias and its capacity does not show.
func (a *Analysis) walkNoAlias(e ast.Expr) {
	if id, ok := e.(*ast.Ident); ok {
		a.recordUse(id)
	} else {
		a.walk(e)
	}
}

// isBuiltin reports whether call calls the built-in function of the given name.
func (a *Analysis) isBuiltin(call *ast.CallExpr, name string) bool {
	fun, ok := call.Fun.(*ast.Ident)
	return ok && fun.Name == name && a.Info.Uses[fun].Parent() == types.Universe
}

// function walks a declared function or a function literal.
func (a *Analysis) function(n ast.Node, recv *ast.FieldList, typ *ast.FuncType, body *ast.BlockStmt) {
	fn := &Func{body: body}
	a.enterFunc(n, fn)
	a.declareFields(recv)
	a.declareFields(typ.Params)
	results := a.declareFields(typ.Results)
	for _, r := range results {
		r.Exclusive = true // A result starts as nil.
	}

	a.walk(body)

	// A return statement assigns the results without naming them. If it stands in the
	// body of a loop over a function, it does that from a closure.
	for _, r := range results {
		r.markAssigned()
		r.Captured = r.Captured || fn.BodiesReturn
	}
	a.leaveFunc()
}

// enterFunc makes fn, whose syntax is n, the current function.
func (a *Analysis) enterFunc(n ast.Node, fn *Func) {
	if len(a.funcs) == 0 {
		a.loopLabels = nil // They were those of the last outermost function.
	}
	fn.loopDepth = a.loopDepth
	a.Funcs[n] = fn
	a.funcs = append(a.funcs, fn)
}

// leaveFunc undoes enterFunc, and ends any loops that the function's labels have begun.
func (a *Analysis) leaveFunc() {
	last := len(a.funcs) - 1
	a.loopDepth = a.funcs[last].loopDepth
	a.funcs = a.funcs[:last]
}

// enclosingFunc returns the function that a defer or return statement would belong to,
// and whether the statement stands in the body of a loop over a function.
func (a *Analysis) enclosingFunc() (fn *Func, inLoopBody bool) {
	i := len(a.funcs) - 1
	for a.funcs[i].isLoopBody {
		i--
	}
	return a.funcs[i], i < len(a.funcs)-1
}

func (a *Analysis) returnStmt(n *ast.ReturnStmt) {
	fn, inLoopBody := a.enclosingFunc()
	fn.Returns++
	if inLoopBody && len(n.Results) > 0 {
		fn.BodiesReturn = true
	}
	current := a.funcs[len(a.funcs)-1]
	current.returning = n
	for _, e := range n.Results {
		a.walkNoAlias(e)
	}
	current.returning = nil
}

func (a *Analysis) countDefer(n *ast.DeferStmt) {
	fn, _ := a.enclosingFunc()
	for _, around := range a.funcs[slices.Index(a.funcs, fn):] {
		around.Defers++
	}
	if a.loopDepth > fn.loopDepth {
		if fn.RepeatedDefers == nil {
			fn.RepeatedDefers = make(map[*ast.DeferStmt]bool)
		}
		fn.RepeatedDefers[n] = true
	}
}

// isLoopLabel reports whether a goto jumps back to l, which makes a loop.
func (a *Analysis) isLoopLabel(l *ast.LabeledStmt) bool {
	if a.loopLabels == nil {
		a.findLoopLabels()
	}
	return a.loopLabels[a.Info.Defs[l.Label]]
}

// findLoopLabels fills in loopLabels for the outermost function, with all those in it.
func (a *Analysis) findLoopLabels() {
	a.loopLabels = make(map[types.Object]bool)
	for n := range ast.Preorder(a.funcs[0].body) {
		jump, ok := n.(*ast.BranchStmt)
		if !ok || jump.Tok != token.GOTO {
			continue
		}
		if label := a.Info.Uses[jump.Label]; label.Pos() < jump.Pos() {
			a.loopLabels[label] = true
		}
	}
}

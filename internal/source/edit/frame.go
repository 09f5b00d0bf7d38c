package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
)

// A frame finishes in the code that it started in. That is no use if it never finishes, or if no
// call comes after it, and then only a restart shows the edit. No analysis can be sure of either. A
// wrong yes costs the program its state, and a wrong no only a note to the user, so doubt means no.

// A Program is the declarations of all the packages that can be edited.
type Program iter.Seq[*Decl]

// maxDepth bounds the chains of calls that are followed.
const maxDepth = 16

// NeverReturns reports whether a call of fn, which is d or a literal in it, lasts as long as the
// program does. It has a loop with no way out, or its one call is what main or a goroutine consists of.
func (p Program) NeverReturns(d *Decl, fn ast.Node) bool {
	hasOpenLoop := false
	isEndless := false
	inspectOwn(fn, func(n ast.Node) {
		switch n := n.(type) {
		case *ast.SelectStmt:
			isEndless = isEndless || len(n.Body.List) == 0
		case *ast.ForStmt:
			hasOpenLoop = hasOpenLoop || n.Post == nil || n.Cond == nil
			isEndless = isEndless || n.Cond == nil && !canLeave(n.Body)
		case *ast.RangeStmt:
			if ch, ok := d.Info.TypeOf(n.X).Underlying().(*types.Chan); ok {
				hasOpenLoop = true
				isTicker := ch.Dir() == types.RecvOnly && ch.Elem().String() == "time.Time" // which nothing closes
				isEndless = isEndless || isTicker && !canLeave(n.Body)
			}
		}
	})
	if isEndless {
		return true
	}
	once, underMain := p.runsOnce(d, fn, 0)
	return once && (underMain || hasOpenLoop)
}

// inspectOwn visits the nodes of a function, but not those of the literals in it.
func inspectOwn(fn ast.Node, visit func(ast.Node)) {
	ast.Inspect(fn, func(n ast.Node) bool {
		if _, ok := n.(*ast.FuncLit); n == nil || ok && n != fn {
			return false
		}
		visit(n)
		return true
	})
}

// canLeave reports whether the body of a loop has a statement that may end the loop.
func canLeave(body *ast.BlockStmt) (found bool) {
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			found = true
		case *ast.BranchStmt:
			isTarget := func(outer ast.Node) bool { return isTargetOf(n, outer) }
			found = found || (n.Tok == token.BREAK || n.Tok == token.GOTO) && !slices.ContainsFunc(stack, isTarget)
		}
		return true
	})
	return found
}

// isTargetOf reports whether a break can be for the given statement around it.
func isTargetOf(branch *ast.BranchStmt, outer ast.Node) bool {
	switch outer := outer.(type) {
	case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return branch.Label == nil
	case *ast.LabeledStmt:
		return branch.Label != nil && branch.Label.Name == outer.Label.Name
	}
	return false
}

// runsOnce reports whether the program calls fn only once, and whether no go statement lies between that call and main.
func (p Program) runsOnce(d *Decl, fn ast.Node, depth int) (once, underMain bool) {
	isMention := func(n ast.Node) bool { return n == fn }
	if fn == d.Node {
		if d.Func() == nil || d.IsEntry() {
			return true, true
		}
		obj := d.Objects[0]
		d = p.soleUser(obj)
		isMention = func(n ast.Node) bool { return d.names(n, obj) }
	}
	if d == nil || depth == maxDepth {
		return false, false
	}
	path := pathTo(d.Node, isMention)
	if callOf(path) == nil {
		return false, false // as a value, it may be called any number of times
	}

	underMain = true
	for _, n := range slices.Backward(path[:len(path)-1]) {
		switch n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return false, false
		case *ast.GoStmt:
			underMain = false
		case *ast.FuncLit, *ast.FuncDecl:
			once, callerUnderMain := p.runsOnce(d, n, depth+1)
			return once, underMain && callerUnderMain
		}
	}
	return true, underMain // it is in the initialiser of a variable
}

// IsEntry reports whether d is main or an init function, which only the runtime calls.
func (d *Decl) IsEntry() bool {
	return d.Name == "init" || d.Name == "main" && d.Objects[0].Pkg().Name() == "main"
}

// soleUser returns the declaration that has the only reference to obj, or nil.
func (p Program) soleUser(obj types.Object) (user *Decl) {
	count := 0
	for d := range p {
		for _, ref := range slices.Concat(d.findMentions().refs...) {
			if ref == obj {
				user = d
				count++
			}
		}
	}
	if count != 1 {
		return nil
	}
	return user
}

// names reports whether n is a name of obj, with any qualifier or receiver.
func (d *Decl) names(n ast.Node, obj types.Object) bool { return d.objectOf(n) == obj }

func (d *Decl) objectOf(n ast.Node) types.Object {
	if sel, ok := n.(*ast.SelectorExpr); ok {
		n = sel.Sel
	}
	id, _ := n.(*ast.Ident)
	if fn, ok := d.Info.Uses[id].(*types.Func); ok {
		return fn.Origin()
	}
	return d.Info.Uses[id]
}

// pathTo returns the nodes from root to the first that matches, or nil.
func pathTo(root ast.Node, matches func(ast.Node) bool) (path []ast.Node) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if path == nil && matches(n) {
			path = append(slices.Clone(stack), n)
		}
		return path == nil
	})
	return path
}

// callOf returns the call whose function is the last node of a path, or nil.
func callOf(path []ast.Node) *ast.CallExpr {
	if len(path) < 2 {
		return nil
	}
	call, ok := path[len(path)-2].(*ast.CallExpr)
	if !ok || call.Fun != path[len(path)-1] {
		return nil
	}
	return call
}

// IsOnlyCalled reports whether the closures of a literal in d are sure to be kept by nothing but
// frames. Escape analysis cannot tell that of what is given to a function that may be patched.
func (p Program) IsOnlyCalled(d *Decl, lit ast.Node) bool {
	return p.onlyCalls(d, pathTo(d.Node, func(n ast.Node) bool { return n == lit }), nil)
}

// onlyCalls reports whether the func value at the end of a path is called, or else
// given to a local variable or a parameter that is only called. Seen has those on the way.
func (p Program) onlyCalls(d *Decl, path []ast.Node, seen []*types.Var) bool {
	if callOf(path) != nil {
		return true
	}
	value := path[len(path)-1].(ast.Expr)
	var holder types.Object
	switch user := path[len(path)-2].(type) {
	case *ast.AssignStmt:
		i := slices.Index(user.Rhs, value)
		if i < 0 {
			return true // it is a variable that is being assigned
		}
		if id, ok := user.Lhs[i].(*ast.Ident); ok {
			holder = d.Info.ObjectOf(id)
		}
	case *ast.BinaryExpr:
		return true // it is compared with nil
	case *ast.CallExpr:
		if _, starts := path[len(path)-3].(*ast.GoStmt); !starts {
			d, holder = p.parameter(d, user, slices.Index(user.Args, value))
		}
	}
	v, ok := holder.(*types.Var)
	switch {
	case !ok || v.Kind() != types.LocalVar && v.Kind() != types.ParamVar || len(seen) == maxDepth:
		return false
	case slices.Contains(seen, v):
		return true
	}
	return p.variableOnlyCalls(d, v, append(slices.Clip(seen), v))
}

// variableOnlyCalls is onlyCalls for each use of a variable of d.
func (p Program) variableOnlyCalls(d *Decl, v *types.Var, seen []*types.Var) bool {
	only := true
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); !ok || d.Info.Uses[id] != v {
			return only
		}
		only = only && p.onlyCalls(d, append(slices.Clip(stack), n), seen)
		// A closure that captures the variable keeps its value too.
		for i, outer := range stack {
			if _, ok := outer.(*ast.FuncLit); ok && outer.Pos() > v.Pos() {
				only = only && p.onlyCalls(d, stack[:i+1], seen)
			}
		}
		return only
	})
	return only
}

// parameter returns the declaration that a call in d is of, and its parameter for an argument.
// It returns nils if the function cannot be edited or is not known.
func (p Program) parameter(d *Decl, call *ast.CallExpr, arg int) (*Decl, types.Object) {
	obj := d.objectOf(call.Fun)
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && d.Info.Types[sel.X].IsType() {
		return nil, nil // a method expression, whose arguments start with the receiver
	}
	for callee := range p {
		if fn := callee.Func(); fn != nil && fn.Body != nil && callee.Objects[0] == obj {
			sig := callee.Info.Defs[fn.Name].Type().(*types.Signature)
			if arg < sig.Params().Len() && !(sig.Variadic() && arg == sig.Params().Len()-1) {
				return callee, sig.Params().At(arg)
			}
		}
	}
	return nil, nil
}

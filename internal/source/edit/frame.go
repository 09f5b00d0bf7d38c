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

// NeverReturns reports whether a call of fn, which is d or a literal in it, lasts as long as the program does.
// It has a loop with no way out, or it is what main or a goroutine consists of, and no later call will come.
// UnderMain says that it is running on the goroutine of main.
func (p Program) NeverReturns(d *Decl, fn ast.Node, underMain bool) bool {
	hasOpenLoop := false
	hasEndlessLoop := false
	inspectOwn(fn, func(n ast.Node) {
		hasOpenLoop = hasOpenLoop || d.isOpenLoop(n)
		hasEndlessLoop = hasEndlessLoop || d.isEndless(n)
	})
	if hasEndlessLoop {
		return true
	}
	switch p.originOf(d, fn, 0) {
	case fromMain:
		return true
	case fromGo:
		return hasOpenLoop
	case indirect:
		return hasOpenLoop && underMain
	}
	return false
}

// isOpenLoop reports whether n is a loop that does not count its turns.
func (d *Decl) isOpenLoop(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.ForStmt:
		return n.Post == nil || n.Cond == nil
	case *ast.RangeStmt:
		_, isChan := d.Info.TypeOf(n.X).Underlying().(*types.Chan)
		return isChan
	}
	return false
}

// isEndless reports whether n is a statement that never ends.
func (d *Decl) isEndless(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.SelectStmt:
		return len(n.Body.List) == 0
	case *ast.ForStmt:
		return n.Cond == nil && !canLeave(n.Body)
	case *ast.RangeStmt:
		ch, isChan := d.Info.TypeOf(n.X).Underlying().(*types.Chan)
		isTicker := isChan && ch.Dir() == types.RecvOnly && ch.Elem().String() == "time.Time" // which nothing closes
		return isTicker && !canLeave(n.Body)
	}
	return false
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

// An origin says where the calls of a function come from.
type origin uint8

const (
	repeated origin = iota // more may come at any time
	fromMain               // there is one, which descends from main or from an initialiser
	fromGo                 // the same with a go statement in between, which may start a pool of workers
	indirect               // at most one place names it, and it is called through a func value or an interface
)

// originOf returns the origin of fn, which is d or a literal in it.
func (p Program) originOf(d *Decl, fn ast.Node, depth int) origin {
	if depth == maxDepth {
		return repeated
	}
	if fn != d.Node {
		return p.originAt(d, pathTo(d.Node, func(n ast.Node) bool { return n == fn }), depth)
	}
	if d.Func() == nil || d.IsEntry() {
		return fromMain
	}
	user, ref, count := p.findReferences(d.Objects[0])
	switch {
	case count == 0:
		return indirect
	case count > 1:
		return repeated
	}
	path := pathTo(user.Node, func(n ast.Node) bool { return user.objectOf(n) == ref })
	found := p.originAt(user, path, depth)
	if found != repeated && ref != d.Objects[0] {
		return indirect // The interface may hold some other type.
	}
	return found
}

// originAt returns the origin of the function that is named or written at the end of a path in d.
func (p Program) originAt(d *Decl, path []ast.Node, depth int) origin {
	isStarted := isGivenToGo(path)
	if !isStarted && callOf(path) == nil {
		return indirect
	}
	caller := fromMain // unless a function lies around it, it is in the initialiser of a variable
outwards:
	for _, n := range slices.Backward(path[:len(path)-1]) {
		switch n.(type) {
		case *ast.GoStmt:
			isStarted = true
		case *ast.ForStmt, *ast.RangeStmt:
			if !isStarted || !d.startsPool(n) {
				return repeated
			}
		case *ast.FuncLit, *ast.FuncDecl:
			caller = p.originOf(d, n, depth+1)
			break outwards
		}
	}
	switch {
	case isStarted && caller == fromMain:
		return fromGo
	case isStarted && caller == indirect:
		return repeated // The caller may be the handler of a request.
	}
	return caller
}

// isGivenToGo reports whether the last node of a path is the argument of a method called Go. By
// the convention of sync.WaitGroup, that stands for a go statement.
func isGivenToGo(path []ast.Node) bool {
	call, ok := path[len(path)-2].(*ast.CallExpr)
	if !ok || callOf(path) != nil {
		return false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && method.Sel.Name == "Go"
}

// startsPool reports whether a loop has a known number of turns, and only calls and go statements in
// it. One that accepts connections, say, has to assign them to something.
func (d *Decl) startsPool(loop ast.Node) bool {
	var body *ast.BlockStmt
	switch loop := loop.(type) {
	case *ast.ForStmt:
		body = loop.Body
	case *ast.RangeStmt:
		if _, isIterator := d.Info.TypeOf(loop.X).Underlying().(*types.Signature); isIterator {
			return false
		}
		body = loop.Body
	}
	for _, s := range body.List {
		switch s.(type) {
		case *ast.GoStmt, *ast.ExprStmt:
		default:
			return false
		}
	}
	return !d.isOpenLoop(loop)
}

// IsEntry reports whether d is main or an init function, which only the runtime calls.
func (d *Decl) IsEntry() bool {
	return d.Name == "init" || d.Name == "main" && d.Objects[0].Pkg().Name() == "main"
}

// findReferences counts the references to a function and, if it is a method, to the methods of
// interfaces that have its name. It also returns one of them, with the declaration that it is in.
func (p Program) findReferences(fn types.Object) (user *Decl, ref types.Object, count int) {
	isMethod := fn.(*types.Func).Signature().Recv() != nil
	for d := range p {
		for _, obj := range slices.Concat(d.findMentions().refs...) {
			if obj == fn || isMethod && obj.Id() == fn.Id() && IsInterfaceMethod(obj) {
				user, ref = d, obj
				count++
			}
		}
	}
	return user, ref, count
}

// IsInterfaceMethod reports whether an interface declares obj.
func IsInterfaceMethod(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type())
}

// objectOf returns what n stands for if it is a name, with any qualifier or receiver.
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

// Package capture finds out how a function uses its variables: which ones its
// closures capture, and whether by value or by reference.
//
// It decides as gc does in escape.flowClosure. A closure holds a copy of a
// variable that is small, whose address is never taken, and that does not change
// once a closure has captured it. Assignments in straight-line code before the
// first capture do not count:
//
//	x := 1
//	x++                         // before any capture
//	f := func() int { return x } // holds a copy
//
// The body of a loop over a function is a closure too.
package capture

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
)

// MaxCopied is the size of the largest variable that is captured by value.
const MaxCopied = 128

// A Var is what is known about a local variable.
type Var struct {
	Assigned  bool // after its declaration, in whole or in part
	Addressed bool
	Captured  bool
	Changes   bool // after a closure has captured it

	// Of a slice.
	Exclusive bool // it starts empty, and is only indexed, ranged over, measured, returned, and grown by s = append(s, ...)
	Appends   int  // those assignments that list their elements, with more weight for one in a loop

	// Of an interface.
	Values         []ast.Expr // that are assigned to it
	HasOtherValues bool       // from a tuple, a range clause or a type switch

	owner int // the depth of its function
	depth int // of loops at its declaration
}

// IsShared reports whether a variable of the given size is reached through a
// pointer, by closures or by anything else.
func (v *Var) IsShared(size int64) bool {
	return v.Addressed || v.Captured && (v.Changes || size > MaxCopied)
}

// A Func is what is known about a function or the body of a loop over one.
type Func struct {
	Captures []*types.Var // in order of first mention

	// The statements in bodies of loops count towards the enclosing function.
	Defers, Returns int
	DefersRepeat    bool // some defer statement may run more than once
	BodiesDefer     bool // the body of a loop over a function has a defer statement
	BodiesReturn    bool // or a return statement with values

	body   *ast.BlockStmt
	isLoop bool
	depth  int // of loops where it stands in its parent
}

// An Analysis covers one declaration, or the initialisers of a package.
type Analysis struct {
	Info *types.Info
	// Kind returns the kind of an expression's type, with type parameters replaced.
	Kind func(ast.Expr) reflect.Kind
	// PerIteration says that each iteration of a loop has its own variables.
	PerIteration bool

	Vars  map[*types.Var]*Var
	Funcs map[ast.Node]*Func // by *ast.FuncDecl, *ast.FuncLit or *ast.RangeStmt

	stack   []*Func
	depth   int
	looping map[types.Object]bool // the labels that a goto jumps back to
}

// Run analyses a function's declaration or a package-level initialiser.
func (a *Analysis) Run(root ast.Node) {
	if a.Vars == nil {
		a.Vars, a.Funcs = make(map[*types.Var]*Var), make(map[ast.Node]*Func)
	}
	a.walk(root)
}

func (a *Analysis) walk(nodes ...ast.Node) {
	for _, n := range nodes {
		if n != nil {
			ast.Walk(a, n)
		}
	}
}

// Visit implements ast.Visitor.
func (a *Analysis) Visit(n ast.Node) ast.Visitor {
	switch n := n.(type) {
	case *ast.Ident:
		if v := a.mention(n); v != nil {
			v.Exclusive = false
		}
	case *ast.IndexExpr:
		a.operand(n.X)
		a.walk(n.Index)
	case *ast.CallExpr:
		if !a.isBuiltin(n, "len") {
			return a
		}
		a.operand(n.Args[0])
	case *ast.ReturnStmt:
		fn, inBody := a.enclosing()
		fn.Returns++
		fn.BodiesReturn = fn.BodiesReturn || inBody && len(n.Results) > 0
		for _, e := range n.Results {
			a.operand(e)
		}
	case *ast.FuncDecl:
		a.function(n, n.Recv, n.Type, n.Body)
	case *ast.FuncLit:
		a.function(n, nil, n.Type, n.Body)
	case *ast.SelectorExpr:
		if a.walk(n.X); a.takesReceiverAddress(n) {
			a.address(n.X)
		}
	case *ast.UnaryExpr:
		if a.walk(n.X); n.Op == token.AND {
			a.address(n.X)
		}
	case *ast.SliceExpr:
		if a.walk(n.X, n.Low, n.High, n.Max); a.Kind(n.X) == reflect.Array {
			a.address(n.X)
		}
	case *ast.ValueSpec:
		for _, e := range n.Values {
			a.walk(e)
		}
		for i, name := range n.Names {
			a.declare(a.Info.Defs[name]).Exclusive = n.Values == nil || isEmpty(n.Values, i)
			if n.Values != nil {
				a.noteValue(name, i, len(n.Names), n.Values)
			}
		}
	case *ast.AssignStmt:
		a.assignment(n.Tok == token.DEFINE, n.Lhs, n.Rhs)
	case *ast.IncDecStmt:
		a.assignment(false, []ast.Expr{n.X}, nil)
	case *ast.ForStmt:
		a.forStmt(n)
	case *ast.RangeStmt:
		a.rangeStmt(n)
	case *ast.SwitchStmt:
		a.switchStmt(n)
	case *ast.SelectStmt:
		a.selectStmt(n)
	case *ast.TypeSpec, *ast.ArrayType, *ast.StructType, *ast.FuncType, *ast.InterfaceType:
	default:
		a.note(n)
		return a
	}
	return nil
}

// note handles the nodes whose children need no special order.
func (a *Analysis) note(n ast.Node) {
	switch n := n.(type) {
	case *ast.CaseClause:
		a.declare(a.Info.Implicits[n]).HasOtherValues = true
	case *ast.LabeledStmt:
		if a.isLooping(n) {
			a.depth++ // for the rest of the function
		}
	case *ast.DeferStmt:
		fn, inBody := a.enclosing()
		fn.Defers++
		fn.BodiesDefer = fn.BodiesDefer || inBody
		fn.DefersRepeat = fn.DefersRepeat || a.depth > fn.depth
	}
}

// operand walks e, in a place where a slice makes no alias and its capacity does not show.
func (a *Analysis) operand(e ast.Expr) {
	if id, ok := e.(*ast.Ident); ok {
		a.mention(id)
	} else {
		a.walk(e)
	}
}

func (a *Analysis) isBuiltin(call *ast.CallExpr, name string) bool {
	fun, ok := call.Fun.(*ast.Ident)
	return ok && fun.Name == name && a.Info.Uses[fun].Parent() == types.Universe
}

// enclosing returns the innermost true function, and whether a loop's body lies between.
func (a *Analysis) enclosing() (fn *Func, inBody bool) {
	i := len(a.stack) - 1
	for a.stack[i].isLoop {
		i--
	}
	return a.stack[i], i < len(a.stack)-1
}

func (a *Analysis) isLooping(l *ast.LabeledStmt) bool {
	if a.looping == nil {
		a.looping = make(map[types.Object]bool)
		ast.Inspect(a.stack[0].body, func(n ast.Node) bool {
			if b, ok := n.(*ast.BranchStmt); ok && b.Tok == token.GOTO && a.Info.Uses[b.Label].Pos() < b.Pos() {
				a.looping[a.Info.Uses[b.Label]] = true
			}
			return true
		})
	}
	return a.looping[a.Info.Defs[l.Label]]
}

func (a *Analysis) within(n ast.Node, fn *Func, visit func()) {
	fn.depth = a.depth
	if a.Funcs[n] = fn; len(a.stack) == 0 {
		a.looping = nil
	}
	a.stack = append(a.stack, fn)
	visit()
	a.stack, a.depth = a.stack[:len(a.stack)-1], fn.depth
}

func (a *Analysis) function(n ast.Node, recv *ast.FieldList, typ *ast.FuncType, body *ast.BlockStmt) {
	declare := func(list *ast.FieldList) (vars []*Var) {
		for i := 0; list != nil && i < len(list.List); i++ {
			for _, name := range list.List[i].Names {
				vars = append(vars, a.declare(a.Info.Defs[name]))
			}
		}
		return vars
	}
	fn := &Func{body: body}
	a.within(n, fn, func() {
		declare(recv)
		declare(typ.Params)
		results := declare(typ.Results)
		for _, r := range results {
			r.Exclusive = true
		}
		a.walk(body)
		for _, r := range results { // a return statement assigns them
			r.Assigned, r.Changes, r.Captured = true, true, r.Captured || fn.BodiesReturn
		}
	})
}

func (a *Analysis) declare(obj types.Object) *Var {
	v := &Var{owner: len(a.stack), depth: a.depth}
	if obj, ok := obj.(*types.Var); ok {
		a.Vars[obj] = v
	}
	return v
}

func (a *Analysis) lookup(id *ast.Ident) (*types.Var, *Var) {
	obj, _ := a.Info.Uses[id].(*types.Var)
	return obj, a.Vars[obj]
}

func (a *Analysis) mention(id *ast.Ident) *Var {
	obj, v := a.lookup(id)
	if v == nil || v.owner == len(a.stack) {
		return v
	}
	closures := a.stack[v.owner:]
	if !v.Captured && closures[0].depth == v.depth {
		v.Changes = false
	}
	v.Captured = true
	for _, fn := range slices.Backward(closures) {
		if slices.Contains(fn.Captures, obj) {
			break
		}
		fn.Captures = append(fn.Captures, obj)
	}
	return v
}

// root returns the local variable that e is, or is a part of.
func (a *Analysis) root(e ast.Expr) *Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		_, v := a.lookup(e)
		return v
	case *ast.SelectorExpr:
		if sel := a.Info.Selections[e]; sel != nil && !sel.Indirect() {
			return a.root(e.X)
		}
	case *ast.IndexExpr:
		if a.Kind(e.X) == reflect.Array {
			return a.root(e.X)
		}
	}
	return nil
}

func (a *Analysis) address(e ast.Expr) {
	if v := a.root(e); v != nil {
		v.Addressed = true
	}
}

// takesReceiverAddress reports whether x.m means (&x).m, or (&x.f).m for an embedded f.
func (a *Analysis) takesReceiverAddress(e *ast.SelectorExpr) bool {
	sel := a.Info.Selections[e]
	if sel == nil || sel.Kind() != types.MethodVal {
		return false
	}
	isPointer := func(t types.Type) bool { _, ok := t.Underlying().(*types.Pointer); return ok }
	t := sel.Recv()
	for _, i := range sel.Index()[:len(sel.Index())-1] {
		if isPointer(t) {
			return false
		}
		t = t.Underlying().(*types.Struct).Field(i).Type()
	}
	recv := sel.Obj().(*types.Func).Signature().Recv()
	return !isPointer(t) && recv != nil && isPointer(recv.Type())
}

// assignment notes the changes only after the closures on either side.
func (a *Analysis) assignment(define bool, lhs, rhs []ast.Expr) {
	if v, call := a.selfAppend(lhs, rhs); v != nil {
		a.operand(lhs[0])
		for _, e := range call.Args[1:] {
			a.walk(e)
		}
		if v.Assigned, v.Changes = true, true; !call.Ellipsis.IsValid() {
			v.Appends += 1 + a.depth - v.depth
		}
		return
	}
	for _, list := range [][]ast.Expr{lhs, rhs} {
		for _, e := range list {
			a.walk(e)
		}
	}
	for i, e := range lhs {
		if v := a.root(e); v != nil {
			v.Assigned, v.Changes = true, true
		} else if id, ok := e.(*ast.Ident); ok && define {
			a.declare(a.Info.Defs[id]).Exclusive = isEmpty(rhs, i)
		}
		a.noteValue(e, i, len(lhs), rhs)
	}
}

// noteValue records what is assigned to target, the i'th of n, if that is a local interface.
func (a *Analysis) noteValue(target ast.Expr, i, n int, values []ast.Expr) {
	id, ok := ast.Unparen(target).(*ast.Ident)
	if !ok {
		return
	}
	obj, _ := a.Info.ObjectOf(id).(*types.Var)
	v := a.Vars[obj]
	if v == nil || !types.IsInterface(obj.Type()) {
		return
	}
	if len(values) == n {
		v.Values = append(v.Values, values[i])
	} else {
		v.HasOtherValues = true
	}
}

// selfAppend returns s and the call, if an assignment has the form s = append(s, ...) for a local variable.
func (a *Analysis) selfAppend(lhs, rhs []ast.Expr) (*Var, *ast.CallExpr) {
	if len(rhs) != 1 {
		return nil, nil
	}
	call, ok := rhs[0].(*ast.CallExpr)
	if !ok || !a.isBuiltin(call, "append") {
		return nil, nil
	}
	dst, _ := lhs[0].(*ast.Ident)
	src, _ := call.Args[0].(*ast.Ident)
	if obj, v := a.lookup(dst); v != nil && a.Info.Uses[src] == obj {
		return v, call
	}
	return nil, nil
}

// isEmpty reports whether there is a value i, and it is a literal without elements.
func isEmpty(values []ast.Expr, i int) bool {
	if i >= len(values) {
		return false
	}
	lit, ok := values[i].(*ast.CompositeLit)
	return ok && len(lit.Elts) == 0
}

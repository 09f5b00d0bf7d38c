package explain

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// A nilness finds out whether an expression may be a nil pointer, or an interface
// that holds one. Its methods return the pointer's type if so, and otherwise nil.
//
// It reads the statements before a use backwards, until one settles the matter: a
// test against nil, or an assignment.
//
//	var p *MyError          3. this settles it: p may be nil
//	if bad {                2. this does not, as only one arm assigns to p
//		p = &MyError{}
//	}
//	return p                1. start here
//
// The answer is only for a warning. So where the analysis loses track, as with a
// variable whose address is taken, it says that the value is not nil.
type nilness struct {
	info    *types.Info
	decls   map[types.Object]inspector.Cursor // of the package's functions
	visited map[assignment]bool               // so that recursion ends
}

// An assignment is one of the values that a statement assigns or returns.
type assignment struct {
	at    inspector.Cursor
	index int
}

// A subject is what the analysis follows: a variable, or an expression such as a field
// that is known only by its text.
type subject struct {
	obj  types.Object // nil unless it is a variable
	text string
	typ  types.Type
}

// is reports whether x denotes s.
func (n *nilness) is(x ast.Expr, s subject) bool {
	x = ast.Unparen(x)
	if id, ok := x.(*ast.Ident); ok {
		return s.obj != nil && n.info.ObjectOf(id) == s.obj
	}
	return types.ExprString(x) == s.text
}

// enclosingFunc returns the innermost function declaration or literal around at.
func enclosingFunc(at inspector.Cursor) inspector.Cursor {
	for fn := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return fn
	}
	return inspector.Cursor{}
}

func (n *nilness) signature(fn inspector.Cursor) *types.Signature {
	if decl, ok := fn.Node().(*ast.FuncDecl); ok {
		return n.info.Defs[decl.Name].Type().(*types.Signature)
	}
	return n.info.TypeOf(fn.Node().(*ast.FuncLit)).(*types.Signature)
}

// ifPointer returns t if it is a pointer type, and otherwise nil. That is the answer
// for the zero value of t, and for a value of which nothing is known.
func ifPointer(t types.Type) types.Type {
	if _, ok := t.Underlying().(*types.Pointer); !ok {
		return nil
	}
	return t
}

// returned judges result i of a return statement.
func (n *nilness) returned(ret inspector.Cursor, i int) types.Type {
	result := n.signature(enclosingFunc(ret)).Results().At(i)
	values := ret.Node().(*ast.ReturnStmt).Results
	if len(values) == 0 {
		return n.before(ret, subject{obj: result, text: result.Name(), typ: result.Type()})
	}
	return n.assigned(ret, result.Type(), values, i)
}

// assigned judges value i of a list that is assigned, at a statement, to something of type t.
func (n *nilness) assigned(at inspector.Cursor, t types.Type, values []ast.Expr, i int) types.Type {
	key := assignment{at: at, index: i}
	if n.visited[key] {
		return nil
	}
	n.visited[key] = true
	return n.value(at, t, values, i)
}

// value is assigned without the check for recursion.
func (n *nilness) value(at inspector.Cursor, t types.Type, values []ast.Expr, i int) types.Type {
	if len(values) == 0 {
		return ifPointer(t) // as in "var p *T"
	}
	// Either one expression has all the values, or each has one.
	x := values[0]
	if _, isTuple := n.info.TypeOf(x).(*types.Tuple); !isTuple {
		x = values[i]
		i = 0
	}
	x = ast.Unparen(x)
	if n.info.Types[x].IsNil() {
		return ifPointer(t)
	}
	xType := n.info.TypeOf(x)
	if tuple, ok := xType.(*types.Tuple); ok {
		xType = tuple.At(i).Type()
	}
	switch x := x.(type) {
	case *ast.CallExpr:
		return n.called(at, x, xType, i)
	case *ast.Ident:
		return n.before(at, subject{obj: n.info.Uses[x], text: x.Name, typ: xType})
	case *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return n.before(at, subject{text: types.ExprString(x), typ: xType})
	}
	return nil
}

// called judges result i, of type t, of a call or a conversion.
func (n *nilness) called(at inspector.Cursor, call *ast.CallExpr, t types.Type, i int) types.Type {
	fun := n.info.Types[call.Fun]
	if fun.IsType() {
		return n.value(at, t, call.Args, 0)
	}
	if fun.IsBuiltin() || ifPointer(t) == nil {
		return nil // a function that returns an error gets its own warning
	}
	callee := typeutil.StaticCallee(n.info, call)
	if callee == nil {
		return t // a func value or an interface's method may return anything
	}
	decl, ok := n.decls[callee.Origin()]
	if !ok {
		return nil // another package's function is taken for a constructor
	}
	for ret := range decl.Preorder((*ast.ReturnStmt)(nil)) {
		if enclosingFunc(ret) == decl && n.returned(ret, i) != nil {
			return t
		}
	}
	return nil
}

// before judges s just before a statement. It reads the statements that come earlier
// in the block, and then does the same for each block around that.
func (n *nilness) before(at inspector.Cursor, s subject) types.Type {
	for ; at.Node() != nil; at = at.Parent() {
		if n.isSafeOnEntry(at, s) {
			return nil
		}
		for prev, ok := at.PrevSibling(); ok; prev, ok = prev.PrevSibling() {
			if !runsBeforeSiblings(prev) {
				continue
			}
			t, settled := n.after(prev, s)
			if t != nil || settled {
				return t
			}
		}
	}
	// Nothing has settled it, so s comes from outside, and may be nil. But a receiver
	// seldom is, and a package-level variable is most likely a sentinel.
	if v, ok := s.obj.(*types.Var); ok && (v.Kind() == types.RecvVar || v.Kind() == types.PackageVar) {
		return nil
	}
	return ifPointer(s.typ)
}

// isSafeOnEntry reports whether the way into a node from its parent shows that s is
// not nil, or loses track of s.
func (n *nilness) isSafeOnEntry(at inspector.Cursor, s subject) bool {
	switch parent := at.Parent().Node().(type) {
	case *ast.IfStmt:
		if at.Node() == parent.Init {
			return false // the condition has not been evaluated yet
		}
		_, lostTrack := n.after(at.Parent().Child(parent.Cond), s)
		return lostTrack || n.excludesNil(parent.Cond, at.Node() == parent.Body, s)
	case *ast.CaseClause:
		if len(parent.List) == 1 && n.excludesNil(parent.List[0], true, s) {
			return true
		}
		// It may be the variable of a type switch.
		return s.obj != nil && n.info.Implicits[parent] == s.obj
	case *ast.RangeStmt:
		return parent.Value != nil && n.is(parent.Value, s)
	}
	return false
}

// runsBeforeSiblings reports whether a node is a statement that runs on the way to its
// later siblings. The clauses of a switch, and the arms of an if, do not.
func runsBeforeSiblings(at inspector.Cursor) bool {
	switch at.Node().(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	case *ast.BlockStmt:
		_, isArm := at.Parent().Node().(*ast.IfStmt)
		return !isArm
	case ast.Stmt:
		return true
	}
	return false
}

// after judges s after a statement or an expression. If the matter is settled, what
// comes earlier makes no difference.
func (n *nilness) after(at inspector.Cursor, s subject) (t types.Type, settled bool) {
	switch node := at.Node().(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return nil, true // control does not go on from here
	case *ast.AssignStmt:
		if i := slices.IndexFunc(node.Lhs, func(x ast.Expr) bool { return n.is(x, s) }); i >= 0 {
			return n.assigned(at, s.typ, node.Rhs, i), true
		}
	case *ast.ValueSpec:
		if i := slices.IndexFunc(node.Names, func(x *ast.Ident) bool { return n.is(x, s) }); i >= 0 {
			return n.assigned(at, s.typ, node.Values, i), true
		}
	case *ast.UnaryExpr:
		if node.Op == token.AND && n.is(node.X, s) {
			return nil, true // it may be set through the pointer, as errors.As does
		}
	case *ast.CallExpr:
		if builtin, ok := typeutil.Callee(n.info, node).(*types.Builtin); ok && builtin.Name() == "panic" {
			return nil, true
		}
	case *ast.IfStmt:
		return n.afterIf(at, node, s)
	case *ast.FuncLit:
		return nil, false // its body does not run here
	}

	for child, ok := at.LastChild(); ok; child, ok = child.PrevSibling() {
		t, settled = n.after(child, s)
		if t != nil || settled {
			break
		}
	}
	switch at.Node().(type) {
	case *ast.ForStmt, *ast.RangeStmt, *ast.CaseClause, *ast.CommClause:
		settled = false // it need not run
	}
	return t, settled
}

// afterIf is after for an if statement. That rules nil out only if both arms do,
// either by what they contain or by the condition that leads to them.
func (n *nilness) afterIf(at inspector.Cursor, stmt *ast.IfStmt, s subject) (t types.Type, settled bool) {
	safeArms := 0
	for _, arm := range []ast.Stmt{stmt.Body, stmt.Else} {
		armSettles := false
		if arm != nil {
			t, armSettles = n.after(at.Child(arm), s)
			if t != nil {
				return t, true
			}
		}
		if armSettles || n.excludesNil(stmt.Cond, arm == stmt.Body, s) {
			safeArms++
		}
	}
	if safeArms == 2 {
		return nil, true
	}
	_, settled = n.after(at.Child(stmt.Cond), s)
	if settled || stmt.Init == nil {
		return nil, settled
	}
	return n.after(at.Child(stmt.Init), s)
}

// excludesNil reports whether s, a pointer, is not nil when cond has the given value.
func (n *nilness) excludesNil(cond ast.Expr, value bool, s subject) bool {
	switch cond := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		return cond.Op == token.NOT && n.excludesNil(cond.X, !value, s)
	case *ast.BinaryExpr:
		switch {
		case cond.Op == token.LAND && value, cond.Op == token.LOR && !value:
			// Both operands have that value.
			return n.excludesNil(cond.X, value, s) || n.excludesNil(cond.Y, value, s)
		case cond.Op == token.NEQ && value, cond.Op == token.EQL && !value:
			// An interface that is not nil may still hold a nil pointer.
			return n.comparesWithNil(cond, s) && ifPointer(s.typ) != nil
		}
	}
	return false
}

func (n *nilness) comparesWithNil(cond *ast.BinaryExpr, s subject) bool {
	return n.is(cond.X, s) && n.info.Types[cond.Y].IsNil() ||
		n.is(cond.Y, s) && n.info.Types[cond.X].IsNil()
}

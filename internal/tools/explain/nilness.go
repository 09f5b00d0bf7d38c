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
// test against nil, or an assignment. Where it loses track, as with a variable
// whose address is taken, it keeps quiet.
type nilness struct {
	info  *types.Info
	decls map[types.Object]inspector.Cursor
	asked map[question]bool // so that recursion ends
}

type question struct {
	at    inspector.Cursor
	value int
}

func function(at inspector.Cursor) (fn inspector.Cursor) {
	for fn = range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		break
	}
	return fn
}

func (n *nilness) signature(fn inspector.Cursor) *types.Signature {
	if decl, ok := fn.Node().(*ast.FuncDecl); ok {
		return n.info.Defs[decl.Name].Type().(*types.Signature)
	}
	return n.info.TypeOf(fn.Node().(*ast.FuncLit)).(*types.Signature)
}

func pointerOrNil(t types.Type) types.Type {
	if _, ok := t.Underlying().(*types.Pointer); !ok {
		return nil
	}
	return t
}

// returned judges result i of a return statement.
func (n *nilness) returned(ret inspector.Cursor, i int) types.Type {
	result := n.signature(function(ret)).Results().At(i)
	if values := ret.Node().(*ast.ReturnStmt).Results; len(values) > 0 {
		return n.assigned(ret, result.Type(), values, i)
	}
	return n.before(ret, subject{result, result.Name(), result.Type()})
}

// assigned judges value i of a list that is assigned, at a statement, to something of type t.
func (n *nilness) assigned(at inspector.Cursor, t types.Type, values []ast.Expr, i int) types.Type {
	if n.asked[question{at, i}] {
		return nil
	}
	n.asked[question{at, i}] = true
	return n.value(at, t, values, i)
}

func (n *nilness) value(at inspector.Cursor, t types.Type, values []ast.Expr, i int) types.Type {
	if len(values) == 0 {
		return pointerOrNil(t)
	} else if _, isTuple := n.info.TypeOf(values[0]).(*types.Tuple); !isTuple {
		values, i = values[i:], 0
	}
	x := ast.Unparen(values[0])
	if n.info.Types[x].IsNil() {
		return pointerOrNil(t)
	}
	t = n.info.TypeOf(x)
	if tuple, ok := t.(*types.Tuple); ok {
		t = tuple.At(i).Type()
	}
	switch x := x.(type) {
	case *ast.CallExpr:
		return n.called(at, x, t, i)
	case *ast.Ident:
		return n.before(at, subject{n.info.Uses[x], x.Name, t})
	case *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return n.before(at, subject{nil, types.ExprString(x), t})
	}
	return nil
}

// called judges result i, of type t, of a call or a conversion.
func (n *nilness) called(at inspector.Cursor, call *ast.CallExpr, t types.Type, i int) types.Type {
	if fun := n.info.Types[call.Fun]; fun.IsType() {
		return n.value(at, t, call.Args, 0)
	} else if fun.IsBuiltin() || pointerOrNil(t) == nil {
		return nil // a function that returns an error gets its own warning
	}
	callee := typeutil.StaticCallee(n.info, call)
	if callee == nil {
		return t
	}
	decl, ok := n.decls[callee.Origin()]
	if !ok {
		return nil // another package's function is taken for a constructor
	}
	for ret := range decl.Preorder((*ast.ReturnStmt)(nil)) {
		if function(ret) == decl && n.returned(ret, i) != nil {
			return t
		}
	}
	return nil
}

// A subject is a variable, or an expression such as a field that is known only by its text.
type subject struct {
	obj  types.Object
	text string
	typ  types.Type
}

func (n *nilness) is(x ast.Expr, s subject) bool {
	if id, ok := ast.Unparen(x).(*ast.Ident); ok {
		return s.obj != nil && n.info.ObjectOf(id) == s.obj
	}
	return types.ExprString(ast.Unparen(x)) == s.text
}

// before judges s just before a statement.
func (n *nilness) before(at inspector.Cursor, s subject) types.Type {
	for ; at.Node() != nil; at = at.Parent() {
		switch parent := at.Parent().Node().(type) {
		case *ast.IfStmt:
			if at.Node() == parent.Init {
				break
			} else if _, lost := n.after(at.Parent().Child(parent.Cond), s); lost || n.excludesNil(parent.Cond, at.Node() == parent.Body, s) {
				return nil
			}
		case *ast.CaseClause:
			if len(parent.List) == 1 && n.excludesNil(parent.List[0], true, s) || s.obj != nil && n.info.Implicits[parent] == s.obj {
				return nil
			}
		case *ast.RangeStmt:
			if parent.Value != nil && n.is(parent.Value, s) {
				return nil
			}
		}
		// The clauses of a switch, and the arms of an if, do not follow one another.
		_, isArm := at.Parent().Node().(*ast.IfStmt)
		for prev, ok := at.PrevSibling(); ok; prev, ok = prev.PrevSibling() {
			switch prev.Node().(type) {
			case *ast.CaseClause, *ast.CommClause:
			case ast.Stmt:
				if _, isBlock := prev.Node().(*ast.BlockStmt); isBlock && isArm {
					continue
				} else if t, settled := n.after(prev, s); t != nil || settled {
					return t
				}
			}
		}
	}
	if v, ok := s.obj.(*types.Var); ok && (v.Kind() == types.RecvVar || v.Kind() == types.PackageVar) {
		return nil // the latter is most likely a sentinel
	}
	return pointerOrNil(s.typ)
}

// after judges s after a statement. Settled says that earlier ones make no difference.
func (n *nilness) after(at inspector.Cursor, s subject) (t types.Type, settled bool) {
	switch stmt := at.Node().(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return nil, true
	case *ast.AssignStmt:
		if i := slices.IndexFunc(stmt.Lhs, func(x ast.Expr) bool { return n.is(x, s) }); i >= 0 {
			return n.assigned(at, s.typ, stmt.Rhs, i), true
		}
	case *ast.ValueSpec:
		if i := slices.IndexFunc(stmt.Names, func(x *ast.Ident) bool { return n.is(x, s) }); i >= 0 {
			return n.assigned(at, s.typ, stmt.Values, i), true
		}
	case *ast.UnaryExpr:
		if stmt.Op == token.AND && n.is(stmt.X, s) {
			return nil, true
		}
	case *ast.CallExpr:
		if builtin, ok := typeutil.Callee(n.info, stmt).(*types.Builtin); ok && builtin.Name() == "panic" {
			return nil, true
		}
	case *ast.IfStmt:
		return n.afterIf(at, stmt, s)
	case *ast.FuncLit:
		return nil, false
	}
	for child, ok := at.LastChild(); ok && t == nil && !settled; child, ok = child.PrevSibling() {
		t, settled = n.after(child, s)
	}
	switch at.Node().(type) {
	case *ast.ForStmt, *ast.RangeStmt, *ast.CaseClause, *ast.CommClause:
		settled = false // it need not run
	}
	return t, settled
}

func (n *nilness) afterIf(at inspector.Cursor, stmt *ast.IfStmt, s subject) (types.Type, bool) {
	both := true
	for i, arm := range []ast.Stmt{stmt.Body, stmt.Else} {
		settled := false
		if arm != nil {
			var t types.Type
			if t, settled = n.after(at.Child(arm), s); t != nil {
				return t, true
			}
		}
		both = both && (settled || n.excludesNil(stmt.Cond, i == 0, s))
	}
	if both {
		return nil, true
	} else if _, settled := n.after(at.Child(stmt.Cond), s); settled || stmt.Init == nil {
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
			return n.excludesNil(cond.X, value, s) || n.excludesNil(cond.Y, value, s)
		case cond.Op == token.NEQ && value, cond.Op == token.EQL && !value:
			isTest := n.is(cond.X, s) && n.info.Types[cond.Y].IsNil() || n.is(cond.Y, s) && n.info.Types[cond.X].IsNil()
			return isTest && pointerOrNil(s.typ) != nil
		}
	}
	return false
}

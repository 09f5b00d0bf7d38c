package lower

import (
	"go/ast"
	"go/types"
)

// A goroutine may be started to release a lock that its parent has taken:
//
//	mu.Lock()
//	go func() {
//		defer mu.Unlock()
//		...
//	}()
//
// A stop of the parent must then leave that lock alone. When the code runs, this looks
// just like starting a worker under a lock that the parent keeps. Only the source tells them apart.

// takesOverLock reports whether the call of a go statement releases a lock that it has
// not taken. It looks only at the function that the statement names, and only in this package.
func (f *function) takesOverLock(call *ast.CallExpr) bool {
	if literal, ok := ast.Unparen(call.Fun).(*ast.FuncLit); ok {
		return unlocksFirst(f.info, literal.Body)
	}
	if obj := namedFunc(f.info, call.Fun); obj != nil {
		d := f.p.declaration(obj.Origin())
		if d != nil && d.info == f.info && d.Syntax != nil && d.Syntax.Body != nil {
			return unlocksFirst(d.info, d.Syntax.Body)
		}
	}
	return unlocksFirst(f.info, call.Fun) // It may be mu.Unlock itself.
}

// unlocksFirst reports whether code mentions the Unlock of a lock before any Lock of it.
// Two locks are taken for the same if they are written the same.
func unlocksFirst(info *types.Info, code ast.Node) bool {
	locked := make(map[string]bool)
	for node := range ast.Preorder(code) {
		method, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		obj := namedFunc(info, method)
		if obj == nil || obj.Pkg() == nil || obj.Pkg().Path() != "sync" {
			continue
		}
		switch obj.Name() {
		case "Lock", "RLock", "TryLock", "TryRLock":
			locked[types.ExprString(method.X)] = true
		case "Unlock", "RUnlock":
			if !locked[types.ExprString(method.X)] {
				return true
			}
		}
	}
	return false
}

// namedFunc returns the function or method that e names, or nil.
func namedFunc(info *types.Info, e ast.Expr) *types.Func {
	var obj types.Object
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		obj = info.Uses[e]
	case *ast.SelectorExpr:
		obj = info.Uses[e.Sel]
	}
	fn, _ := obj.(*types.Func)
	return fn
}

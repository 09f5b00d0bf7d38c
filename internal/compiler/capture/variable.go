package capture

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"
)

// This file records what happens to a variable: its declaration, its uses, its
// assignments, and the taking of its address.

// declare starts the record of a variable that is declared here. If obj is no variable,
// the record is kept nowhere, so that callers need not check.
func (a *Analysis) declare(obj types.Object) *Var {
	v := &Var{funcDepth: len(a.funcs), loopDepth: a.loopDepth}
	if obj, ok := obj.(*types.Var); ok {
		v.obj = obj
		a.Vars[obj] = v
	}
	return v
}

// declareFields declares the names in a list of parameters or results, which may be nil.
func (a *Analysis) declareFields(list *ast.FieldList) (vars []*Var) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		for _, name := range field.Names {
			vars = append(vars, a.declare(a.Info.Defs[name]))
		}
	}
	return vars
}

// valueSpec walks a declaration of variables or constants.
func (a *Analysis) valueSpec(n *ast.ValueSpec) {
	walkList(a, n.Values)
	for i, name := range n.Names {
		v := a.declare(a.Info.Defs[name])
		v.Exclusive = n.Values == nil || isEmptyLiteral(n.Values, i)
		if n.Values != nil {
			a.recordValue(name, i, len(n.Names), n.Values)
		}
	}
}

// lookup returns the variable that id uses. The Var is nil unless that is a local one.
func (a *Analysis) lookup(id *ast.Ident) (*types.Var, *Var) {
	obj, _ := a.Info.Uses[id].(*types.Var)
	return obj, a.Vars[obj]
}

// recordUse returns the local variable that id uses, or nil. If that belongs to an
// enclosing function, the use captures it.
func (a *Analysis) recordUse(id *ast.Ident) *Var {
	obj, v := a.lookup(id)
	if v == nil || v.funcDepth == len(a.funcs) {
		return v
	}
	closures := a.funcs[v.funcDepth:] // between the declaration and the use

	// At the first capture, the assignments so far are in the past. But if the closure is
	// made in a loop that the variable outlives, they may run again.
	if !v.Captured && closures[0].loopDepth == v.loopDepth {
		v.Changes = false
	}
	v.Captured = true
	v.Exclusive = false
	a.recordSharing(v)

	// Each closure on the way captures the variable, to hand it to the next.
	for _, fn := range slices.Backward(closures) {
		if slices.Contains(fn.Captures, obj) {
			break // So do those around it.
		}
		fn.Captures = append(fn.Captures, obj)
	}
	return v
}

// containingVar returns the local variable that e is, or is a part of. It returns nil if
// there is none, as when e lies behind a pointer.
func (a *Analysis) containingVar(e ast.Expr) *Var { return a.namedVar(a.whole(e)) }

// whole returns the outermost struct or array that e is a part of, or else e itself.
func (a *Analysis) whole(e ast.Expr) ast.Expr {
	e = ast.Unparen(e)
	switch e := e.(type) {
	case *ast.SelectorExpr:
		if sel := a.Info.Selections[e]; sel != nil && !sel.Indirect() {
			return a.whole(e.X)
		}
	case *ast.IndexExpr:
		if a.Kind(e.X) == reflect.Array {
			return a.whole(e.X)
		}
	}
	return e
}

// namedVar returns the local variable that e names, or nil.
func (a *Analysis) namedVar(e ast.Expr) *Var {
	id, ok := ast.Unparen(e).(*ast.Ident)
	if !ok {
		return nil
	}
	_, v := a.lookup(id)
	return v
}

// recordAddress records that the address of e is taken.
func (a *Analysis) recordAddress(e ast.Expr) {
	if v := a.containingVar(e); v != nil {
		v.Addressed = true
		a.recordSharing(v)
	}
	if v := a.indexedVar(e); v != nil {
		v.Exclusive = false
	}
}

// indexedVar returns the local slice s, if e is s[i] or lies within that. Otherwise it returns nil.
func (a *Analysis) indexedVar(e ast.Expr) *Var {
	element, ok := a.whole(e).(*ast.IndexExpr)
	if !ok {
		return nil
	}
	return a.namedVar(element.X)
}

// recordSharing records where v, which has just been addressed or captured, comes to be shared.
func (a *Analysis) recordSharing(v *Var) {
	owner := a.funcs[v.funcDepth-1]
	isInLoop := v.loopDepth > owner.loopDepth
	statement := owner.returning
	if statement == nil || !isInLoop {
		v.sharedOtherwise = true
		return
	}
	v.sharedByReturn = true
	if !slices.Contains(a.SharedBy[statement], v.obj) {
		a.SharedBy[statement] = append(a.SharedBy[statement], v.obj)
	}
}

// takesReceiverAddress reports whether x.m means (&x).m, or (&x.f).m for an embedded f.
func (a *Analysis) takesReceiverAddress(e *ast.SelectorExpr) bool {
	sel := a.Info.Selections[e]
	if sel == nil || sel.Kind() != types.MethodVal {
		return false
	}
	// Follow the embedded fields. Beyond a pointer, the receiver is no part of x.
	t := sel.Recv()
	path := sel.Index()
	for _, i := range path[:len(path)-1] {
		if isPointer(t) {
			return false
		}
		t = t.Underlying().(*types.Struct).Field(i).Type()
	}
	recv := sel.Obj().(*types.Func).Signature().Recv()
	return !isPointer(t) && recv != nil && isPointer(recv.Type())
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// assignment walks lhs = rhs, or lhs := rhs if define is set. Rhs is nil if the values
// come from elsewhere, as in x++ or a range clause.
func (a *Analysis) assignment(define bool, lhs, rhs []ast.Expr) {
	if v, call := a.selfAppend(lhs, rhs); v != nil {
		a.walkNoAlias(lhs[0])
		walkList(a, call.Args[1:])
		v.markAssigned()
		if !call.Ellipsis.IsValid() {
			v.Appends += 1 + a.loopDepth - v.loopDepth
		}
		return
	}

	// The operands come first. In f = func() { f() }, f changes after it has been captured.
	for i, target := range lhs {
		if len(lhs) == len(rhs) && a.Info.Types[rhs[i]].IsNil() {
			a.walkNoAlias(target)
		} else {
			a.walk(target)
		}
	}
	if !define && a.isHandOver(lhs, rhs) {
		a.walkNoAlias(rhs[0])
	} else {
		walkList(a, rhs)
	}
	for i, target := range lhs {
		if v := a.containingVar(target); v != nil {
			v.markAssigned()
		} else if id, ok := target.(*ast.Ident); ok && define {
			v := a.declare(a.Info.Defs[id])
			v.Exclusive = isEmptyLiteral(rhs, i)
		}
		a.recordValue(target, i, len(lhs), rhs)
	}
}

// recordValue records what is assigned to target, the i'th of n, if that is a local interface.
func (a *Analysis) recordValue(target ast.Expr, i, n int, values []ast.Expr) {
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
	// An operand that is no identifier is nil here, and uses no variable.
	dst, _ := lhs[0].(*ast.Ident)
	src, _ := call.Args[0].(*ast.Ident)
	if obj, v := a.lookup(dst); v != nil && a.Info.Uses[src] == obj {
		return v, call
	}
	return nil, nil
}

// isHandOver reports whether an assignment has the form x = s, where s is a local variable and x
// is none, and runs at most once in the life of s. Lowering moves s to the heap first, as for a return.
func (a *Analysis) isHandOver(lhs, rhs []ast.Expr) bool {
	if len(lhs) != 1 || len(rhs) != 1 {
		return false
	}
	source, _ := rhs[0].(*ast.Ident)
	_, v := a.lookup(source)
	target, isName := lhs[0].(*ast.Ident)
	isDiscarded := isName && target.Name == "_"
	return v != nil && v.loopDepth == a.loopDepth && a.containingVar(lhs[0]) == nil && !isDiscarded
}

// isEmptyLiteral reports whether there is a value i, and it is a literal without elements.
func isEmptyLiteral(values []ast.Expr, i int) bool {
	if i >= len(values) {
		return false
	}
	lit, ok := values[i].(*ast.CompositeLit)
	return ok && len(lit.Elts) == 0
}

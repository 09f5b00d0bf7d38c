package repl

// This file gives the latest value a name. The expression that ends an input defines a variable:
//
//	f()      { _value0, _value1 := f(); it := _value0; _show[0](_value0, _value1, &it) }

import (
	"fmt"
	"go/ast"
	"reflect"
)

// LastName is the name of the latest value; see [Input.NameValue].
const LastName = "it"

// mayNameValue reports whether the value of the last expression is to get [LastName].
// It is not if the user has given the name a meaning of their own.
func (d *draft) mayNameValue() bool {
	b := d.top.bindings[LastName]
	isTaken := b != nil && !b.isLast || d.defined[LastName] || d.declared[LastName] != nil
	return d.nameValue && !isTaken
}

// namingStmt returns the statement that shows an expression and names its first value.
func namingStmt(expr *item, result Result, show string) string {
	values := temporaries("", result)
	return fmt.Sprintf("%s{ %s := %s; %s := _value0; %s(%s, &%s) }",
		expr.lineDirective(), values, expr.source(), LastName, show, values, LastName)
}

// lastDefinition returns the "it := _value0" of a statement that namingStmt has written.
func lastDefinition(stmt ast.Stmt) *ast.Stmt { return &stmt.(*ast.BlockStmt).List[1] }

// bindLast binds the variable of a statement that namingStmt has written.
func (d *draft) bindLast(stmt ast.Stmt) {
	definition := lastDefinition(stmt)
	d.bindVariables(*definition)
	*definition = d.hoistVariables(*definition)

	b := *d.top.bindings[LastName]
	b.isLast = true
	d.top.set(LastName, &b)
}

// replaceLast notes that the variable at pointer has become the latest value.
//
// Variables are never freed, so each value that was ever shown would stay in memory.
// The previous one is therefore cleared, unless some code refers to it.
func (s *Session) replaceLast(pointer any) {
	if s.unusedLast.IsValid() {
		s.unusedLast.SetZero()
	}
	s.unusedLast = reflect.Value{}
	if !s.top.hasUsers(LastName) {
		s.unusedLast = reflect.ValueOf(pointer).Elem()
	}
}

package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// gc copies some operands to temporaries for reasons of its own: it will use one twice,
// or pass its address to the runtime. Such an operand is read before the calls to its
// right, where any other is read after them:
//
//	text[l.at-1 : l.word()]    // l.at from before the call
//	text[at : word()]          // at from after it, as a name needs no temporary
//
// Each function here names the part of walk/order.go that it agrees with.

// hoistCheap is hoist for an operand that gc copies unless it is a name (cheapExpr).
func (f *function) hoistCheap(e ast.Expr) {
	f.hoist(e)
	if e != nil && !f.isName(e) {
		f.evaluateNow(e)
	}
}

// isName reports whether e is an identifier, with or without a package.
func (s *scope) isName(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		return s.info.Selections[e] == nil
	}
	return false
}

// needAddress evaluates e now, unless it has an address as a value of type t (addrTemp).
func (f *function) needAddress(e ast.Expr, t *concrete.Type) {
	if f.isNil(e) {
		return
	}
	if f.typeOf(e) != t || !f.hasAddress(e) {
		f.evaluateNow(e)
	}
}

// hasAddress reports whether e is addressable, or is an element of an array that the
// first pass has left in memory.
func (f *function) hasAddress(e ast.Expr) bool {
	e = ast.Unparen(e)
	if f.info.Types[e].Addressable() {
		return true
	}
	if f.isRemembered(e) {
		return !f.typeOf(e).IsSplit()
	}
	switch e := e.(type) {
	case *ast.IndexExpr:
		return !f.isInstantiation(e) && f.typeOf(e.X).Kind == reflect.Array && f.hasAddress(e.X)
	case *ast.SelectorExpr:
		sel := f.info.Selections[e]
		return sel != nil && sel.Kind() == types.FieldVal && f.hasAddress(e.X)
	}
	return false
}

// hoistAs is hoist for an expression that is converted to t, which may be nil.
// The runtime takes most types by address to put them in an interface (OCONVIFACE).
func (f *function) hoistAs(e ast.Expr, t *concrete.Type) {
	f.hoist(e)
	if t == nil || !t.IsInterface() || f.isNil(e) {
		return
	}
	if from := f.typeOf(e); boxedByAddress(from) {
		f.needAddress(e, from)
	}
}

// boxedByAddress reports whether gc passes a t to the runtime by address to put it in an
// interface. It is the needsaddr of gc's dataWordFuncName.
func boxedByAddress(t *concrete.Type) bool {
	if t.IsInterface() {
		return false
	}
	isWord := !t.HasPointers() && t.Size() == t.Align() && t.Size() > 1
	sole := soleComponent(t).Kind
	return !isWord && sole != reflect.String && sole != reflect.Slice
}

// soleComponent unwraps structs of one field and arrays of one element.
func soleComponent(t *concrete.Type) *concrete.Type {
	switch {
	case t.Kind == reflect.Struct && len(t.Fields()) == 1:
		return soleComponent(t.Fields()[0].Type)
	case t.Kind == reflect.Array && t.Len() == 1:
		return soleComponent(t.Elem())
	}
	return t
}

// hoistKey is hoist for a key of the map type m (mapKeyTemp).
func (f *function) hoistKey(e ast.Expr, m *concrete.Type) {
	key := m.Key()
	f.hoistAs(e, key)
	isWord := key.IsRegular() && (key.Size() == 4 || key.Size() == 8)
	// gc passes the key of a fast function by value, and any other by address.
	isFast := m.Elem().Size() <= abi.MapMaxInline && (isWord || soleComponent(key).Kind == reflect.String)
	switch {
	case !isFast:
		f.needAddress(e, key)
	case key.Kind == reflect.Struct || key.Kind == reflect.Array: // it becomes a word or a string by way of memory
		f.evaluateNow(e)
	}
}

// borrowsBytes reports whether a key of type t is string(b), or a literal that has such an
// element (mapKeyReplaceStrConv). gc does not copy the bytes, and so looks the key up at once.
func (f *function) borrowsBytes(e ast.Expr, t *concrete.Type) bool {
	if f.isNil(e) || f.typeOf(e) != t {
		return false
	}
	lit, ok := ast.Unparen(e).(*ast.CompositeLit)
	if !ok || t.Kind != reflect.Struct && t.Kind != reflect.Array {
		return f.borrowable(e) != nil
	}
	list, _ := f.elements(lit, t)
	return slices.ContainsFunc(list, func(el element) bool { return f.borrowsBytes(el.expr, el.typeIn(t)) })
}

// hoistComparands makes the first pass over the operands of a comparison (OEQ).
func (f *function) hoistComparands(e *ast.BinaryExpr) {
	if f.isNil(e.X) || f.isNil(e.Y) {
		f.hoist(e.X, e.Y)
		return
	}
	// The noder converts both to one type, which is that of Y if either will do.
	t := f.typeOf(e.Y)
	if x := f.typeOf(e.X); x.IsInterface() {
		t = x
	}
	f.hoistAs(e.X, t)
	f.hoistAs(e.Y, t)
	if t.Kind == reflect.Struct || t.Kind == reflect.Array {
		f.needAddress(e.X, t)
		f.needAddress(e.Y, t)
	}
}

// hoistMapAppend makes the first pass over both mentions of m[k], if the assignment has the
// form m[k] = append(m[k], ...). gc evaluates them once, before the other arguments (OAS).
func (f *function) hoistMapAppend(lhs, rhs ast.Expr) {
	target := f.mapElement(lhs)
	if target == nil || f.builtinName(rhs) != "append" {
		return
	}
	first := ast.Unparen(rhs).(*ast.CallExpr).Args[0]
	if !f.sameSafeExpr(target, first) || f.typeOf(rhs) != f.typeOf(lhs) {
		return
	}
	m := f.typeOf(target.X)
	if m.Key().IsInterface() && !f.isNil(target.Index) && f.typeOf(target.Index) != m.Key() {
		return // two conversions to an interface are never the same
	}
	source := f.mapElement(f.withoutRenaming(first))
	for _, e := range []*ast.IndexExpr{target, source} {
		f.hoistIndex(e)
		f.hoistCheap(e.X)
		if isPassedAsIs(m) && f.typeOf(e.Index) == m.Key() {
			f.hoistCheap(e.Index)
		} else {
			f.evaluateNow(e.Index)
		}
	}
}

// isPassedAsIs reports whether gc hands the keys of a map of slices to the runtime without converting them.
func isPassedAsIs(m *concrete.Type) bool {
	key := m.Key()
	switch key.Kind {
	case reflect.String, reflect.Uint32, reflect.Uint64, reflect.UnsafePointer:
		return key.Object() == nil // the fast functions take just these types
	}
	isWord := key.IsRegular() && (key.Size() == 4 || key.Size() == 8)
	return !isWord
}

// withoutRenaming strips the parentheses from e, and the conversions that change only its type's name.
func (s *scope) withoutRenaming(e ast.Expr) ast.Expr {
	e = ast.Unparen(e)
	call, ok := e.(*ast.CallExpr)
	if ok && s.isConversion(call) && s.typeOf(call).Under() == s.typeOf(call.Args[0]).Under() {
		return s.withoutRenaming(call.Args[0])
	}
	return e
}

// sameSafeExpr reports whether x and y have the same value, and no effect but perhaps a panic (ir.SameSafeExpr).
func (s *scope) sameSafeExpr(x, y ast.Expr) bool {
	x = s.withoutRenaming(x)
	y = s.withoutRenaming(y)
	a, b := s.info.Types[x].Value, s.info.Types[y].Value
	if a != nil || b != nil {
		return a != nil && b != nil && s.typeOf(x) == s.typeOf(y) && constant.Compare(a, token.EQL, b)
	}
	switch x := x.(type) {
	case *ast.Ident:
		y, ok := y.(*ast.Ident)
		return ok && s.info.Uses[x] != nil && s.info.Uses[x] == s.info.Uses[y]
	case *ast.SelectorExpr:
		y, ok := y.(*ast.SelectorExpr)
		return ok && s.sameSafeExpr(x.X, y.X) && s.sameSafeExpr(x.Sel, y.Sel)
	case *ast.StarExpr:
		y, ok := y.(*ast.StarExpr)
		return ok && s.sameSafeExpr(x.X, y.X)
	case *ast.IndexExpr:
		y, ok := y.(*ast.IndexExpr)
		return ok && s.sameSafeExpr(x.X, y.X) && s.sameSafeExpr(x.Index, y.Index)
	case *ast.UnaryExpr:
		y, ok := y.(*ast.UnaryExpr)
		return ok && x.Op == y.Op && x.Op != token.ARROW && x.Op != token.AND && s.sameSafeExpr(x.X, y.X)
	case *ast.BinaryExpr:
		y, ok := y.(*ast.BinaryExpr)
		return ok && x.Op == y.Op && irgen.IsNumber(s.typeOf(x)) && s.sameSafeExpr(x.X, y.X) && s.sameSafeExpr(x.Y, y.Y)
	case *ast.CallExpr:
		y, ok := y.(*ast.CallExpr)
		if !ok || !s.isConversion(x) || !s.isConversion(y) {
			return false
		}
		return irgen.IsNumber(s.typeOf(x)) && s.typeOf(x) == s.typeOf(y) && s.sameSafeExpr(x.Args[0], y.Args[0])
	}
	return false
}

package lower

import (
	"go/ast"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file lowers the expressions that pick a part of something: selectors, indexing and slicing.

// place makes the second pass over an addressable expression, and returns its place.
// For any other it returns a place from which the value can be read.
func (f *function) place(e ast.Expr) place {
	if f.isRemembered(e) {
		return irgen.PlaceOf(f.expr(e))
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.place(e.X)
	case *ast.Ident:
		if obj, ok := f.info.Uses[e].(*types.Var); ok {
			return f.placeOfVar(obj)
		}
	case *ast.StarExpr:
		pointer := f.expr(e.X)
		f.at(e.Star)
		return f.Deref(pointer)
	case *ast.SelectorExpr:
		return f.selectorExpr(e)
	case *ast.IndexExpr:
		if !f.isInstantiation(e) {
			return f.indexExpr(e)
		}
	}
	return irgen.PlaceOf(f.expr(e))
}

// selectorExpr is place for x.name.
func (f *function) selectorExpr(e *ast.SelectorExpr) place {
	if field, ok := f.pinned[e]; ok {
		f.at(e.Sel.Pos())
		return f.FollowFields(irgen.PlaceOf(field.pointer), field.path)
	}
	sel := f.info.Selections[e]
	if sel == nil { // x is a package
		if obj, ok := f.info.Uses[e.Sel].(*types.Var); ok {
			return f.placeOfVar(obj)
		}
	} else if sel.Kind() == types.FieldVal {
		x := f.place(e.X)
		f.at(e.Sel.Pos())
		return f.FollowFields(x, sel.Index())
	}
	return irgen.PlaceOf(f.expr(e))
}

// indexExpr is place for x[i]. The element of a map can only be read.
func (f *function) indexExpr(e *ast.IndexExpr) place {
	x := f.place(e.X)
	if x.Type.Kind == reflect.Map {
		elem, _ := f.mapIndex(f.LoadValue(x), e)
		return elem
	}
	i := f.expr(e.Index)
	f.at(e.Lbrack)
	return f.Index(x, i)
}

// mapIndex evaluates the key of e and looks it up in m.
func (f *function) mapIndex(m value, e *ast.IndexExpr) (elem place, ok *ir.Value) {
	keyType := m.Type.Key()
	var key value
	if keyType.Kind == reflect.String {
		key = f.borrow(e.Index).As(keyType)
	} else {
		key = f.exprAs(e.Index, keyType)
	}
	f.at(e.Lbrack)
	return f.p.policy.maps(f).Access(m, key)
}

// sliceExpr makes both passes over x[low:high:max].
func (f *function) sliceExpr(e *ast.SliceExpr) value {
	f.hoist(e.X)
	f.hoistCheap(e.Low)
	f.hoistCheap(e.High)
	f.hoistCheap(e.Max)

	x := f.place(e.X)
	var whole value
	if x.Type.Kind != reflect.Array {
		whole = f.LoadValue(x)
	}
	bound := func(e ast.Expr) value {
		if e == nil {
			return value{}
		}
		return f.expr(e)
	}
	low := bound(e.Low)
	high := bound(e.High)
	limit := bound(e.Max)
	f.at(e.Lbrack)

	// Give whatever is sliced a pointer, a length and a capacity.
	if x.Type.Kind == reflect.Pointer {
		x = f.Deref(whole)
	}
	check := abi.BoundsSliceAlen
	switch x.Type.Kind {
	case reflect.Slice:
		check = abi.BoundsSliceAcap
	case reflect.String:
		whole = f.ValueOf(x.Type, whole.Ptr(), whole.Len(), whole.Len())
	case reflect.Array:
		addr := f.Address(x)
		n := f.Int(x.Type.Len())
		whole = f.ValueOf(x.Type.Elem().Slice(), addr, n, n)
	}
	return f.Reslice(f.typeOf(e), whole, low, high, limit, check)
}

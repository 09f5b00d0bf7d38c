package typesize

import (
	"go/ast"
	"go/types"
	"slices"
)

// A scaling says how the result types of a function grow with its arguments' types:
// by at most scaling[i] parts for each part of the i'th. It is nil if they do not.
//
//	func twice[T any](x T) struct{ a, b T }    // scaling{2}
type scaling []float64

// newScaling takes the sizes of a generic function's parameters and results.
func newScaling(params, results []size) scaling {
	s := make(scaling, len(params))
	for _, result := range results {
		for term := 1; term < len(result); term++ {
			// Any one parameter that mentions a type parameter is a bound on it.
			i := slices.IndexFunc(params, func(p size) bool { return p[term] > 0 })
			if i >= 0 {
				s[i] = max(s[i], result[term]/params[i][term])
			}
		}
	}
	return s
}

// declScaling returns the scaling of a function that is yet to be checked.
func declScaling(decl *ast.FuncDecl, spelled *measurer) scaling {
	typeParams := namesOf(decl.Type.TypeParams)
	sizesOf := func(list *ast.FieldList) []size {
		if list == nil {
			return nil
		}
		var sizes []size
		for _, field := range list.List {
			s := newSize(len(typeParams))
			spelled.add(s, 1, field.Type, typeParams)
			for range fieldCount(field) {
				sizes = append(sizes, s)
			}
		}
		return sizes
	}
	return newScaling(sizesOf(decl.Type.Params), sizesOf(decl.Type.Results))
}

// signatureScaling returns the scaling of a function that has been checked.
func signatureScaling(sig *types.Signature) scaling {
	sizesOf := func(vars *types.Tuple) []size {
		var sizes []size
		for v := range vars.Variables() {
			sizes = append(sizes, sizeOf(v.Type(), sig.TypeParams()))
		}
		return sizes
	}
	return newScaling(sizesOf(sig.Params()), sizesOf(sig.Results()))
}

// sizeOf spells out a type that has been checked, and so is within the limits.
func sizeOf(t types.Type, params *types.TypeParamList) size {
	sum := newSize(params.Len())
	var add func(types.Type)
	add = func(t types.Type) {
		sum[0]++
		switch t := types.Unalias(t).(type) {
		case *types.TypeParam:
			if t.Index() < params.Len() {
				sum[1+t.Index()]++
			}
		case *types.Named:
			for arg := range t.TypeArgs().Types() {
				add(arg)
			}
		case *types.Struct:
			for field := range t.Fields() {
				add(field.Type())
			}
		case *types.Tuple:
			for v := range t.Variables() {
				add(v.Type())
			}
		case *types.Signature:
			add(t.Params())
			add(t.Results())
		case *types.Map:
			add(t.Key())
			add(t.Elem())
		case interface{ Elem() types.Type }:
			add(t.Elem())
		}
	}
	add(t)
	return sum
}

package concrete

import "go/types"

// IsDerived reports whether t, a type in a generic function, may differ between its instances.
// gc calls such types derived, and finds them in a dictionary at run time.
func IsDerived(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		for arg := range t.TypeArgs().Types() {
			if IsDerived(arg) {
				return true
			}
		}
		return isLocal(t.Obj()) // Each instance of the function declares a type of its own.
	case *types.Map:
		return IsDerived(t.Key()) || IsDerived(t.Elem())
	case interface{ Elem() types.Type }: // a pointer, a slice, an array or a channel
		return IsDerived(t.Elem())
	case *types.Signature:
		return IsDerived(t.Params()) || IsDerived(t.Results())
	case *types.Tuple:
		return anyDerived(t.Len(), t.At)
	case *types.Struct:
		return anyDerived(t.NumFields(), t.Field)
	case *types.Interface:
		return anyDerived(t.NumMethods(), t.Method)
	}
	return false
}

func anyDerived[O types.Object](n int, at func(int) O) bool {
	for i := range n {
		if IsDerived(at(i).Type()) {
			return true
		}
	}
	return false
}

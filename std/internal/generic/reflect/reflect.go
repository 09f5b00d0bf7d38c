package reflect

func TypeFor[T any]() Type {
	var pointer *T // a T itself might be an interface, or large
	return TypeOf(pointer).Elem()
}

func TypeAssert[T any](v Value) (T, bool) {
	if !v.IsValid() {
		panic(&ValueError{Method: "reflect.TypeAssert"})
	}
	if !v.CanInterface() {
		panic("reflect.TypeAssert: cannot return value obtained from unexported field or method")
	}
	if v.CanAddr() && v.Type() == TypeFor[T]() && v.Kind() != Interface {
		return *(*T)(v.Addr().UnsafePointer()), true // Interface would allocate a copy
	}
	result, ok := v.Interface().(T)
	return result, ok
}

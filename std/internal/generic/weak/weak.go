package weak

import "unsafe"

type Pointer[T any] struct {
	_ [0]*T // keeps instances from being convertible
	u unsafe.Pointer
}

func Make[T any](ptr *T) Pointer[T] {
	return Pointer[T]{u: weaken(unsafe.Pointer(ptr))}
}

func (p Pointer[T]) Value() *T {
	return (*T)(strengthen(p.u))
}

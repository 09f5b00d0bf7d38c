package atomic

import "unsafe"

type Pointer[T any] struct {
	_ [0]*T // keeps instances from being convertible
	_ noCopy
	v unsafe.Pointer
}

type noCopy struct{}

func (p *Pointer[T]) Load() *T {
	return (*T)(LoadPointer(&p.v))
}

func (p *Pointer[T]) Store(val *T) {
	StorePointer(&p.v, unsafe.Pointer(val))
}

func (p *Pointer[T]) Swap(new *T) (old *T) {
	return (*T)(SwapPointer(&p.v, unsafe.Pointer(new)))
}

func (p *Pointer[T]) CompareAndSwap(old, new *T) (swapped bool) {
	return CompareAndSwapPointer(&p.v, unsafe.Pointer(old), unsafe.Pointer(new))
}

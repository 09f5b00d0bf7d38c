package unique

import "unsafe"

type Handle[T comparable] struct {
	value *T
}

func (h Handle[T]) Value() T { return *h.value }

func Make[T comparable](value T) Handle[T] {
	var typ *T
	if s, ok := any(&value).(*string); ok {
		return Handle[T]{(*T)(unsafe.Pointer(canonicalString(*s)))}
	}
	if known := find(typ, value); known != nil {
		return Handle[T]{(*T)(known)}
	}
	clone := func(boxed any) unsafe.Pointer {
		value, _ := boxed.(T) // It fails only for a nil interface, which is the zero value.
		// The padding gives an empty value an address of its own.
		padded := &struct {
			value T
			_     *byte
		}{value: value}
		return unsafe.Pointer(padded)
	}
	if same := value; value != same {
		return Handle[T]{(*T)(clone(value))} // no table could find a NaN again
	}
	return Handle[T]{(*T)(canonical(typ, value, clone))}
}

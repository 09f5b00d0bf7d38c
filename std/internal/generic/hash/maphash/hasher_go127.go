package maphash

type Hasher[T any] interface {
	Equal(x, y T) bool
	Hash(*Hash, T)
}

type ComparableHasher[T comparable] struct {
	_ [0]func(T) // keeps instances from being comparable or convertible
}

func (ComparableHasher[T]) Equal(x, y T) bool {
	return x == y
}

func (ComparableHasher[T]) Hash(h *Hash, v T) {
	WriteComparable(h, v)
}

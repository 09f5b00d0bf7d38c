package maphash

import "unsafe"

func Comparable[T comparable](seed Seed, v T) uint64 {
	switch p := any(&v).(type) {
	case *string:
		return hashString(seed, *p)
	case *int:
		return hashInt(seed, *p)
	case *uint64:
		return hashUint64(seed, *p)
	}
	return hashAny(seed, v, unsafe.Pointer(&v))
}

func WriteComparable[T comparable](h *Hash, x T) {
	switch p := any(&x).(type) {
	case *string:
		writeString(h, *p)
	case *int:
		writeInt(h, *p)
	case *uint64:
		writeUint64(h, *p)
	default:
		writeAny(h, x, unsafe.Pointer(&x))
	}
}

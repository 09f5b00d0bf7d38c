package wire

import "unsafe"

// arrayAlign is the alignment of an array within a stream.
const arrayAlign = 8

// Array transfers a slice as the bytes of its memory, which is much quicker than [List].
// T must have neither pointers nor padding. What a reader gets is part of its data, unless
// that lies at another alignment than it was written at.
func Array[T any](s *Stream, elems *[]T) {
	n := s.Length(len(*elems))
	if n == 0 {
		return
	}
	// The padding has its own length, which takes one byte.
	padding := make([]byte, -(len(s.bytes)+1)&(arrayAlign-1))
	s.Blob(&padding)

	var elem T
	size := n * int(unsafe.Sizeof(elem))
	switch start := unsafe.Pointer(unsafe.SliceData(s.bytes)); {
	case !s.reading:
		s.Fixed(memoryOf(*elems))
	case len(s.bytes) >= size && uintptr(start)%unsafe.Alignof(elem) == 0:
		*elems = unsafe.Slice((*T)(start), n)
		s.bytes = s.bytes[size:]
	default:
		*elems = make([]T, n)
		s.Fixed(memoryOf(*elems))
	}
}

func memoryOf[T any](elems []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&elems[0])), uintptr(len(elems))*unsafe.Sizeof(elems[0]))
}

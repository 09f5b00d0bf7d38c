// Package unsafe sees gc's layouts, and a store through a converted pointer reaches the original.
package main

import (
	"fmt"
	"unsafe"
)

type header struct {
	tag   byte
	count int32
	tail  [2]uint16
}

func sizeOf[T any]() uintptr {
	var v struct {
		b byte
		t T
	}
	return unsafe.Sizeof(v) + unsafe.Offsetof(v.t)*100
}

func main() {
	h := header{1, 2, [2]uint16{3, 4}}
	fmt.Println(unsafe.Sizeof(h), unsafe.Alignof(h), unsafe.Offsetof(h.tail), sizeOf[int16](), sizeOf[string]())

	*(*int32)(unsafe.Add(unsafe.Pointer(&h), unsafe.Offsetof(h.count))) = -1
	*(*uint16)(unsafe.Pointer(uintptr(unsafe.Pointer(&h.tail)) + 2)) = 9
	fmt.Println(h)

	f := 1.0
	*(*uint64)(unsafe.Pointer(&f)) |= 1 << 63
	fmt.Println(f)

	word := uint32(0)
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&word)), 4)
	copy(bytes, "gr")
	fmt.Printf("%#x %s\n", word, unsafe.String(&bytes[0], 2))
	fmt.Println(unsafe.Slice((*int)(nil), 0) == nil, unsafe.SliceData([]int(nil)) == nil)
}

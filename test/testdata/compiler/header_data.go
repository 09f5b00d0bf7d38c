// The Data of a reflect.StringHeader or SliceHeader keeps what it points to alive.
package main

import (
	"fmt"
	"reflect"
	"unsafe"
)

//go:noinline
func toString() (s string) {
	b := []byte{'a', 'b'}
	h := (*reflect.StringHeader)(unsafe.Pointer(&s))
	h.Data, h.Len = uintptr(unsafe.Pointer(&b[0])), 2
	return s
}

//go:noinline
func first() *byte {
	b := []byte{'a', 'b'}
	return (*byte)(unsafe.Pointer((*reflect.SliceHeader)(unsafe.Pointer(&b)).Data))
}

func s2b(s string) (b []byte) {
	bh, sh := (*reflect.SliceHeader)(unsafe.Pointer(&b)), (*reflect.StringHeader)(unsafe.Pointer(&s))
	bh.Data = sh.Data
	bh.Len, bh.Cap = sh.Len, sh.Len
	return b
}

//go:noinline
func joined(x string) []byte { return s2b(x + "b") }

//go:noinline
func scribble() {
	var a [64]int
	for i := range a {
		a[i] = -1
	}
	keep(&a)
}

//go:noinline
func keep(*[64]int) {}

func main() {
	s, p, b := toString(), first(), joined("a")
	scribble()
	fmt.Printf("%s %d %s\n", s, *p, b)
}

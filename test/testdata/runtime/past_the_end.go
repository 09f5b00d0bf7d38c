// An empty tail of a slice or string, or a last field of no size, never points at the next object.
package main

import (
	"fmt"
	"unsafe"
)

type tailed struct {
	n    int64
	tail struct{}
}

//go:noinline
func rest(s []int64, text string, n int) ([]int64, string) { return s[n:], text[n:] }

func main() {
	s, text := make([]int64, 4), fmt.Sprint(1234)
	s2, text2 := rest(s, text, 4)
	fmt.Println(uintptr(unsafe.Pointer(unsafe.SliceData(s2)))-uintptr(unsafe.Pointer(&s[0])) < 32)
	fmt.Println(uintptr(unsafe.Pointer(unsafe.StringData(text2)))-uintptr(unsafe.Pointer(unsafe.StringData(text))) < 4)
	fmt.Println(unsafe.Offsetof(tailed{}.tail) < unsafe.Sizeof(tailed{}))
}

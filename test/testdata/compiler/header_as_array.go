// With unsafe, a store to an array may change the length of a slice.
package main

import (
	"fmt"
	"unsafe"
)

//go:noinline
func set(p *[]byte, words *[3]int, i int) int {
	n := len(*p)
	words[i] = 7
	return n*100 + len(*p)
}

func main() {
	s := make([]byte, 3, 10)
	fmt.Println(set(&s, (*[3]int)(unsafe.Pointer(&s)), 1))
}

// A program that does not import unsafe can still lay an array over a slice's header.
package main

import (
	"fmt"
	"reflect"
)

//go:noinline
func length[T int | uint8 | float64](s *[]int, words []T, i int, x T) (before, after int) {
	before = len(*s)
	words[i] = x
	return before, len(*s)
}

//go:noinline
func pointer(s *[]int, words *[3]uintptr, i int) (before, after bool) {
	before = *s == nil
	words[i] = 0
	return before, *s == nil
}

func main() {
	s := []int{1, 2, 3}
	header := reflect.ValueOf(&s).UnsafePointer()
	fmt.Println(length(&s, (*[3]int)(header)[:], 1, 2))
	fmt.Println(length(&s, (*[24]uint8)(header)[:], 8, 1))
	fmt.Println(length(&s, (*[3]float64)(header)[:], 1, 0))
	s = []int{}
	fmt.Println(pointer(&s, (*[3]uintptr)(header), 0))
}

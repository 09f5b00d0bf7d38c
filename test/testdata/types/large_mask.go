// The collector finds the pointers in a type too large for a plain bit mask, on the heap and in a global.
package main

import (
	"fmt"
	"runtime"
)

type sparse struct {
	rows [3000]struct {
		pad [7]uintptr
		p   *[4]int
	}
}

var global sparse

var garbage *[4]int

func main() {
	heap := make([]sparse, 1)
	for _, s := range []*sparse{&global, &heap[0]} {
		for i := 0; i < len(s.rows); i += 111 {
			s.rows[i].p = &[4]int{i}
		}
		runtime.GC()
		for range 100 {
			garbage = &[4]int{-1}
		}
		sum := 0
		for i := 0; i < len(s.rows); i += 111 {
			sum += s.rows[i].p[0]
		}
		fmt.Println(sum)
	}
}

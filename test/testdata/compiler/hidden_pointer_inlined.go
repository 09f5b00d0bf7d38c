// A pointer that is hidden from escape analysis may outlive a frame if gc has its object on the heap anyway.
package main

import (
	"fmt"
	"unsafe"
)

type number struct{ words [2]int }

func noescape(p unsafe.Pointer) unsafe.Pointer {
	x := uintptr(p)
	return unsafe.Pointer(x ^ 0)
}

func (n *number) inlined() []int { return (*[2]int)(noescape(unsafe.Pointer(&n.words)))[:] }

//go:noinline
func (n *number) called() []int { return n.inlined() }

//go:noinline
func valid(k int) bool { return k > 0 }

// gc finds this too costly to inline, so its result is on the heap.
func parse(k int) *number {
	var n number
	if valid(k) && valid(k+1) {
		n.words = [2]int{k, k + 1}
	}
	return &n
}

//go:noinline
func first(k int) []int { return parse(k).inlined() }

//go:noinline
func second(k int) []int { return parse(k).called() }

func main() {
	a, b, c, d := first(1), first(3), second(5), second(7)
	fmt.Println(a, b, c, d)
}

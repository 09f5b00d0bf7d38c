// A pointer escapes through arithmetic of any length.
package main

import (
	"fmt"
	"unsafe"
)

//go:noinline
func sum(n int, o []uintptr) *int {
	a := [4]int{n, n, n, n}
	return (*int)(unsafe.Pointer(uintptr(unsafe.Pointer(&a)) + o[0] + o[1] + o[2] + o[3] + o[4] + o[5] + o[6] + o[7] + o[8]))
}

var kept []*int

//go:noinline
func mixed(p *[4]int, x, y uintptr) {
	kept = append(kept, (*int)(unsafe.Pointer((((((((uintptr(unsafe.Pointer(p))+x)&^y+x)|y-x)^y+x)&^y+x)|y-x)^y+x)&^y)))
}

//go:noinline
func keep(n int) { mixed(&[4]int{n}, 0, 0) }

func main() {
	o := make([]uintptr, 9)
	p, q := sum(1, o), sum(2, o)
	fmt.Println(*p, *q)
	keep(3)
	keep(4)
	fmt.Println(*kept[0], *kept[1])
}

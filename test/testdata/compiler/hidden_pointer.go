// A pointer that goes through a uintptr variable and n ^ 0 is hidden from escape analysis.
package main

import (
	"fmt"
	"testing"
	"unsafe"
)

type builder struct {
	self *builder
	n    int
}

func hide(p unsafe.Pointer) unsafe.Pointer {
	n := uintptr(p)
	return unsafe.Pointer(n ^ 0)
}

//go:noinline
func (b *builder) add(n int) {
	b.self = (*builder)(hide(unsafe.Pointer(b)))
	b.self.n += n
}

// Without the variable, nothing is hidden.
//
//go:noinline
func shown(n int) *int { return (*int)(unsafe.Pointer(uintptr(unsafe.Pointer(&n)) ^ 0)) }

func main() {
	total := 0
	allocs := testing.AllocsPerRun(9, func() {
		var b builder
		b.add(1)
		b.add(2)
		total += b.n
	})
	p, q := shown(1), shown(2)
	fmt.Println(allocs, total, *p, *q)
}

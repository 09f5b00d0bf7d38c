// A pointer that is converted in the call of a function like a system call outlasts that call.
package main

import (
	"fmt"
	"runtime"
	"unsafe"
)

type record [8]int

var litter *record

// disturb moves the stack, frees what is not reachable, and writes over it.
func disturb(depth int) int {
	var pad [64]int
	if depth > 0 {
		return disturb(depth-1) + pad[depth%64]
	}
	runtime.GC()
	for range 5000 {
		litter = &record{-1}
	}
	return 0
}

//go:noinline
func fresh(n int) unsafe.Pointer { return unsafe.Pointer(&record{n}) }

//go:uintptrescapes
func show(addresses ...uintptr) {
	disturb(200)
	for _, address := range addresses {
		fmt.Print((*record)(unsafe.Pointer(address))[0], " ")
	}
	fmt.Println()
}

type device struct{}

//go:uintptrescapes
func (device) show(address uintptr) { show(address) }

//go:uintptrescapes
func signal(address uintptr, done chan bool) { show(address); done <- true }

//go:uintptrescapes
func first(address uintptr, _ int) { show(address) }

var current unsafe.Pointer

//go:noinline
func replace() int { current = fresh(-2); return 0 }

func main() {
	defer show(uintptr(fresh(1)))
	show(uintptr(fresh(2)), uintptr(unsafe.Pointer(&record{3})))
	show([]uintptr{uintptr(fresh(4)), uintptr(unsafe.Pointer(&record{5}))}...)

	device{}.show(uintptr(fresh(6)))
	device.show(device{}, uintptr(fresh(7)))
	alias := show
	alias(uintptr(fresh(8)))

	done := make(chan bool)
	go signal(uintptr(fresh(9)), done)
	<-done

	current = fresh(10)
	first(uintptr(current), replace())
}

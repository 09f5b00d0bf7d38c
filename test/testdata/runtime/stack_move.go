// Pointers into the stack follow it when it moves, wherever they are held.
package main

import (
	"fmt"
	"runtime"
)

//go:noinline
func grow(n int) int {
	var pad [512]int
	pad[n] = n
	if n == 0 {
		runtime.GC()
		return 0
	}
	return grow(n-1) + pad[n]
}

type adder interface{ add(int) }

type counter int

func (c *counter) add(n int) { *c += counter(n) }

func work() (result int) {
	var array [4]int
	var c counter
	slice, pointer := array[1:], &array[0]
	holder := struct{ p [2]*int }{[2]*int{&array[2], &array[3]}}
	var iface adder = &c
	closure := func() { array[1] += 10 }
	defer func(p *int) { result = *p + int(c) }(pointer)

	grow(100)
	*pointer, slice[0], *holder.p[0], *holder.p[1] = 1, 2, 3, 4
	iface.add(5)
	closure()
	fmt.Println(array)
	grow(400)
	*pointer = 100
	return 0
}

func main() {
	result := make(chan int)
	go func() { result <- work() }()
	fmt.Println(<-result)
}

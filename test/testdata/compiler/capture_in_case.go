// A closure that a case makes sees what the body of an earlier case assigns.
//
//skip:gc it captures these variables by value
package main

import "fmt"

var kept func() int

func keep(f func() int) chan int { kept = f; return nil }

func main() {
	x := 0
	switch {
	default:
		x = 1
	case keep(func() int { return x }) != nil:
	}
	fmt.Println(kept())

	y, ready := 0, make(chan int, 1)
	ready <- 2
	select {
	case y = <-ready:
	case <-keep(func() int { return y }):
	}
	fmt.Println(kept())
}

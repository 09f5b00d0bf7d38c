// Deferred calls in a function with so many returns that they are made through the frame.
package main

import (
	"fmt"
	"runtime"
)

//go:noinline
func pick(n int) (result int) {
	note := fmt.Sprint("n=", n)
	defer func() {
		runtime.GC()
		fmt.Println(note, result, recover())
	}()
	if n%2 == 0 {
		defer func(by int) { result *= by }(n)
	}
	defer func() { result += 100 }()
	if n == 1 {
		return 1
	}
	if n == 2 {
		return 2
	}
	if n == 3 {
		return 3
	}
	if n == 4 {
		return 4
	}
	if n == 5 {
		return 5
	}
	if n == 6 {
		return 6
	}
	if n == 7 {
		return 7
	}
	if n == 8 {
		return 8
	}
	if n == 9 {
		return 9
	}
	if n == 10 {
		return 10
	}
	if n == 11 {
		return 11
	}
	panic("none")
}

func main() {
	for _, n := range []int{1, 2, 11, 12} {
		fmt.Println(pick(n))
	}
}

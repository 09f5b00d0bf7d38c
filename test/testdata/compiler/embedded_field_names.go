// An embedded field prints as its type alone.
package main

import (
	"fmt"
	"sync/atomic"
)

type G[T any] struct{}
type A = []int

func main() {
	fmt.Printf("%T\n", struct {
		int
		error
	}{})
	fmt.Printf("%T\n", &struct{ atomic.Pointer[int] }{})
	fmt.Printf("%T\n", struct{ G[int] }{})
	fmt.Printf("%T\n", struct{ A }{})
}

// A local type is the same type within a local generic type, whatever that calls its parameters.
package main

import "fmt"

func main() {
	type L struct{ x int }
	type G[_ any] struct{ l L }
	_, ok := any(G[int]{}.l).(L)
	fmt.Printf("%T %v\n", G[int]{}.l, ok)
}

// The operations on which processors trap or differ have the results that the spec gives.
package main

import "fmt"

//go:noinline
func edges[T int8 | int16 | int32 | int64](least, minusOne T, far uint64) {
	fmt.Println(least/minusOne, least%minusOne, least/-1, -least, least/4, (least+1)%4, (least+1)/7)
	fmt.Println(least>>far, minusOne<<far, minusOne<<uint8(far+64), uint64(least)>>far, uint32(least)>>1)
}

func main() {
	edges[int8](-1<<7, -1, 1<<32)
	edges[int16](-1<<15, -1, 1<<32)
	edges[int32](-1<<31, -1, 1<<32)
	edges[int64](-1<<63, -1, 1<<32)

	// An untyped constant in a shift takes its type from the context.
	n := 9
	var narrow uint8 = 1 << n
	fmt.Println(narrow, 1<<n == 512, int8(1.0<<n), len(make([]byte, 1.0<<n)))
}

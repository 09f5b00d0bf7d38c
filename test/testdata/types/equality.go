// Equality and hashing skip padding and blank fields, and treat floats, strings and interfaces by value.
package main

import (
	"fmt"
	"math"
	"strings"
	"unsafe"
)

type padded struct {
	a uint8
	b uint64
	_ uint32
	c uint16
}

type loose struct {
	f [2]float64
	s string
	v any
}

func compare[T comparable](x, y T) {
	_, found := map[T]bool{x: true}[y]
	_, boxed := map[any]bool{x: true}[y]
	fmt.Println(x == y, any(x) == any(y), found, boxed)
}

func main() {
	var dirty padded
	for i := range unsafe.Sizeof(dirty) {
		*(*byte)(unsafe.Add(unsafe.Pointer(&dirty), i)) = 0xff
	}
	dirty.a, dirty.b, dirty.c = 1, 2, 3
	compare(dirty, padded{a: 1, b: 2, c: 3})
	compare(loose{f: [2]float64{1, math.Copysign(0, -1)}}, loose{f: [2]float64{1, 0}})
	compare(loose{f: [2]float64{math.NaN()}}, loose{f: [2]float64{math.NaN()}})
	compare(loose{s: strings.Repeat("a", 2), v: dirty}, loose{s: "aa", v: padded{a: 1, b: 2, c: 3}})
	compare(loose{v: 1}, loose{v: int64(1)})

	// Comparison stops at the first difference, before the field that would panic.
	fmt.Println(loose{s: "a", v: []int{}} == loose{s: "b", v: []int{}})
}

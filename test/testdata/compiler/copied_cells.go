// Values that are too large to split, whose copies become loads and stores of their parts.
package main

import (
	"fmt"
	"runtime"
	"unsafe"
)

type record struct {
	flag  bool
	name  string
	pair  [2]int16
	next  *int
	ratio float32
	any   any
}

type outer struct {
	tag   int8
	inner record
}

var kept []record

//go:noinline
func renamed(r record, name string) record {
	copied := r
	copied.name = name
	runtime.GC()
	return copied
}

//go:noinline
func nested(r *record) outer {
	o := outer{tag: -3, inner: *r}
	r.pair[1]++ // after the copy
	was := o.inner
	o.inner = record{}
	o.inner.pair = was.pair
	kept = append(kept, was)
	return o
}

//go:noinline
func total(list []record) (n int) {
	for i, r := range list {
		list[i].pair[0] = 0 // r is a copy
		n += int(r.pair[0]) + len(r.name)
	}
	return n
}

//go:noinline
func swap(x, y *[3]string, times int) {
	a, b := *x, *y
	for range times {
		a, b = b, a
		a[1] += "'"
	}
	*x, *y = a, b
}

//go:noinline
func punned(x, y byte) (uint32, float32) {
	bytes := [8]byte{x, y, 0x80, 0x3f}
	words := *(*[2]uint32)(unsafe.Pointer(&bytes))
	floats := *(*[2]float32)(unsafe.Pointer(&words))
	return words[0], floats[0]
}

func main() {
	r := renamed(record{true, "a", [2]int16{-1, 2}, new(7), 1.5, []int{1}}, fmt.Sprint("b", 1))
	o := nested(&r)
	runtime.GC()
	fmt.Println(o, r.pair, kept[0].name, *kept[0].next, kept[0].ratio, kept[0].any, kept[0].flag)
	fmt.Println(total(kept), kept[0].pair)
	x, y := [3]string{"a", "b", "c"}, [3]string{"d", "e", "f"}
	swap(&x, &y, 3)
	fmt.Println(x, y)
	fmt.Println(punned(1, 2))
}

// A map must find keys of a small struct type that has no name, also after it has grown.
package main

import "fmt"

type (
	pair   = struct{ x, y int32 }
	narrow = struct{ a, b int16 }
	mixed  = struct {
		a, b int32
		_    int8
		s    string
		f    [2]float32
		e    error
	}
)

func found[K comparable](key func(i int) K) (n int) {
	m := make(map[K]bool)
	for i := range 100 {
		m[key(i)] = true
	}
	for i := range 100 {
		if m[key(i)] {
			n++
		}
	}
	return n
}

func main() {
	fmt.Println(
		found(func(i int) pair { return pair{int32(i), 1} }),
		found(func(i int) narrow { return narrow{1, int16(i)} }),
		found(func(i int) [1]pair { return [1]pair{{int32(i), 1}} }),
		found(func(i int) mixed { return mixed{b: int32(i / 10), s: fmt.Sprint(i % 5), f: [2]float32{1: float32(i % 2)}} }),
	)
}

// Frames, arguments and copies of each size at which an instruction runs out of bits for an offset.
package main

import (
	"fmt"
	"runtime"
)

type record[Filler any] struct {
	first  *int
	filler Filler
	odd    [3]byte
	last   *int
}

// descend passes its argument down a stack that grows, and back up after a panic.
//
//go:noinline
func descend[F any](r record[F], depth int, scale float64) (out record[F]) {
	defer func() {
		if recover() != nil {
			out = r
		}
	}()
	r.odd[depth%3] += byte(scale)
	if depth == 0 {
		runtime.GC()
		_ = r.odd[depth-1]
	}
	out = descend(r, depth-1, scale)
	*out.last += *r.first
	return out
}

func try[F comparable](fill func(*F)) {
	var r record[F]
	fill(&r.filler)
	r.first, r.last = new(7), new(int)
	out := descend(r, 4, 2)
	var zero F
	same := out.filler == r.filler
	out.filler = zero
	fmt.Printf("%T %t %t %v %d\n", r.filler, same, out.filler != r.filler, out.odd, *out.last)
}

func count(b []byte) {
	for i := range b {
		b[i] = byte(i%251 + 1)
	}
}

func main() {
	try(func(b *[7]byte) { count(b[:]) })
	try(func(b *[31]byte) { count(b[:]) })
	try(func(b *[229]byte) { count(b[:]) })
	try(func(b *[257]byte) { count(b[:]) })
	try(func(b *[1001]byte) { count(b[:]) })
	try(func(b *[4099]byte) { count(b[:]) })
	try(func(b *[40001]byte) { count(b[:]) })
	try(func(b *[1<<20 + 5]byte) { count(b[:]) })
}

// A type switch with many cases goes by hash, and still takes the first case that matches.
package main

import (
	"errors"
	"fmt"
	"os"
	"time"
)

type (
	a        int
	b        struct{ x, y int }
	c        string
	d        []int
	e        struct{}
	f        [4]int
	g[T any] struct{ v T }
)

func (*e) String() string { return "e" }
func (c) String() string  { return "c" }

func name(v any) string {
	switch v := v.(type) {
	case a, b, d, int8, int16:
		return fmt.Sprintf("several %T", v)
	case *e:
		return "pointer " + v.String()
	case f:
		return fmt.Sprint("array ", v[3])
	case g[int], g[string], *b, []a:
		return "instance or literal"
	case nil:
		return "nil"
	case time.Duration:
		return "host " + v.String()
	case *os.File, string, float64, bool:
		return "host or basic"
	case fmt.Stringer:
		return "stringer " + v.String()
	case c, time.Month:
		return "unreachable"
	case uint, uint8, uint16, uint32, uint64, uintptr, float32, complex64, e, error:
		return "late"
	}
	return "none"
}

func main() {
	for _, v := range []any{a(1), b{}, c(""), d{}, e{}, &e{}, f{3: 7}, g[int]{}, g[bool]{}, &b{}, []a{}, nil, time.Second,
		time.May, os.Stdin, "", 1, uint32(1), errors.New(""), int16(0), new(a)} {
		fmt.Println(name(v))
	}
}

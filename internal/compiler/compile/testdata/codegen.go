// Each "want" line says how often some text may occur in the final IR of the
// function below it: in all of it, or only in the hot blocks of its loops. The
// pass that is named must be needed for that.
package codegen

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// want 0 "boundscheck" by prove
func Sum(s []int) (n int) {
	for i := 0; i < len(s); i++ {
		n += s[i]
	}
	for i := len(s) - 1; i >= 0; i-- {
		n -= s[i]
	}
	for i := 1; i < len(s); i++ {
		n += s[i-1]
	}
	return n
}

// want 1 "boundscheck"
func OffByOne(s []int) (n int) {
	for i := 0; i <= len(s); i++ {
		n += s[i]
	}
	return n
}

// want 0 "boundscheck"
func Table(t *[256]int, b byte, h uint) int { return t[b] + t[h&255] + t[h%200] }

// want 0 "nilcheck"
// want 1 "(nil check)"
func Fields(p *struct{ a, b int }) int { return p.a + p.b }

// want 0 "= " by fold
func Constant() int {
	x := 3
	return x*x + 1
}

// want 1 "= mul" by number
func Repeated(x, y int) int { return x*y + x*y>>1 }

// want 0 "= div" by divide
// want 0 "= rem" by divide
func Digits(n int) int { return n/10 + n%7 }

// want 1 "select" by select
func Larger(a, b int) int {
	if a < b {
		a = b
	}
	return a
}

// want 1 "*8]" by address
func Index(s []float64, i int) float64 { return s[i] }

// want 1 "load" by forward
func Twice(p *int) int { return *p + *p }

type grid struct {
	cells []float64
	width int
}

// want 0 "stringtoslicebyte" by lend
func LastByte(s string) byte {
	b := []byte(s)
	return b[len(b)-1]
}

// want 1 "load" in loops by peel
func Row(g *grid, y, n int) (sum float64) {
	for x := range n {
		sum += g.cells[y*g.width+x]
	}
	return sum
}

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

// want 0 "callclosure" by inline
// want 0 "call" in loops
// want 0 "store" by promote
func Iterate(n int) (sum int) {
	for i := range upTo(n) {
		sum += i
	}
	return sum
}

func find(s []int) (int, bool) {
	if len(s) == 0 {
		return 0, false
	}
	return s[0], true
}

// want 1 "branch" by thread
func First(s []int, log *int) int {
	if v, ok := find(s); ok {
		*log = v
		return v
	}
	return -1
}

// want 4 "call" by recurse
func Fib(n int) int {
	if n < 2 {
		return n
	}
	return Fib(n-1) + Fib(n-2)
}

type shape interface{ area() int }
type square struct{ side, id int }

func (s square) area() int { return s.side * s.side }

// want 0 "call" by inline
func Devirtualise(n int) int {
	var s shape = square{n, 0}
	return s.area()
}

// want 1 "= mul" in loops by speculate
func Speculate(shapes []shape) (sum int) {
	for _, s := range shapes {
		sum += s.area()
	}
	return sum
}

//go:noinline
func use([]any) {}

// want 0 "zero" by store
// want 0 "barrier"
// want 0 "mallocgc"
func Variadic(p, q *int) { use([]any{p, q}) }

type node struct{ next, other *node }

// want 1 "(barrier)"
func Link(n *node) *node { return &node{next: n} }

// want 0 "call" by intrinsic
func Intrinsics(b []byte, s string) bool {
	return bits.RotateLeft32(binary.BigEndian.Uint32(b), 3) == 1 && strings.HasPrefix(s, "GET ")
}

// want 0 "makemap"
func LocalMap(k int) int {
	m := map[int]int{1: 2}
	return m[k]
}

// want 1 "switch"
func Dense(op byte, a, b *int) {
	switch op {
	case 0:
		*a += *b
	case 1:
		*a -= *b
	case 2:
		*a *= *b
	case 3:
		*a &= *b
	case 4:
		*a |= *b
	case 6:
		*a ^= *b
	}
}

// want 1 "= load" by combine
// want 1 "store" by combine
func Bytes(to, from []byte) {
	_, _ = to[3], from[3]
	x := uint32(from[0]) | uint32(from[1])<<8 | uint32(from[2])<<16 | uint32(from[3])<<24
	to[0], to[1], to[2], to[3] = byte(x>>24), byte(x>>16), byte(x>>8), byte(x)
}

// want 0 "= carry"
func Wide(x, y, z *[3]uint64) {
	var carry uint64
	z[0], carry = bits.Add64(x[0], y[0], 0)
	z[1], carry = bits.Add64(x[1], y[1], carry)
	z[2], _ = bits.Add64(x[2], y[2], carry)
}

// want 0 "move" by promote
func OneField(list [][12]int) (n int) {
	for _, x := range list {
		n += x[3]
	}
	return n
}

// want 3 "branch" in loops by sets
func Word(s string) (i int) {
	for ; i < len(s); i++ {
		c := s[i]
		if !('a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_') {
			break
		}
	}
	return i
}

// want 0 "(barrier)" by forward
func Truncate(p *struct{ s []int }) { p.s = p.s[:0] }

// want 0 "call"
func CopyFew(to, from *struct{ s [4]string }) { *to = *from }

// want 1 "= load" in loops by sink
func Find(list []struct{ key, a, b int }, key int) int {
	for _, x := range list {
		if x.key == key {
			return x.a + x.b
		}
	}
	return 0
}

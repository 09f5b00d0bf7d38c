// Moving a pointer inside one object, or adding to a string, makes nothing escape.
package main

import (
	"fmt"
	"testing"
)

type reader struct{ b []byte }

//go:noinline
func (r *reader) skip() { r.b = r.b[1:] }

//go:noinline
func swap(s []*int) { s[0], s[1] = s[1], s[0] }

//go:noinline
func join(a, b string) string { return a + b }

//go:noinline
func lone(b []byte, empty string) string { return join(string(b), empty) }

//go:noinline
func scribble() {
	var junk [256]byte
	for i := range junk {
		junk[i] = '#'
	}
	n += len(join(string(junk[:20]), ""))
}

var (
	kept string
	n    int
)

func main() {
	fmt.Println(testing.AllocsPerRun(10, func() {
		r := reader{make([]byte, 8)}
		r.skip()
		x, y := 1, 2
		swap([]*int{&x, &y})
		n = len(r.b)
	}))
	b := []byte("short")
	fmt.Println(testing.AllocsPerRun(10, func() { kept = join(string(b), "er") }))

	// An operand that is on the stack must not become a result that outlives it.
	s := lone(b, "")
	scribble()
	var all []string
	last := ""
	for i := range 3 {
		b[0] = byte('a' + i)
		next := string(b) + kept[:0]
		all = append(all, string([]byte(last)))
		last = next
	}
	fmt.Println(s, all, last)
}

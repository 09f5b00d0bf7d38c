// A comment "KIND: TEXT" wants a note on its line that has TEXT, in its details
// or not; " | " separates several. A line has a warning only if it wants one.
package notes

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

type T struct{ p *int }

var global *T

func counter() func() int {
	n := 0                              // heap: &n is captured by the func literal | heap: is returned from counter | heap: inlined in count, it needs no memory
	return func() int { n++; return n } // closure: it changes after it is captured | closure: 16 bytes, which goes to the heap
}

func count() int {
	next := counter() // inline: counter is inlined
	return next()     // inline: next is inlined
}

//go:noinline
func apply(f func()) { f() } // call: through its funcval copies nothing

//go:noinline
func same(p *int) *int { return p }

func captures(big [20]int, small int, taken int) {
	same(&taken)
	apply(func() { print(big[0], small, taken) }) // closure: larger than 128 bytes | closure: a copy | closure: its address is taken | closure: stays on the stack
	apply(func() {})                              // closure: one static funcval
}

func sinks(w io.Writer, ch chan *int, m map[*int]*int, f func(*int), list []*int) *int {
	a := 0 // heap: &a is sent on a channel
	ch <- &a
	b := 0 // heap: &b is used as the key of a map
	c := 0 // heap: &c is stored in a map
	m[&b] = &c
	d := 0 // heap: &d is stored in &T{...} | heap: &T{...} is stored in the package-level variable global
	global = &T{&d}
	e := 0 // heap: the func literal is given to a new goroutine
	go func() { e++ }()
	g := 0 // heap: &g is passed to a func value
	f(&g)
	h := 0                   // heap: &h is appended to a slice
	list = append(list, &h)  // heap: append moves
	w.Write(make([]byte, 8)) // heap: a method of an interface | call: through the itab
	w.Write(make([]byte, a)) // heap: make([]uint8) is passed to
	var big [1 << 20]byte    // heap: too large for the frame
	big[a]++
	i := len(list) + int(big[b]) // heap: &i is passed to same, and comes back in its result | heap: returned from sinks
	return same(&i)
}

func made(n int) int {
	small := map[int]int{n: n}    // stack: until it needs room for more than 8 entries
	short := make([]int, n)       // stack: if it fits in 32 bytes
	large := make(map[int]int, 9) // stack: until it needs room for more than 8 entries
	wide := make([][9]int, n)     // heap: not a small constant
	var a, b any
	a, b = n, n // conversion: int to any allocates | conversion: int to any does not allocate
	isInt(a)
	fmt.Print(b)
	return small[0] + short[0] + large[0] + wide[0][0]
}

func loops(n int) (all []func() int) {
	for i := range n {
		all = append(all, func() int { return i }) // loop: has its own i
	}
	var j int
	for j = 0; j < n; j++ {
		all = append(all, func() int { return j }) // loop: share one j, as it is declared outside
	}
	var last *int
	for k := range slices.Values([]int{1, 2}) { // closure: the body of the loop
		print(k)
	}
	for range n {
		x := n // heap: after the iteration
		if last != nil {
			print(*last)
		}
		last = &x
	}
	return all
}

//go:noinline
func isInt(v any) bool { _, ok := v.(int); return ok } // assertion: compares the type word

func conversions(n int, s string, p *T, r io.Reader) {
	isInt(n)                // conversion: n (int) to any does not allocate: the copy stays on the stack
	fmt.Print(n)            // conversion: allocates 8 bytes for a copy, unless its bits | conversion: passed to fmt.Print
	fmt.Print(any(s))       // conversion: s (string) to any allocates 16 bytes
	fmt.Print(p)            // conversion: is the data word
	fmt.Print(7)            // conversion: static data
	fmt.Print(struct{}{})   // conversion: has no size
	_ = r.(*io.PipeReader)  // assertion: compares the itab word
	_ = r.(io.Closer)       // assertion: looks up the itab
	defer isInt(pair(n, n)) // call: isInt is called later
}

//go:noinline
func pair(a, b int) int { return a + b }

//go:noinline
func wide(a [2]int, n int, _ struct{}) (int, int) { return a[0], n }

func calls() {
	pair(wide([2]int{}, 1, struct{}{})) // call: and 16 to the stack | call: result 2 of wide | call: nowhere
	box(1)
	box("s")
}

func box[E any](x E) any { return x } // conversion: for [int], | conversion: for [string],

type E struct{ cause *E }

func (e *E) Error() string { return "" }
func (e *E) self() error   { return e }

var sentinel = new(E)

func fresh() *E { return &E{} }

func maybe(n int) (int, *E) {
	if n > 0 {
		return maybe(n - 1)
	}
	return 0, nil
}

func nilErrors(n int, p *E, err error) error {
	var zero *E
	switch n {
	case 0:
		return zero // warning: nil *E as an error
	case 1:
		return p // warning: nil *E
	case 2:
		return (*E)(nil) // warning: nil *E
	case 3:
		return p.cause // warning: nil *E
	case 4:
		var wrapped error = zero
		return wrapped // warning: nil *E
	case 5:
		if n > 1 {
			zero = fresh()
		}
		return zero // warning: nil *E
	case 6:
		if p != nil && n > 0 {
			return p
		}
		return p // warning: nil *E
	case 7:
		if p == nil {
			return nil
		}
		return p
	case 8:
		if p == nil {
			p = fresh()
		}
		return p
	case 9:
		if _, e := maybe(n); e != nil {
			return e
		}
		return fresh()
	case 10:
		var target *E
		if errors.As(err, &target) {
			return target
		}
		return sentinel
	case 11:
		if n > 1 {
			zero = new(E)
		} else {
			zero = &E{}
		}
		return zero
	case 12:
		if e, ok := err.(*E); ok {
			return e
		}
	}
	return err
}

func spread() (int, error) { return maybe(1) } // warning: nil *E

func named(p *E) (err error) {
	err = p
	return // warning: nil *E
}

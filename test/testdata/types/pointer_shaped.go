// A value that is one pointer lives in the interface's data word, and its methods still get the right receiver.
package main

import (
	"fmt"
	"unsafe"
)

type (
	wrapped struct{ p *int }
	single  [1]*int
	table   map[int]int
	thunk   func() int
	double  struct{ p, q *int }
)

func (w wrapped) get() int { return *w.p }
func (s single) get() int  { return *s[0] }
func (t table) get() int   { return t[0] }
func (t thunk) get() int   { return t() }
func (d double) get() int  { return *d.q }

type getter interface{ get() int }

func main() {
	p := new(7)
	for _, g := range []getter{
		wrapped{p}, &wrapped{p}, single{p}, struct{ wrapped }{wrapped{p}}, double{p, p},
		table{0: 7}, thunk(func() int { return 7 }),
	} {
		words := (*[2]unsafe.Pointer)(unsafe.Pointer(&g))
		fmt.Printf("%T %d %v\n", g, g.get(), words[1] == unsafe.Pointer(p))
	}
}

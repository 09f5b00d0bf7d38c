// What is converted to an interface and has no address is evaluated in the order of the calls.
package main

import "fmt"

type P struct{ x, y int }

//go:noinline
func (p *P) inc() int { p.x++; return p.x }

func main() {
	p, m := P{1, 0}, map[int]P{}
	fmt.Println("map", m[0], func() int { m[0] = P{1, 1}; return 0 }())
	fmt.Println("compare", p.x == 1, p.inc())
	fmt.Println("literal", P{p.x, 0}, p.inc())
	r := &P{1, 0}
	fmt.Println("pointer", r == nil, func() int { r = nil; return 0 }())
	called := false
	defer func() { recover(); fmt.Println("assert called:", called) }()
	var x any
	fmt.Println(x.(*int), func() int { called = true; return 0 }())
}

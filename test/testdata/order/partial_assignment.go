// A tuple assignment that panics has made the stores to the left of the fault, and none to the right.
package main

import "fmt"

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func main() {
	var p *struct{ n int }
	var m map[int]int
	s, a, b := []int{0, 0}, 0, 0
	try(func() { a, p.n, b = 1, 2, 3 })
	fmt.Println(a, b)
	try(func() { s[0], s[len(s)], s[1] = 4, 5, 6 })
	fmt.Println(s)
	try(func() { a, m[0] = 7, 8 })
	fmt.Println(a)
	try(func() { m[0] = func() int { fmt.Println("value first"); return 0 }() })

	counts, zero := map[string]int{}, 0
	try(func() { counts["k"] /= zero })
	fmt.Println(len(counts))
}

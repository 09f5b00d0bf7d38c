// Static entries of a map literal go in first, and m[string(b)] is read before a later call changes b.
package main

import "fmt"

//go:noinline
func two() int { return 2 }

var mixed = map[int]*int{two(): nil, 2: new(int), 3: nil, 4: nil, 5: nil, 6: nil, 7: nil, 8: nil, 9: nil, 10: nil, 11: nil}

func main() {
	k := two()
	fmt.Println(map[int]int{k: 1, 2: 2}, len(mixed), mixed[2] != nil)
	fmt.Println(map[int]int{1: 1, k: -1, 2: 2, 3: 3, 4: 4, 5: 5, 6: 6, 7: 7, 8: 8, 9: 9, 10: k})
	b, m := []byte("a"), map[string]int{"a": 1, "b": 2}
	next := func() int { b[0]++; return 10 }
	fmt.Println(m[string(b)], next())
	m[string(b)] = next()
	m[string(b)] += next()
	(m[string(b)])++
	for m[string(b)] = range 3 {
		next()
	}
	c := make(chan int, 1)
	c <- 7
	select {
	case m[string(b)] = <-c:
	default:
	}
	n, ok := m[string(b)]
	lists := map[string][]int{string(b): {1}}
	lists[string(b)][0] = next()
	fmt.Println(m, n, ok, lists)
}

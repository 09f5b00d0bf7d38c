// Assigning an empty literal clears its target in place, and a map's hint or key costs no allocation.
package main

import (
	"fmt"
	"testing"
)

type big struct {
	p     *int
	table [1 << 15]int
}

func index() int { fmt.Println("index"); return 1 }

func clearThrough(p *big) (err any) {
	defer func() { err = recover() }()
	*p = big{}
	return nil
}

var hint = 3

func main() {
	list := []big{{p: new(1)}, {p: new(2), table: [1 << 15]int{9: 9}}}
	list[index()] = big{}
	fmt.Println(*list[0].p, list[1].p, list[1].table[9], clearThrough(nil))

	key, seen := []byte("a key that is too long for the buffer of a conversion"), map[string]bool{}
	seen[string(key)] = true
	fmt.Println(testing.AllocsPerRun(3, func() {
		list[0] = big{}
		delete(seen, string(key))
		m := make(map[int]int, hint)
		m[1] = 1
	}), len(seen))
	seen["k"] = true
	func() {
		key := []byte("k")
		defer delete(seen, string(key))
		key[0] = 'x'
	}()
	fmt.Println(len(seen))
	for _, hint := range []int{-1, 0, 8, 9} {
		m := make(map[int]int, hint)
		for i := range 20 {
			m[i] = i
		}
		fmt.Print(len(m), m[19], " ")
	}
}

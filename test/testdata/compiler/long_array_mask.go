// The pointers of a long array are all found, wherever in a struct it starts.
package main

import (
	"fmt"
	"runtime"
)

type cell struct {
	a int
	p *[4]int
	b int
}

type table struct {
	head  [3]int
	cells [101]cell
	tail  *[4]int
}

var t *table

func main() {
	t = &table{tail: &[4]int{1}}
	for i := range t.cells {
		t.cells[i] = cell{-1, &[4]int{i}, 1}
	}
	for range 3 {
		runtime.GC()
		for range 1000 {
			t.tail = &[4]int{t.tail[0] + 1, -1}
		}
	}
	sum := 0
	for _, c := range t.cells {
		sum += c.p[0]
	}
	fmt.Println(sum, t.tail[0])
}

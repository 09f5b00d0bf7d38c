// The stack grows many times under frames that point into one another.
//
//skip:stress collecting at every call makes deep recursion quadratic
package main

import "fmt"

type frame struct {
	parent *frame
	depth  int
	total  *int
}

func descend(parent *frame) int {
	f := frame{parent, parent.depth + 1, parent.total}
	if f.depth == 100_000 {
		n := 0
		for p := &f; p != nil; p = p.parent {
			n++
		}
		return n
	}
	n := descend(&f)
	*f.total += f.depth - f.parent.depth
	return n
}

func main() {
	total := 0
	fmt.Println(descend(&frame{total: &total}), total)
}

// A large literal of a package-level variable is data, but for the elements that need code.
package main

import (
	"errors"
	"fmt"
	"runtime"
)

type node struct {
	name  string
	n     int
	_     int
	ref   *int
	next  *node
	value any
	table map[string]int
}

type pair struct {
	a, b any
}

var trace []string

func step(name string, n int) int {
	trace = append(trace, name)
	return n
}

var (
	first, second = 1, 2
	early         = &first
	moved         = &first
)

// Nothing has run yet, so the pointers are known.
var before = []*int{early, moved, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, &second}

func move() *int {
	moved = &second
	return nil
}

// The call changes a variable that later elements read.
var around = [...]*int{moved, move(), moved, early, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil}

var tree = &node{
	name: "root", n: step("root", 7), ref: early,
	next: &node{"inner", 8, 9, new(int), nil, pair{step("boxed", 300), errors.New("e")}, map[string]int{"k": step("map", 4)}},
	value: []any{
		1, "two", &node{name: fmt.Sprint("made", step("name", 3))}, early, [2]float64{0.5, float64(step("float", 2))},
		struct{ p *int }{moved}, error(errors.New("converted")), func() int { return step("never", 0) },
	},
}

var numbers = [40]int16{0: 1, 1: 2, 2: 3, 3: 4, 4: 5, 5: 6, 6: 7, 7: 8, 8: 9, 9: 10, 10: 11, 11: 12, 12: 13, 39: int16(step("last", -1)), 20: int16(step("middle", 5)), 21: 6}

var boxed fmt.Stringer = names{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", fmt.Sprint(step("name", 16))}

type names []string

func (n names) String() string { return fmt.Sprint([]string(n)) }

func main() {
	runtime.GC() // what fills a hole must be kept alive
	garbage := make([][]byte, 1000)
	for i := range garbage {
		garbage[i] = []byte("overwrites what was freed")
	}
	fmt.Println(trace)
	fmt.Println(*before[0], *before[1], *before[15], *around[0], *around[2], *around[3])
	fmt.Println(tree.name, tree.n, *tree.ref, tree.next.name, tree.next.n, *tree.next.ref, tree.next.value.(pair).a, tree.next.value.(pair).b, tree.next.table)
	list := tree.value.([]any)
	fmt.Println(list[:2], list[2].(*node).name, *list[3].(*int), list[4], *list[5].(struct{ p *int }).p, list[6])
	fmt.Println(numbers, boxed)
}

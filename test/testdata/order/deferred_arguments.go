// A defer statement fixes the function, the receiver and the arguments; the results are read last of all.
package main

import "fmt"

type tally struct{ n int }

func (t tally) byValue()    { fmt.Println("value receiver", t.n) }
func (t *tally) byPointer() { fmt.Println("pointer receiver", t.n) }

func operands() {
	t, array := tally{1}, [2]int{1, 2}
	f := func() { fmt.Println("old function") }
	defer t.byValue()
	defer t.byPointer()
	defer fmt.Println(array, array[:])
	defer f()
	t.n, array[0], f = 2, 9, nil
}

func swapped() (a, b int) {
	defer func() { a *= 10 }()
	a, b = 1, 2
	return b, a
}

func unnamed() int {
	n := 1
	defer func() { n++ }()
	return n
}

func main() {
	operands()
	fmt.Println(swapped())
	fmt.Println(unnamed())
}

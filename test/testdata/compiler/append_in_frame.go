// A slice may start in an array in the frame, and must behave as if it had not.
package main

import (
	"fmt"
	"runtime"
	"strconv"
)

//go:noinline
func scribble(depth int) int {
	var junk [64]int
	for i := range junk {
		junk[i] = -1
	}
	if runtime.GC(); depth > 0 {
		return scribble(depth-1) + junk[depth]
	}
	return 0
}

func upTo(n int) []int {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	return s
}

func names(n int) (list []string) {
	for i := range n {
		list = append(list, "name"+strconv.Itoa(i))
	}
	return
}

func pointers(n int) []*int {
	s := []*int{}
	for i := range n {
		s = append(s, &i)
	}
	return s
}

func twice(n int) ([]int, []int) {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	return s, s
}

func withFirst(n int) ([]int, *int) {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	return s, &s[0]
}

func changedLate(n int) []int {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	first := &s[0]
	defer func() { *first = 7 }()
	return s
}

func changedInReturn(n int) ([]int, bool) {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	alias := s
	return s, func() bool { alias[0] = 8; return true }()
}

func rebound(n int, other []int) []int {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	if n == 0 {
		s = other
	}
	return s
}

func withCapacity(n int) ([]int, int) {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	return s, cap(s)
}

func fromRebound() []int { return rebound(0, []int{4, 5}) }

// Each turn has its own slice, though the frame has one array.
func rows() int {
	var previous []int
	sum := 0
	for i := range 3 {
		var row []int
		row = append(row, i+1)
		if previous != nil {
			sum = 10*sum + previous[0]
		}
		previous = row
	}
	return sum
}

func restarted() int {
	var s, old []int
	for i := range 2 {
		old, s = s, nil
		s = append(s, i+1)
	}
	return 10*old[0] + s[0]
}

// dropped starts again from nil, while a loop still ranges over the first array.
func dropped(n int) []int {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	for _, x := range s {
		if x == 0 && n > 2 {
			s = nil
		}
		s = append(s, 10+x)
	}
	return s
}

type holder struct{ list []int }

// handedOver goes on using s, which then shares its array with the field.
//
//go:noinline
func handedOver(h *holder, n int) {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	h.list = s
	s[0] = 7
	s = append(s[:1:1], 8)
}

//go:noinline
func handedOverAndChanged(h *holder, n int) {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	h.list = s
	s[0] = 7
	h.list[1] += s[0]
}

//go:noinline
func pointedInto(h *holder, n int) {
	var s []holder
	for range n {
		s = append(s, holder{})
	}
	first := &s[0]
	holders = s
	first.list = h.list
}

var holders []holder

func readLate(n int) []int {
	var s []int
	for i := range n {
		s = append(s, i)
	}
	defer func() { s[0] = 9 }()
	return s
}

func withDefer(n int) []int {
	defer scribble(1)
	var s []int
	for i := range n {
		s = append(s, i)
	}
	return s
}

func main() {
	for _, n := range []int{0, 1, 2, 4, 5} {
		ints, list, ps := upTo(n), names(n), pointers(n)
		scribble(3)
		fmt.Print(ints == nil, ints, list, ps == nil)
		for _, p := range ps {
			fmt.Print(" ", *p)
		}
		fmt.Println()
	}
	a, b := twice(2)
	a[0] = 5
	c, first := withFirst(2)
	*first = 6
	d, _ := changedInReturn(2)
	e := fromRebound()
	scribble(3)
	fmt.Println(b, c, changedLate(2), d, e, rows(), restarted())

	s, room := withCapacity(3)
	fmt.Println(len(s[:room]) == cap(s))

	var grown []int
	for i := range 6 {
		grown = append(grown, i)
		fmt.Print(cap(grown), " ")
	}
	fmt.Println(cap(upTo(3)))

	kept, again := dropped(1), dropped(3)
	scribble(3)
	fmt.Println(kept, again)

	var h1, h2 holder
	handedOver(&h1, 3)
	handedOverAndChanged(&h2, 3)
	pointedInto(&h2, 1)
	late, deferred := readLate(2), withDefer(3)
	scribble(3)
	fmt.Println(h1, h2, cap(h2.list), holders, late, deferred, cap(deferred))
}

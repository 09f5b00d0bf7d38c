// When a statement both reads a variable and calls something that changes it, the result is gc's.
package main

import "fmt"

type box struct{ n int }

func (b box) plus(int) int { return b.n }

func pair(a, b int) [2]int { return [2]int{a, b} }

func main() {
	x := 1
	bump := func() int { x++; return 0 }
	fmt.Println(pair(x, bump()))
	fmt.Println(pair(x+10, bump()))
	a, b := x, bump()
	fmt.Println(a, b)
	x += bump()
	fmt.Println(x)

	s := []int{1, 2}
	replace := func() int { s = []int{7, 8}; return 1 }
	fmt.Println(s[replace()])

	v := box{1}
	fmt.Println(v.plus(func() int { v.n = 2; return 0 }()))

	text := "a"
	fmt.Println(text + func() string { text = "b"; return "c" }())
}

// The operand of a send in a select may be the result of a call, also where the flow is irreducible.
package main

import "fmt"

func big(i int) [4]int { return [4]int{i} }
func f(c chan [4]int, d chan int, n int) {
	if n > 5 {
		goto B
	}
A:
	n++
B:
	select {
	case c <- big(n):
	case <-d:
	}
	if n < 3 {
		goto A
	}
}
func main() { c := make(chan [4]int, 9); f(c, nil, 0); fmt.Println(len(c)) }

// One loop leads straight into another, and both have something worth taking out.
package main

import "fmt"

type buffers struct{ in, out []int }

//go:noinline
func verify(b *buffers, n, m int) (i, sum int) {
	for ; i < n; i++ {
		sum += b.in[m]
	}
	for ; i < n+m; i++ {
		sum += b.out[n]
	}
	return i, sum
}

func main() {
	b := &buffers{[]int{1, 2, 3, 4}, []int{10, 20, 30, 40}}
	for n := range 3 {
		fmt.Println(verify(b, n, 2))
	}
}

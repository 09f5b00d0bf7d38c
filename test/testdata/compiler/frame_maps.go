// Small maps and slices start in the frame, and must survive growing, moving and being collected.
package main

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

//go:noinline
func deepen(n int) int {
	var pad [128]int
	if n > 0 {
		return deepen(n-1) + pad[n%128]
	}
	runtime.GC()
	return 0
}

func fill(n int) (sum int) {
	m := map[string]*int{}
	for i := range n {
		m[strings.Repeat("k", i+1)] = new(i)
		deepen(i * 4)
	}
	for k, p := range m {
		deepen(100)
		sum += len(k) * *p
	}
	return sum
}

func linked(n int) (sum int) {
	ps := make([]*int, n)
	for i := range ps {
		ps[i] = new(i + 1)
	}
	deepen(200)
	for _, p := range ps {
		sum += *p
	}
	return sum + cap(ps)
}

var kept []map[int]int

func main() {
	fmt.Println(fill(3), fill(8), fill(20), linked(0), linked(4), linked(5))
	for i := range 3 {
		kept = append(kept, map[int]int{i: i})
	}
	fmt.Println(kept, testing.AllocsPerRun(5, func() {
		m := map[int]int{1: 2}
		m[len(kept)]++
		if len(make([]byte, len(m))) != 2 {
			panic(m[1])
		}
	}))
}

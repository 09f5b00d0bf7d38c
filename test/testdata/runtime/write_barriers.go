// Pointers that move between objects while the collector marks are not lost, by any kind of store.
//
//skip:stress the program drives the collector itself, and makes too many calls to collect at each
package main

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

type slot struct {
	n    int
	p    *int
	text string
	v    any
}

var global slot

func fresh(n int) slot { return slot{n, new(n), fmt.Sprint(n + 1000), new(n)} }

func main() {
	var done atomic.Bool
	go func() {
		for range 20 {
			runtime.GC()
		}
		done.Store(true)
	}()
	slots := make([]slot, 512)
	for i := range slots {
		slots[i] = fresh(i)
	}
	global = fresh(-1)
	damaged := 0
	for i := 0; !done.Load(); i++ {
		a, b := &slots[i*7%512], &slots[i*13%512]
		*a, *b = *b, *a
		a.n, a.p, a.text, a.v, b.n, b.p, b.text, b.v = b.n, b.p, b.text, b.v, a.n, a.p, a.text, a.v
		global, *a = *a, global
		window := slots[i%500:][:4]
		first := window[0]
		copy(window, window[1:])
		window[3] = first
		if *b.p != b.n || *b.v.(*int) != b.n || b.text != fmt.Sprint(b.n+1000) {
			damaged++
		}
		*b = fresh(i)
		if i%256 == 0 {
			runtime.Gosched()
		}
	}
	fmt.Println(damaged, "damaged")
}

// Package-level variables, and what they start out pointing to, are never freed, and keep alive what they point to.
package main

import (
	"fmt"
	"runtime"
	"time"
	"weak"
)

type node struct {
	next *node
	name string
}

var (
	table  [300]node
	list   = []node{{name: "first"}, {name: "second"}}
	counts [64]int
)

func main() {
	runtime.SetFinalizer(&list[1], func(*node) { fmt.Println("finalised") })
	runtime.SetFinalizer(&counts[9], func(*int) { fmt.Println("finalised") })
	runtime.AddCleanup(&list[1], func(string) { fmt.Println("cleaned up") }, "")
	second := weak.Make(&list[1])
	list = nil

	var pinner runtime.Pinner
	pinner.Pin(&table[7])
	pinner.Pin(&counts[7])
	pinner.Unpin()

	var watched []weak.Pointer[node]
	for i := range table {
		n := &node{name: fmt.Sprint(i)}
		table[i] = node{next: n}
		watched = append(watched, weak.Make(n))
	}
	// Moving in bulk while the collector runs takes barriers that depend on where the memory is.
	done := make(chan bool)
	go func() {
		for range 10 {
			runtime.GC()
		}
		close(done)
	}()
	for running := true; running; {
		first := table[0]
		copy(table[:], table[1:])
		table[len(table)-1] = first
		select {
		case <-done:
			running = false
		default:
			runtime.Gosched()
		}
	}
	time.Sleep(time.Millisecond)

	alive := func() (n int) {
		for _, w := range watched {
			if w.Value() != nil {
				n++
			}
		}
		return n
	}
	fmt.Println(second.Value().name, alive())
	clear(table[100:])
	runtime.GC()
	fmt.Println(alive())
}

// A loop without calls yields its processor to other goroutines and the collector, and keeps its registers.
package main

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

var started, stop atomic.Bool

type node struct {
	next *node
	n    int
}

func spin(result chan<- bool) {
	p := &node{n: 1}
	p.next = &node{p, 2}
	a, b, x := 0, 0, 1.5
	started.Store(true)
	for !stop.Load() {
		p, a, b, x = p.next, a+3, b-3, -x
	}
	result <- a+b == 0 && x*x == 2.25 && p.n+p.next.n == 3
}

func main() {
	runtime.GOMAXPROCS(1)
	result := make(chan bool)
	go spin(result)
	go func() {
		for {
		}
	}()
	for !started.Load() {
		runtime.Gosched()
	}
	runtime.GC()
	stop.Store(true)
	fmt.Println(<-result)
}

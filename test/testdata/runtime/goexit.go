// Goexit runs deferred calls, is not a panic to recover, and survives a panic that one of them recovers.
package main

import (
	"fmt"
	"runtime"
)

func run(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
		fmt.Println("unreachable")
	}()
	<-done
}

func main() {
	run(func() {
		defer func() { fmt.Println("recovered", recover()) }()
		runtime.Goexit()
	})
	run(func() {
		defer func() { fmt.Println("recovered", recover()) }()
		defer panic("during exit")
		runtime.Goexit()
	})
	run(func() {
		defer fmt.Println("the panic is abandoned")
		defer runtime.Goexit()
		panic("before exit")
	})
	run(func() {
		for range func(yield func() bool) {
			defer fmt.Println("iterator unwound")
			yield()
		} {
			defer fmt.Println("body's defer")
			runtime.Goexit()
		}
	})
}

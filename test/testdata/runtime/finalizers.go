// A variable stops keeping its object alive at its last use, not at the end of its function.
package main

import (
	"fmt"
	"runtime"
	"time"
)

type resource struct {
	name string
	pad  [4]int
}

var freed = make(chan string, 4)

//go:noinline
func open(name string) *resource {
	r := &resource{name: name}
	runtime.SetFinalizer(r, func(r *resource) { freed <- r.name })
	return r
}

func await() string {
	for range 500 {
		runtime.GC()
		select {
		case name := <-freed:
			return name
		case <-time.After(10 * time.Millisecond):
		}
	}
	return "nothing"
}

//go:noinline
func argument(r *resource) {
	fmt.Println("using", r.name)
	fmt.Println("freed", await())
}

func main() {
	held, local := open("held"), open("local")
	fmt.Println("using", local.name)
	fmt.Println("freed", await())
	argument(open("argument"))
	runtime.KeepAlive(held)
	fmt.Println("freed", await())

	runtime.AddCleanup(new(resource), func(name string) { freed <- name }, "cleanup")
	fmt.Println("freed", await())
}

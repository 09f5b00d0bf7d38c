// iter.Pull suspends loaded frames on a coroutine, and carries a panic across it.
package main

import (
	"fmt"
	"iter"
	"runtime"
)

func squares(yield func(*int) bool) {
	defer fmt.Println("iterator done")
	for i := 1; yield(new(i * i)); i++ {
		if i == 3 {
			panic("ran dry")
		}
	}
}

func main() {
	next, stop := iter.Pull(squares)
	p, _ := next()
	runtime.GC()
	q, _ := next()
	stop()
	_, ok := next()
	fmt.Println(*p, *q, ok)

	defer func() { fmt.Println(recover()) }()
	for next, _ = iter.Pull(squares); ; {
		next()
	}
}

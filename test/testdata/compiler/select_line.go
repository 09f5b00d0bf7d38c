// A select with one case panics on the line of that case.
package main

import (
	"fmt"
	"runtime"
)

func report() {
	pcs := make([]uintptr, 16)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for f, more := frames.Next(); more; f, more = frames.Next() {
		if f.Function == "main.alone" || f.Function == "main.withDefault" {
			fmt.Println(f.Function, f.Line, recover())
		}
	}
}

func alone(c chan int) {
	defer report()
	select {
	case c <- 1:
	}
}

func withDefault(c chan int) {
	defer report()
	select {
	default:
	case c <- 1:
	}
}

func main() {
	c := make(chan int)
	close(c)
	alone(c)
	withDefault(c)
}

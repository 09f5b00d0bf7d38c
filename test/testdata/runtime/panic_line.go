// While a panic unwinds, the stack shows the very line that faulted.
package main

import (
	"fmt"
	"runtime"
	"strings"
)

func report() {
	recover()
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for more := true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); strings.HasPrefix(f.Function, "main.") {
			fmt.Println(f.Function, f.Line)
			return
		}
	}
}

func load(p *[2]int) int { return p[1] }

func fault(which int, p *[2]int, s []int, zero int, v any) (n int) {
	defer report()
	switch which {
	case 0:
		n = load(p)
	case 1:
		p[0] = 1
	case 2:
		n = s[which]
	case 3:
		n = which / zero
	case 4:
		n = v.(int)
	}
	return n
}

func main() {
	for which := range 5 {
		fault(which, nil, nil, 0, "text")
	}
}

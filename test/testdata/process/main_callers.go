// Only the runtime is under main and under an initialiser.
//
//skip:guard the guards are frames under main
package main

import (
	"fmt"
	"runtime"
	"strings"
)

func strangers() (names []string) {
	pcs := make([]uintptr, 64)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	for more := true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); f.Function != "" && !strings.HasPrefix(f.Function, "runtime.") {
			names = append(names, f.Function)
		}
	}
	return names
}

func init() { fmt.Println("under init:", strangers()) }

func main() { fmt.Println("under main:", strangers()) }

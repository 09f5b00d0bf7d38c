// Frames have gc's names and lines, for closures, methods, generics and loop bodies, inlined or not.
package main

import (
	"fmt"
	"runtime"
	"strings"
)

func trace(title string) {
	fmt.Print(title, ":")
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for more := true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); strings.HasSuffix(f.File, "traceback.go") {
			fmt.Printf(" %s:%d", f.Function, f.Line)
		}
	}
	fmt.Println()
}

type inner struct{}

func (inner) value()    { trace("value") }
func (*inner) pointer() { trace("pointer") }

type outer struct{ *inner }

type cell[T any] struct{}

func (*cell[T]) get() { trace("generic method") }

func generic[T any](T) { trace("generic") }

func small() { tiny() }
func tiny()  { trace("inlined") }

var saved func()

//go:noinline
func once(yield func() bool) { yield() }

func init() { trace("init") }

func main() {
	small()
	var wrapped interface{ value() } = outer{&inner{}}
	wrapped.value()
	saved = new(inner).pointer
	saved()
	new(cell[int]).get()
	generic("")
	saved = func() { trace("closure") }
	saved()
	for range once {
		trace("loop body")
	}
	defer trace("deferred")
}

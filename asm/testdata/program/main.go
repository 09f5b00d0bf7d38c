// Assembly and Go call one another, share data, and look the same to the runtime.
package main

import (
	"fmt"
	"path"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"example.com/assembly/kernel.v1"
)

type record struct {
	tag  byte
	name string
	next *record
}

const offset = 1 << 40

// nextTag returns r.next.tag plus offset.
//
//go:noescape
func nextTag(r *record) int64

// mixed returns its arguments in another order.
func mixed(a int8, b float32, c [3]int16, d string) (string, [3]int16, float32, int8)

// clobber ruins the registers that Go code keeps fixed, calls report, and ruins them again.
func clobber() int

// hold calls churn with p in its arguments and q in its results, and returns q and *p.
func hold(p, q *int) (*int, int)

// holdInFrame keeps p in a local of its own while it calls churn.
func holdInFrame(p *int) int

// move calls the host's memmove.
func move(to, from unsafe.Pointer, n uintptr)

// double jumps to twice.
func double(n int) int

// big has a frame of 64 KB.
func big(n int) int

// dispatch calls entry i of a table of static functions.
func dispatch(i int) int

// load reads through p.
func load(p *int) int

// trace calls callers.
func trace()

// swap returns current, sets it to nil and counts its calls.
func swap() *record

var (
	squares [4]uint64 // DATA gives it its content
	current = &record{name: "current"}
	calls   int32
)

func report() int {
	var zeroed [8]int // cleared with the zero register
	sink(&zeroed)
	return zeroed[3] + *onHeap(7)
}

//go:noinline
func sink(*[8]int) {}

func twice(n int) int { return 2 * n }

// churn moves the stack and reuses whatever the collector takes for free.
func churn() {
	grow(200)
	runtime.GC()
	for range 1000 {
		junk = append(junk[:0], new(int))
		*junk[0] = -1
	}
}

var junk []*int

func grow(n int) int {
	var pad [64]int
	if n == 0 {
		return 0
	}
	pad[n%64] = n
	return grow(n-1) + pad[1]
}

func callers() {
	pcs := make([]uintptr, 3)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		fmt.Println(f.Function, strings.Replace(path.Base(f.File), runtime.GOARCH, "ARCH", 1))
	}
}

//go:noinline
func onHeap(n int) *int { return &n }

// fresh runs fn on a stack that is still small.
func fresh(fn func()) {
	done := make(chan bool)
	go func() {
		defer close(done)
		fn()
	}()
	<-done
}

func main() {
	fmt.Println(nextTag(&record{next: &record{tag: 5}}))
	fmt.Println("allocations:", testing.AllocsPerRun(10, func() { nextTag(&record{next: &record{}}) }))
	fmt.Println(mixed(-3, 1.5, [3]int16{1, 2, 3}, "text"))
	byValue := []func(int8, float32, [3]int16, string) (string, [3]int16, float32, int8){mixed}
	fmt.Println(byValue[0](-4, 2.5, [3]int16{4, 5, 6}, "more"))
	fmt.Println(clobber(), report())

	fresh(func() {
		q, n := hold(onHeap(11), onHeap(12))
		fmt.Println(*q, n, holdInFrame(onHeap(13)))
	})
	fresh(func() { fmt.Println(big(9)) })

	from, to := []byte("through memmove"), make([]byte, 7)
	move(unsafe.Pointer(&to[0]), unsafe.Pointer(&from[8]), 7)
	fmt.Println(string(to), double(21), dispatch(0), dispatch(1), squares)

	old := swap()
	runtime.GC()
	fmt.Println(old.name, current, calls)
	fmt.Println(kernel.Sum([]uint32{1, 2, 3, 4}), kernel.Aligned())

	trace()
	if runtime.GOOS != "windows" { // where a fault in loaded assembly ends the process
		mustFault()
	}
}

func mustFault() {
	defer func() {
		if _, ok := recover().(runtime.Error); !ok {
			fmt.Println("a nil dereference in assembly was no runtime error")
		}
	}()
	load(nil)
}

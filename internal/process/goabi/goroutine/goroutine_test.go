//go:build amd64 || arm64

package goroutine

import (
	"runtime"
	"slices"
	"testing"
	"unsafe"
)

var tag = new(int)

func TestTagAndInterruptAreIndependent(t *testing.T) {
	g := Current()
	expect := func(when string, tag *int, interrupted bool) {
		t.Helper()
		if g.Tag() != unsafe.Pointer(tag) || g.Interrupted() != interrupted {
			t.Errorf("%s: tag %p, interrupted %t; want %p, %t", when, g.Tag(), g.Interrupted(), tag, interrupted)
		}
	}
	expect("at first", nil, true)
	g.SetTag(unsafe.Pointer(tag))
	g.Interrupt()
	deep(10000, runtime.GC)
	expect("after the stack has moved", tag, true)
	g.Resume()
	expect("after Resume", tag, false)
	g.Interrupt()
	g.SetTag(nil)
	expect("at last", nil, false)
}

// Each of these goroutines is likely to get the g of the one before.
func TestNewGoroutineIsInterrupted(t *testing.T) {
	for range 100 {
		interrupted := make(chan bool, 1)
		go func() {
			defer Current().Resume()
			interrupted <- Current().Interrupted()
		}()
		if !<-interrupted {
			t.Fatal("it starts with the flag of an earlier one")
		}
	}
}

//go:noinline
func deep(n int, f func()) {
	if n == 0 {
		f()
		return
	}
	deep(n-1, f)
}

func TestReturns(t *testing.T) {
	g := Current()
	base := g.Depth()
	var names []string
	deep(100, func() {
		for pc := range g.Returns(base) {
			deep(200*len(names), func() {}) // moves the stack during the walk
			names = append(names, runtime.FuncForPC(pc-1).Name())
		}
	})
	const prefix = "github.com/graftgo/graft/internal/process/goabi/goroutine."
	if slices.Contains(names, "runtime.goexit") {
		t.Errorf("the walk went past its base: %v", names)
	}
	if n := len(slices.DeleteFunc(names, func(name string) bool { return name != prefix+"deep" })); n != 101 {
		t.Errorf("found %d frames of deep, want 101", n)
	}
}

func TestUnwinding(t *testing.T) {
	g := Current()
	if d := g.Unwinding(); d != 0 {
		t.Fatalf("Unwinding() = %d without a panic", d)
	}
	var entered, unwound []Depth
	var descend func(n int)
	descend = func(n int) {
		entered = append(entered, g.Depth())
		defer func() {
			if unwound = append(unwound, g.Unwinding()); n == 0 {
				recover()
			}
		}()
		if n == 2 {
			panic("bottom")
		}
		deep(100, func() { descend(n + 1) })
	}
	descend(0)
	slices.Reverse(unwound)
	for i, want := range entered {
		if got := unwound[i]; got+512 < want || got > want+512 {
			t.Errorf("frame %d is at depth %d, but was unwound at %d", i, want, got)
		}
	}
}

//go:build amd64 || arm64

package goabi

import (
	"go/constant"
	"go/types"
	"reflect"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

func TestRedirectAgreesWithTheSource(t *testing.T) {
	s := readSource(t)
	s.checkFields("runtime.gobuf", reflect.TypeFor[gobuf](), 0)
	if got := s.offsets("runtime.g")["sched"]; got != gSched {
		t.Errorf("g.sched is at %d", got)
	}
	if got, _ := constant.Int64Val(s.lookup("runtime._Grunnable").(*types.Const).Val()); got != gRunnable {
		t.Errorf("_Grunnable is %d", got)
	}
}

// branch goes down by the given number of frames, and then makes calls for ever.
//
//go:noinline
func branch(depth int) {
	for depth == 0 {
		branch(-10)
	}
	if depth > 0 {
		branch(depth - 1)
	} else if depth < -1 {
		branch(depth + 1)
	}
}

func redirected() {
	runtime.GC() // The frames must still make sense to the collector.
	panic("redirected")
}

func TestRedirectRecursion(t *testing.T) {
	var target atomic.Pointer[goroutine.G]
	result := make(chan any, 1)
	go func() {
		defer func() { result <- recover() }()
		target.Store(goroutine.Current())
		branch(1000)
	}()
	wanted := func(goroutine.Depth) bool { return true }
	for deadline := time.Now().Add(time.Minute); target.Load() == nil || !RedirectRecursion(target.Load(), wanted, redirected); {
		if time.Now().After(deadline) {
			t.Fatal("the goroutine was never found at an entry")
		}
		time.Sleep(time.Millisecond)
	}
	if got := <-result; got != "redirected" {
		t.Errorf("the goroutine panicked with %v", got)
	}
}

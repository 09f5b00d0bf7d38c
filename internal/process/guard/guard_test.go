//go:build amd64 || arm64

package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// These tests play the part of compiled code. Those of package graft use the real thing.

func TestMain(m *testing.M) {
	if err := goabi.Check(); err != nil {
		fmt.Println("skipped:", err)
		return
	}
	os.Exit(m.Run())
}

func backEdge() {
	if goroutine.Current().Interrupted() {
		Interrupted()
	}
}

func prologue() {
	if goroutine.Current().Interrupted() {
		InterruptedAtEntry()
	}
	if goroutine.Current().Depth() > MaxDepth {
		Overflow()
	}
}

//go:noinline
func spin() {
	for {
		backEdge()
	}
}

// standInFor returns what loaded code calls for the named function.
func standInFor[F any](t testing.TB, in *Instance, name string) F {
	t.Helper()
	fn, ok := in.Func(name)
	if !ok {
		t.Fatalf("no stand-in for %s", name)
	}
	return fn.Interface().(F)
}

// doCancelled runs fn under a context that ends as fn starts.
func doCancelled(t *testing.T, fn func()) {
	t.Helper()
	e := NewEngine(Config{Limits: Limits{Grace: -1}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := e.Do(ctx, func() {
		cancel()
		fn()
		t.Error("the call was not stopped")
	})
	if err != context.Canceled {
		t.Errorf("Do returned %v, want the context's error", err)
	}
	if g := goroutine.Current(); g.Tag() != nil || g.Interrupted() {
		t.Error("Do left its mark on the goroutine")
	}
}

func TestChannelOperations(t *testing.T) {
	exchange := func() {
		in, out, never := make(chan int), make(chan int), make(chan int)
		go func() {
			defer close(out)
			for range 200 {
				out <- <-in + 1
			}
		}()
		n := 0
		for range 100 {
			Send(chanAddr(in), unsafe.Pointer(&n))
			Recv(chanAddr(out), unsafe.Pointer(&n))

			var order [6]uint16
			cases := [3]goabi.SelectCase{{Chan: chanAddr(in), Elem: unsafe.Pointer(&n)}, {Chan: chanAddr(never)}}
			sent, _ := Select(unsafe.Pointer(&cases), unsafe.Pointer(&order), 1, 1)
			cases = [3]goabi.SelectCase{{Chan: chanAddr(never)}, {Chan: chanAddr(out), Elem: unsafe.Pointer(&n)}}
			received, ok := Select(unsafe.Pointer(&cases), unsafe.Pointer(&order), 0, 2)
			if sent != 0 || received != 1 || !ok {
				t.Fatalf("the selects chose %d, then %d, %t", sent, received, ok)
			}
		}
		if open := Recv(chanAddr(out), nil); n != 200 || open {
			t.Errorf("counted to %d, and the channel is open: %t", n, open)
		}
	}
	exchange()
	if err := NewEngine(Config{}).Do(t.Context(), exchange); err != nil {
		t.Error(err)
	}
}

func TestBlockingDoesNotAllocate(t *testing.T) {
	ch := make(chan int)
	defer close(ch)
	go func() {
		for range ch {
		}
	}()
	n := new(int)
	NewEngine(Config{}).Do(t.Context(), func() {
		if allocs := testing.AllocsPerRun(1000, func() { Send(chanAddr(ch), unsafe.Pointer(n)) }); allocs != 0 {
			t.Errorf("a send allocates %v times", allocs)
		}
	})
}

func TestRunawayDeferredFunctionSparesTheOthers(t *testing.T) {
	for name, runaway := range map[string]func(){"loop": spin, "wait": Block} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const frames = 100
			cleaned := 0
			cleanUp := func() {
				prologue()
				cleaned++
			}
			var descend func(n int)
			descend = func(n int) {
				defer cleanUp()
				if n < frames {
					descend(n + 1)
				}
				defer runaway()
				spin()
			}
			doCancelled(t, func() { descend(1) })
			if cleaned != frames {
				t.Errorf("%d of %d deferred functions finished", cleaned, frames)
			}
		})
	}
}

func TestDeferredFunctionsGoOnAfterRecover(t *testing.T) {
	rounds := 0
	doCancelled(t, func() {
		func() {
			defer func() {
				for ; rounds < 100; rounds++ {
					backEdge()
				}
			}()
			defer func() { recover() }()
			spin()
		}()
		backEdge()
	})
	if rounds != 100 {
		t.Errorf("the deferred function was cut short after %d rounds", rounds)
	}
}

func TestNestedCalls(t *testing.T) {
	e := NewEngine(Config{})
	err := e.Do(t.Context(), func() {
		if err := e.Do(t.Context(), func() { exit(3) }); err.(*ExitError).Code != 3 {
			t.Errorf("the inner call returned %v", err)
		}
		backEdge()
	})
	if err != nil {
		t.Errorf("the inner call's exit ended the outer with %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var inner error
	outer := e.Do(ctx, func() {
		inner = NewEngine(Config{}).Do(t.Context(), func() {
			cancel()
			spin()
		})
		spin()
	})
	if inner != context.Canceled || outer != context.Canceled {
		t.Errorf("the inner call returned %v and the outer %v", inner, outer)
	}
}

func TestStoppedGoroutineReachesItsDefer(t *testing.T) {
	e := NewEngine(Config{})
	in := e.NewInstance(Config{})
	in.Close()
	done := make(chan bool)
	go in.Goroutine(func() {
		prologue()
		defer close(done)
		spin()
	})()
	<-done
}

func TestChainOfGoroutinesEnds(t *testing.T) {
	in := NewEngine(Config{}).NewInstance(Config{})
	var live sync.WaitGroup
	var link func()
	link = func() {
		prologue()
		defer live.Done()
		live.Add(1)
		defer func() {
			if recover() != nil {
				live.Done()
			}
		}()
		go in.Goroutine(link)()
	}
	live.Add(1)
	go in.Goroutine(link)()
	in.Close()
	live.Wait()
}

func TestEvictStopsOnlyCallsInside(t *testing.T) {
	e := NewEngine(Config{})
	var started sync.WaitGroup
	started.Add(2)
	var leave atomic.Bool
	inside, outside := make(chan error), make(chan error)
	go func() { inside <- e.Do(t.Context(), func() { started.Done(); spin() }) }()
	go func() {
		outside <- e.Do(t.Context(), func() {
			for started.Done(); !leave.Load(); backEdge() {
				sleep(time.Millisecond)
			}
		})
	}()
	started.Wait()
	e.NewInstance(Config{}).Evict(func(pc uintptr) bool {
		return strings.HasSuffix(runtime.FuncForPC(runtime.FuncForPC(pc).Entry()).Name(), ".spin")
	})
	if err := <-inside; err != ErrClosed {
		t.Errorf("the call inside returned %v", err)
	}
	leave.Store(true)
	if err := <-outside; err != nil {
		t.Errorf("the call outside returned %v", err)
	}
}

func TestCallbacksAreNotKeptAlive(t *testing.T) {
	in := NewEngine(Config{}).NewInstance(Config{})
	afterFunc := standInFor[func(context.Context, func()) func() bool](t, in, "context.AfterFunc")
	for range 20 {
		for range 100 {
			afterFunc(t.Context(), func() {})()
		}
		runtime.GC()
	}
	if n := len(in.callbacks.list); n > 500 {
		t.Errorf("the instance still lists %d of 2000 stopped callbacks", n)
	}
}

type brokenError struct{}

func (brokenError) Error() string { panic(brokenError{}) }
func (brokenError) Unwrap() error { panic(ErrClosed) }

func TestPanicValueWithBrokenMethods(t *testing.T) {
	err := NewEngine(Config{}).Do(t.Context(), func() { panic(brokenError{}) })
	if got, want := err.Error(), "panic: value of type guard.brokenError"; got != want {
		t.Errorf("the error is %q, want %q", got, want)
	}
	if _, ok := errors.AsType[*ExitError](err); ok || errors.Is(err, os.ErrNotExist) {
		t.Error("the error matches others")
	}
	if _, ok := errors.AsType[brokenError](err); !ok {
		t.Error("errors.As does not find the value")
	}
}

func TestPipeKeepsOrderWithDirectWrites(t *testing.T) {
	var got, want strings.Builder
	e := NewEngine(Config{Stdout: &got})
	defer e.Release()
	in := e.NewInstance(Config{})
	addr, _ := in.Var("os.Stdout")
	stdout := *(**os.File)(addr)
	print := standInFor[func(...any) (int, error)](t, in, "fmt.Print")
	for _, size := range []int{0, 1, 1000, 16<<10 - 1, 300 << 10} {
		text := strings.Repeat("p", size) + "\xff"
		e.Do(t.Context(), func() {
			stdout.WriteString(text)
			print("direct")
			stdout.WriteString(text)
		})
		if want.WriteString(text + "direct" + text); got.String() != want.String() {
			t.Fatalf("the output differs after writes of %d bytes", size)
		}
	}

	stdout.Close()
	addr, _ = e.NewInstance(Config{}).Var("os.Stdout")
	e.Do(t.Context(), func() { (*(**os.File)(addr)).WriteString("again") })
	if !strings.HasSuffix(got.String(), "again") {
		t.Error("one instance closed the standard output of the next")
	}
}

func BenchmarkDo(b *testing.B) {
	e := NewEngine(Config{})
	for name, ctx := range map[string]context.Context{"background": context.Background(), "cancellable": b.Context()} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				e.Do(ctx, func() {})
			}
		})
	}
}

//go:build amd64 || arm64

package goroutine

import (
	"errors"
	"runtime"
	"slices"
	"testing"
)

func TestDeferLast(t *testing.T) {
	cause := errors.New("cause")
	var order []string
	done := make(chan struct{})
	go func() {
		for range 1 {
			defer func() { order = append(order, "linked") }()
		}
		func() {
			defer func() { order = append(order, "open-coded") }()
			g := Current()
			g.DeferLast(func() { order = append(order, "replaced") })
			g.DeferLast(func() {
				if value, _ := g.Panic(); value == cause {
					order = append(order, "last")
				}
				close(done)
				runtime.Goexit()
			})
			deep(10000, func() {
				runtime.GC()
				panic(cause)
			})
		}()
	}()
	<-done
	if !slices.Equal(order, []string{"open-coded", "linked", "last"}) {
		t.Errorf("the order was %v", order)
	}
}

//go:build amd64 || arm64

package guard

import (
	"runtime"
	"slices"
	"testing"
)

type handle struct{ steps []string }

var handles = &Resource[*handle]{
	Interrupt: func(h *handle) { h.steps = append(h.steps, "interrupt") },
	Close:     func(h *handle) { h.steps = append(h.steps, "close") },
}

func TestResourcesDoNotGrowWithThoseDropped(t *testing.T) {
	in := NewEngine(Config{}).NewInstance(Config{})
	defer in.Release()
	kept := new(handle)
	for i := range 5000 {
		handles.Own(in, kept)
		handles.Own(in, new(handle))
		if i%500 == 0 {
			runtime.GC()
		}
	}
	if n := len(in.resources.list()); n > 2500 {
		t.Errorf("the instance has %d resources", n)
	}
	runtime.KeepAlive(kept)
}

func TestResourceOfAClosedInstanceIsClosedAtOnce(t *testing.T) {
	in := NewEngine(Config{}).NewInstance(Config{})
	in.Release()
	late := new(handle)
	handles.Own(in, late)
	if !slices.Equal(late.steps, []string{"interrupt", "close"}) {
		t.Errorf("the steps were %v", late.steps)
	}
}

func TestShutdownThatIsStuckOrFailsHoldsUpNothing(t *testing.T) {
	in := NewEngine(Config{}).NewInstance(Config{})
	release := make(chan struct{})
	defer close(release)
	stuck, failing := new(handle), new(handle)
	(&Resource[*handle]{Shutdown: func(*handle) { <-release }, Close: handles.Close}).Own(in, stuck)
	(&Resource[*handle]{Shutdown: func(*handle) { panic("a failure") }, Close: handles.Close}).Own(in, failing)
	in.ShutDownResources()
	in.Release()
	if len(stuck.steps) != 1 || len(failing.steps) != 1 {
		t.Errorf("the steps were %v and %v", stuck.steps, failing.steps)
	}
}

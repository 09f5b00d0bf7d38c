//go:build amd64 || arm64

package goabi

import (
	"go/constant"
	"go/types"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

func TestWorldAgreesWithTheSource(t *testing.T) {
	s := readSource(t)
	s.checkFields("runtime.g", reflect.TypeFor[g](), 0)
	for name, mirror := range map[string]any{"unwinder": unwinder{}, "stkframe": stkframe{}, "worldStop": worldStop{}} {
		s.checkFields("runtime."+name, reflect.TypeOf(mirror), 0)
		if got, want := int64(reflect.TypeOf(mirror).Size()), sizes.Sizeof(s.typeOf("runtime."+name)); got != want {
			t.Errorf("%s has %d bytes, not %d", name, want, got)
		}
	}
	for name, ours := range map[string]int64{
		"_Gidle": gIdle, "_Gdead": gDead, "_Gdeadextra": gDeadExtra, "_Gscan": gScan,
		"_Gsyscall": gSyscall, "_Gwaiting": gWaiting, "maxWhen": noTimer,
		"waitReasonChanReceiveNilChan": firstWaitForOther, "waitReasonSyncWaitGroupWait": lastWaitForOther, "waitReasonCoroutine": waitForCoroutine,
		"unwindSilentErrors": unwindSilentErrors, "stwAllGoroutinesStack": stwAllGoroutinesStack,
	} {
		if theirs, _ := constant.Int64Val(s.lookup("runtime." + name).(*types.Const).Val()); theirs != ours {
			t.Errorf("%s is %d, not %d", name, theirs, ours)
		}
	}
	for name, want := range map[string]string{
		"stopTheWorld":      "func(reason stwReason) worldStop",
		"startTheWorld":     "func(w worldStop)",
		"forEachG":          "func(fn func(gp *g))",
		"isSystemGoroutine": "func(gp *g, fixed bool) bool",
		"timeSleepUntil":    "func() int64",
		"unwinder:initAt":   "func(pc0 uintptr, sp0 uintptr, lr0 uintptr, gp *g, flags unwindFlags)",
		"unwinder:next":     "func()",
	} {
		if got := strings.ReplaceAll(s.typeOf("runtime."+name).String(), "runtime.", ""); got != want {
			t.Errorf("%s is a %s", name, got)
		}
	}
}

// A descent has a method with a value receiver, so that a call through an interface passes a wrapper.
type descent struct{ arrived, leave chan struct{} }

//go:noinline
func (d descent) descend(n int) {
	if n == 0 {
		close(d.arrived)
		<-d.leave
		return
	}
	descend(&d, n-1)
}

//go:noinline
func descend(d interface{ descend(int) }, n int) { d.descend(n) }

func TestWalkStacksMissesNoFrame(t *testing.T) {
	const depth = 1000
	d := descent{make(chan struct{}), make(chan struct{})}
	defer close(d.leave)
	go d.descend(depth)
	<-d.arrived

	pcs := make([]uintptr, 0, 100*depth)
	complete := false
	WalkStacks(func(_ uint64, pc uintptr) { pcs = append(pcs, pc) }, func() { complete = true })
	frames := make(map[string]int)
	for _, pc := range pcs {
		outermost := runtime.FuncForPC(runtime.FuncForPC(pc).Entry())
		_, name, _ := strings.Cut(outermost.Name(), "goabi.")
		frames[name]++
	}
	if !complete || frames["(*descent).descend"] != depth || frames[t.Name()] != 1 {
		t.Errorf("complete: %t; frames: %v", complete, frames)
	}
}

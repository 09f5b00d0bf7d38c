package goabi

import (
	"reflect"
	"runtime"
	"testing"
)

func TestFirstStacksAgreeWithSource(t *testing.T) {
	s := readSource(t)
	s.checkFields("runtime.dbgVar", reflect.TypeFor[dbgVar](), 0)
	if got := s.typeOf("runtime.gcComputeStartingStackSize").String(); got != "func()" {
		t.Errorf("gcComputeStartingStackSize is a %s", got)
	}
}

// collectBelow runs a collection from below the given number of frames of 1 KB.
//
//go:noinline
func collectBelow(frames int) byte {
	var frame [1 << 10]byte
	if frames == 0 {
		runtime.GC()
		return 0
	}
	frame[frames%len(frame)] = collectBelow(frames - 1)
	return frame[frames/2%len(frame)]
}

func TestFixFirstStacks(t *testing.T) {
	const most, frames = 8 << 10, 16 << 10
	*findSetting("adaptivestackstart") = 1 // for a second run of this test
	collectBelow(frames)
	if size := firstStackSize(); size <= most {
		t.Fatalf("a deep stack has left the runtime's own choice at %d bytes", size)
	}
	FixFirstStacks(most)
	fixed := firstStackSize()
	collectBelow(frames)
	if size := firstStackSize(); fixed > most || size != fixed {
		t.Errorf("the size was fixed at %d bytes, and is %d after a deep stack", fixed, size)
	}
}

package goabi

import (
	"runtime/metrics"
	"sync/atomic"
	"unsafe"
)

// A dbgVar is the start of an entry in the runtime's table of GODEBUG settings.
type dbgVar struct {
	name  string
	value *int32 // of one that the runtime reads from the environment only as it starts
}

// findSetting returns the runtime's variable for such a setting, or nil.
//
//go:nocheckptr
func findSetting(name string) *int32 {
	entry := (*dbgVar)(unsafe.Pointer(findString(name)))
	if entry == nil || !InHost(unsafe.Pointer(entry.value)) {
		return nil
	}
	return entry.value
}

// FixFirstStacks makes new goroutines start with a stack of one size from now on, as
// GODEBUG=adaptivestackstart=0 would. They keep the size that they have now, unless it is above most.
func FixFirstStacks(most int64) {
	adapts := findSetting("adaptivestackstart")
	if adapts == nil {
		return
	}
	atomic.StoreInt32(adapts, 0)
	if firstStackSize() <= most {
		return
	}

	rt, entry := findWorldFuncs(), FindFunc("runtime.gcComputeStartingStackSize")
	if rt == nil || entry == 0 {
		return
	}
	takeMean := funcAt[func()](entry)
	stopped := rt.stopTheWorld(stwAllGoroutinesStack)
	defer rt.startTheWorld(stopped)
	atomic.StoreInt32(adapts, 1)
	takeMean() // This forgets the stacks that a collection under way has seen.
	takeMean() // Having seen none, the runtime takes its least size.
	atomic.StoreInt32(adapts, 0)
}

func firstStackSize() int64 {
	size := []metrics.Sample{{Name: "/gc/stack/starting-size:bytes"}}
	metrics.Read(size)
	return int64(size[0].Value.Uint64())
}

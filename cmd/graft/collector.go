package main

import (
	"runtime"
	"runtime/debug"
	"sync"
)

// Compiling keeps most of what it allocates, so an early collection frees little.
// The first is put off until the heap has about 200 MB, which is 100,000 lines'
// worth. Later ones come often, so that a huge program still fits in memory.
const (
	firstGOGC = 5000 // percent of the runtime's least heap, 4 MB
	laterGOGC = 50
)

// relaxCollector sets the collector for compiling, and returns the function that
// gives the program the setting that it would have had.
func relaxCollector() (restore func()) {
	var mu sync.Mutex
	gogc, restored := debug.SetGCPercent(firstGOGC), false
	tighten := runtime.AddCleanup(new(*int), func(struct{}) {
		mu.Lock()
		defer mu.Unlock()
		if !restored {
			debug.SetGCPercent(laterGOGC)
		}
	}, struct{}{})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		restored = true
		tighten.Stop()
		debug.SetGCPercent(gogc)
	}
}

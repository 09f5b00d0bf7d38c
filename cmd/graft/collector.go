package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/heap"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/disasm"
)

// While it compiles, the command paces the collector itself, whatever GOGC the program is
// given. The heap may grow by headroom from one collection to the next, or by minGOGC percent
// if that is more. So a small program has no collection, and a large one little garbage.
const (
	headroom = 160 << 20
	minGOGC  = 50

	leastHeap = 4 << 20 // to the runtime, a smaller heap counts as this large
)

// compilingGOGC returns the setting for a heap of which so many bytes are live.
func compilingGOGC(live uint64) int { return max(int(100*headroom/max(live, leastHeap)), minGOGC) }

// Each collection of the program's heap also scans the variables of the whole standard
// library, and what their initialisers have left on the heap. That takes about 0.2 ms, which
// matters if the heap is small. The ballast counts as live, so that such a heap is collected
// once in about 8 MB and not once in 3.5. It is never touched or scanned.
const ballastSize = 7 << 20

var ballast []byte

// To touch fresh memory costs a fault for each page, which is up to a fifth of the time of a
// short job. So the heap asks for huge pages, as any gets where the system gives them unasked.
// The bound is on what that can waste in a heap that is sparse, or has shrunk.
const hugeHeap = 256 << 20

const (
	// maxGarbage is the most that the command may leave on the heap for the program's
	// first collection. Below that, to collect would add much to the time to start.
	maxGarbage = 4 << 20

	// maxRetained is the most free memory that the program starts with. It will soon want
	// some, and a page that has gone back to the system takes a fault to get again.
	maxRetained = 128 << 20
)

// A heapUse is what the collector's settings depend on, when a program is about to start.
type heapUse struct {
	compiled bool // the program has not come from the cache
	profiles bool // it may read the heap profile
	measures bool // it may read the heap's statistics
}

// relaxCollector sets the collector for compiling. It returns the function that frees
// the compiler's memory and gives the program the settings that it would have had.
func relaxCollector() (restore func(heapUse)) {
	// The program's heap profile is to show only its own allocations.
	profileRate := runtime.MemProfileRate
	runtime.MemProfileRate = 0

	if os.Getenv("GOMEMLIMIT") == "" {
		heap.PreferHugePages(hugeHeap)
	}

	goabi.AfterCollection(disasm.StopScanning)

	gogc := debug.SetGCPercent(compilingGOGC(0))
	var mu sync.Mutex // keeps the cleanup from undoing the program's setting
	restored := false

	// Nothing refers to the new object, so its cleanup runs after the next collection.
	var afterGC runtime.Cleanup
	var pace func(struct{})
	pace = func(struct{}) {
		mu.Lock()
		defer mu.Unlock()
		if !restored {
			debug.SetGCPercent(compilingGOGC(readMetric("/gc/heap/live:bytes")))
			afterGC = runtime.AddCleanup(new(*int), pace, struct{}{})
		}
	}
	mu.Lock()
	defer mu.Unlock()
	afterGC = runtime.AddCleanup(new(*int), pace, struct{}{})
	return func(use heapUse) {
		mu.Lock()
		defer mu.Unlock()
		restored = true
		afterGC.Stop()

		// What linking alone leaves goes at the program's first collection, which need not be waited for.
		if use.compiled {
			freeGarbage()
		}

		// The ballast comes first. Under the program's setting, to allocate it would start a collection.
		if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
			addBallast(use.measures)
		}
		debug.SetGCPercent(gogc)
		if use.profiles {
			runtime.MemProfileRate = profileRate
		}
	}
}

// addBallast allocates the ballast. The next allocation then starts a collection, which a
// short program is better off without. So the ballast waits for the program's own first
// collection, unless the program could see the heap grow by it.
func addBallast(isMeasured bool) {
	add := func() {
		ballast = make([]byte, ballastSize)
		runtime.KeepAlive(ballast)
	}
	if isMeasured {
		add()
	} else {
		goabi.AfterCollection(add)
	}
}

// canMeasureHeap reports whether a program with the given imports may.
func canMeasureHeap(imports []string) bool {
	return slices.ContainsFunc(imports, func(path string) bool {
		root, _, _ := strings.Cut(path, "/")
		return root == "runtime" || root == "testing" || path == "expvar" || path == "net/http/pprof"
	})
}

// canReadHeapProfile reports whether a program may. If not, gc's linker turns the profile off,
// which saves walking the stack for a sample of the allocations.
func canReadHeapProfile(g *load.Graph) bool {
	readers := []string{"runtime/pprof", "net/http/pprof", "testing"}
	isReader := func(path string) bool { return slices.Contains(readers, path) }
	return slices.ContainsFunc(g.HostImports, isReader) ||
		g.Selects("runtime", "MemProfile") || g.Selects("runtime", "MemProfileRecord")
}

// freeGarbage frees what the command has allocated. It takes two collections, as a
// sync.Pool lets go only at the second.
func freeGarbage() {
	switch garbage := readMetric("/gc/heap/allocs:bytes"); {
	case garbage > maxRetained:
		runtime.GC()
		debug.FreeOSMemory()
	case garbage > maxGarbage:
		runtime.GC()
		runtime.GC()
	}
}

// readMetric returns one of the runtime's counts. Unlike runtime.ReadMemStats, it does not stop the world.
func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

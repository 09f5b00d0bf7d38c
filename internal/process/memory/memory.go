// Package memory measures how near the process is to running out of memory.
//
// The system bounds a process in two ways. Its cgroup and the machine bound the pages that are
// resident, and the runtime gives those back when it does not need them. Its rlimits bound the
// addresses that are mapped, and the runtime never gives those back: a large object then
// needs either new addresses or a gap among the old ones.
//
// A [Gauge] turns both into terms of what the runtime has in use.
package memory

import (
	"math"
	"runtime/metrics"
	"time"

	"github.com/graftgo/graft/internal/process/goabi"
)

// unlimited stands for a bound that the system does not have. It is safe to calculate with.
const unlimited int64 = math.MaxInt64 >> 8

// A Reading is the state of the process's memory, in bytes.
type Reading struct {
	Capacity int64 // the most that the runtime can have in use before the process dies
	Used     int64 // what it has in use: objects, garbage, stacks and its own records
	Live     int64 // Used, with the objects that the last collection found in place of today's
	Plain    int64 // how much of Live is objects, or parts of them, that have no pointers
	Stacks   int64 // how much of Used is stacks

	SoftLimit int64  // see runtime/debug.SetMemoryLimit
	Cycles    uint64 // the number of collections that have finished
	Running   int    // the goroutines that run or are ready to, the caller included

	unmapped int64 // the addresses that the runtime can still get
}

// Fits reports whether there are addresses for an object of the given size.
func (r Reading) Fits(size int64) bool {
	// Some addresses must be left for the runtime's records, which cannot use the heap's. And
	// while the caller gets ready, small objects may take the start of a gap.
	margin := min(r.Capacity/32, 4*size)
	return size+margin <= r.unmapped || size+margin <= goabi.LongestFreeRun()
}

// A Gauge takes readings. The zero value is ready, and is for one goroutine at a time.
type Gauge struct {
	samples []metrics.Sample

	// The system is asked only now and then, as that takes several files to be read.
	asked            time.Time
	askedAtSize      int64 // what the runtime had mapped then
	threads          int64 // and how many threads it had
	resident, mapped int64 // the most that the runtime can have of each
}

// These say how long the system's answer is trusted, unless the runtime grows much meanwhile.
const (
	askEvery      = 100 * time.Millisecond
	askEveryIfLow = 10 * time.Second // while the runtime has a small part of its capacity
)

// The indexes of Gauge.samples.
const (
	total = iota
	released
	free
	objects
	marked
	scanned
	softLimit
	cycles
	runnable
	running
	threads
	stacks
)

var metricNames = [...]string{
	total:     "/memory/classes/total:bytes",
	released:  "/memory/classes/heap/released:bytes",
	free:      "/memory/classes/heap/free:bytes",
	objects:   "/memory/classes/heap/objects:bytes",
	marked:    "/gc/heap/live:bytes",
	scanned:   "/gc/scan/heap:bytes",
	softLimit: "/gc/gomemlimit:bytes",
	cycles:    "/gc/cycles/total:gc-cycles",
	runnable:  "/sched/goroutines/runnable:goroutines",
	threads:   "/sched/threads/total:threads",
	running:   "/sched/goroutines/running:goroutines",
	stacks:    "/memory/classes/heap/stacks:bytes",
}

func (g *Gauge) capacity() int64 {
	// Not all addresses can be put to use. Gaps between objects are too small for the next, a
	// collection copies the stacks that it shrinks, and with cgo each new thread takes 8 MB.
	const twoThreads = 16 << 20
	usable := g.mapped - g.mapped/10 - twoThreads
	return max(min(g.resident, usable), 1)
}

// Forget makes the next reading ask the system. It is for when much depends on the answer.
func (g *Gauge) Forget() { g.asked = time.Time{} }

// Read returns the state of the process's memory now.
func (g *Gauge) Read() Reading {
	if g.samples == nil {
		for _, name := range metricNames {
			g.samples = append(g.samples, metrics.Sample{Name: name})
		}
	}
	metrics.Read(g.samples)
	value := func(i int) int64 { return int64(g.samples[i].Value.Uint64()) }

	trust := askEvery
	if value(total) < g.capacity()/16 {
		trust = askEveryIfLow
	}
	hasGrown := value(total)-g.askedAtSize > g.capacity()/16
	hasNewThreads := value(threads) > g.threads // With cgo, each takes some 70 MB of addresses.
	if time.Since(g.asked).Abs() > trust || hasGrown || hasNewThreads {
		// If the runtime grows meanwhile, the bounds come out too low, which is safe.
		system := askSystem()
		g.asked, g.askedAtSize, g.threads = time.Now(), value(total), value(threads)
		// A page that the runtime has never touched is not resident, and is yet to be paid for.
		g.resident = min(value(total)-value(released), system.resident) + system.residentLeft
		// A bound that rose as an arena filled would drop with the next, perhaps to below what is in use.
		mapped := value(total) + system.addressesLeft
		if mapped < g.mapped || mapped > g.mapped+system.unseen {
			g.mapped = mapped
		}
	}

	// A goroutine that is ready to run takes a little more stack even if all that it does is wait or end.
	const stackToWait = 8 << 10
	owed := min(value(runnable)*stackToWait, g.capacity()/4)

	used := value(total) - value(released) - value(free)
	return Reading{
		Capacity:  g.capacity() - owed,
		Used:      used,
		Live:      used - max(value(objects)-value(marked), 0),
		Plain:     max(value(marked)-value(scanned), 0),
		Stacks:    value(stacks),
		Running:   int(value(running) + value(runnable)),
		SoftLimit: value(softLimit),
		Cycles:    uint64(value(cycles)),
		unmapped:  g.mapped - value(total),
	}
}

// An allowance is what the system says of the process, in bytes.
type allowance struct {
	resident      int64 // its own pages, as opposed to those of files
	residentLeft  int64 // how many more of those it can have
	addressesLeft int64
	unseen        int64 // the most addresses that the runtime may have reserved, and not yet used
}

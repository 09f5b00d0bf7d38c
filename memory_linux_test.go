//go:build !race

package graft_test

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graftgo/graft"
)

// These are arguments of ulimit, which counts kilobytes. The time that a test takes goes with
// the memory that it fills, so only the commonest mistakes get all of 2 GB.
const (
	addresses  = "-v 2097152" // which leaves some 450 MB
	data       = "-d 2097152"
	littleData = "-d 614400"
)

// underRlimit runs test in a child process for each kind of rlimit, with a package of hogs and an
// innocent tenant beside that. Under -short, it skips all but a quick test.
func underRlimit(t *testing.T, quick bool, test func(*testing.T, *rig, *graft.Package)) {
	under(t, []string{addresses, littleData}, quick, test)
}

// under is underRlimit for the given limits.
func under(t *testing.T, limits []string, quick bool, test func(*testing.T, *rig, *graft.Package)) {
	if os.Getenv("GRAFT_TEST_RLIMIT") != "" {
		besideInnocents(t, test)
		return
	}
	if testing.Short() && !quick {
		t.Skip("filling the memory takes some seconds")
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	for _, limit := range limits {
		script := "ulimit " + limit + ` && exec "$@"`
		child := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", ownBinary(t), "-test.run", pattern, "-test.v")
		// With cgo, the C library takes 64 MB of addresses for each of the first threads.
		child.Env = append(os.Environ(), "GRAFT_TEST_RLIMIT=1", "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1")
		out, err := child.CombinedOutput()
		if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
			t.Errorf("under ulimit %s: %v\n%s", limit, err, out[:min(len(out), 2000)])
		}
	}
}

// besideInnocents runs test while another instance makes garbage, in one long call and in many short ones.
func besideInnocents(t *testing.T, test func(*testing.T, *rig, *graft.Package)) {
	r := newRig(t, graft.Config{})
	program, err := r.Compile(t.Context(), os.DirFS("testdata"), "hogs")
	if err != nil {
		t.Fatal(err)
	}
	start := func() *graft.Package {
		pkg, err := program.Start(t.Context(), graft.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return pkg
	}
	innocent := start()
	garbage := lookup[func(func() bool)](t, innocent, "Garbage")

	var over atomic.Bool
	results := make(chan error)
	work := func(steps int) error {
		step := 0
		more := func() bool {
			step++
			if step%64 == 0 {
				time.Sleep(time.Millisecond) // It leaves most of the processors to the hog.
			}
			return step != steps && !over.Load()
		}
		return innocent.Do(t.Context(), func() { garbage(more) })
	}
	go func() { results <- work(-1) }()
	go func() {
		var err error
		for err == nil && !over.Load() {
			err = work(1000)
		}
		results <- err
	}()

	test(t, r, start())
	over.Store(true)
	if err := errors.Join(<-results, <-results); err != nil {
		t.Errorf("an innocent call returned %v", err)
	}
}

func mustHitLimit(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, graft.ErrLimit) {
		t.Errorf("got %v, want ErrLimit", err)
	}
}

// mustHold checks that the package can still have the given number of megabytes.
func mustHold(t *testing.T, pkg *graft.Package, megabytes int) {
	t.Helper()
	hold := lookup[func(int) int](t, pkg, "Hold")
	if err := pkg.Do(t.Context(), func() { hold(megabytes) }); err != nil {
		t.Errorf("holding %d MB: %v", megabytes, err)
	}
}

func TestHugeAllocationIsRefused(t *testing.T) {
	under(t, []string{addresses, data}, true, func(t *testing.T, r *rig, hogs *graft.Package) {
		for name, allocate := range *lookup[*map[string]func()](t, hogs, "Huge") {
			if err := r.Do(t.Context(), allocate); !errors.Is(err, graft.ErrLimit) {
				t.Errorf("%s: Do returned %v", name, err)
			}
			if err, _ := panicValue(allocate).(error); !errors.Is(err, graft.ErrLimit) {
				t.Errorf("%s: outside Do, it panicked with %v", name, err)
			}
		}
	})
}

func TestFillingTheMemoryIsStopped(t *testing.T) {
	run := func(limits []string, names ...string) {
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				under(t, limits, name == "frames", func(t *testing.T, r *rig, hogs *graft.Package) {
					fill := (*lookup[*map[string]func()](t, hogs, "Endless"))[name]
					mustHitLimit(t, hogs.Do(t.Context(), fill))
					mustHold(t, hogs, 100)
				})
			})
		}
	}
	run([]string{addresses, data}, "append", "list", "goroutines", "frames")
	run([]string{addresses, littleData},
		"map", "clones", "concatenation", "conversion", "Builder", "Buffer", "ReadAll", "ReadFile", "Copy",
		"CopyBuffer", "AppendSlice", "ReadString", "Decoder", "ReplaceAll",
		"stacks", "shallow stacks", "arguments", "arguments after a wait",
		"Fprintf", "Encoder", "Writer", "container", "Sprint", "Marshal", "Append")
}

func TestSliceThatManyCallsAppendToStopsGrowing(t *testing.T) {
	underRlimit(t, false, func(t *testing.T, r *rig, hogs *graft.Package) {
		leak := lookup[func()](t, hogs, "LeakByAppending")
		var err error
		for err == nil {
			err = hogs.Do(t.Context(), leak)
		}
		mustHitLimit(t, err)
		// The slice is still full, and the array that was refused is garbage.
		runtime.GC()
		mustHold(t, hogs, 20)
	})
}

func TestLargeTextsThatDoNotGrowSteadilyAreAllowed(t *testing.T) {
	under(t, []string{littleData}, false, func(t *testing.T, r *rig, hogs *graft.Package) {
		hexes := lookup[func(...int)](t, hogs, "Hexes")
		if err := hogs.Do(t.Context(), func() { hexes(1, 2, 10, 12, 40) }); err != nil {
			t.Error(err)
		}
	})
}

func TestEndlessCaptureIsRefused(t *testing.T) {
	underRlimit(t, false, func(t *testing.T, r *rig, hogs *graft.Package) {
		for name, capture := range *lookup[*map[string]func() error](t, hogs, "Captures") {
			var refusal error
			err := hogs.Do(t.Context(), func() { refusal = capture() })
			if !errors.Is(errors.Join(err, refusal), graft.ErrLimit) {
				t.Errorf("%s returned %v, and Do %v", name, refusal, err)
			}
			mustHold(t, hogs, 100)
		}
	})
}

// Such a recursion is stopped from outside. With little memory on a busy machine, that can come too late.
func TestRecursionInTheLibraryIsStopped(t *testing.T) {
	under(t, []string{data}, false, func(t *testing.T, r *rig, hogs *graft.Package) {
		for _, name := range []string{"Sprint", "xml"} {
			recurse := (*lookup[*map[string]func()](t, hogs, "Cycles"))[name]
			deferred := lookup[*int](t, hogs, "Deferred")
			*deferred = 0
			err := hogs.Do(t.Context(), recurse)
			if errors.Is(err, graft.ErrStackOverflow) {
				mustContain(t, string(asError[*graft.PanicError](t, err).Stack), "hogs.go")
			} else {
				mustHitLimit(t, err)
			}
			if *deferred != 1 {
				t.Errorf("%s: the deferred call has run %d times", name, *deferred)
			}
			runtime.GC() // It frees the stack.
		}

		err := hogs.Do(t.Context(), lookup[func()](t, hogs, "PanicWithCycle"))
		mustContain(t, err.Error(), "panic: value of type hogs.cyclicError")
		collectUntil(t, "the value's method has been stopped", func() bool { return !hasGoroutineIn("fmt.(*pp).printValue") })
	})
}

// The runtime would give each new goroutine the mean of the stacks that the collection has seen.
func TestDeepStackDoesNotEnlargeThoseOfNewGoroutines(t *testing.T) {
	underRlimit(t, true, func(t *testing.T, r *rig, hogs *graft.Package) {
		below := lookup[func(int, func())](t, hogs, "Below")
		serve := func() {
			runtime.GC()
			var requests sync.WaitGroup
			answered := make(chan struct{})
			for range 5000 {
				requests.Go(func() { <-answered })
			}
			close(answered)
			requests.Wait()
		}
		serve() // The mean applies to the goroutines that the runtime uses again.
		if err := hogs.Do(t.Context(), func() { below(2_000_000, serve) }); err != nil {
			t.Fatal(err)
		}
		mustHold(t, hogs, 100)
	})
}

func TestRecursionWithLargeArgumentsIsStopped(t *testing.T) {
	underRlimit(t, false, func(t *testing.T, r *rig, hogs *graft.Package) {
		for range 3 {
			err := hogs.Do(t.Context(), lookup[func()](t, hogs, "LargeArguments"))
			if !errors.Is(err, graft.ErrStackOverflow) && !errors.Is(err, graft.ErrLimit) {
				t.Errorf("Do returned %v", err)
			}
		}
	})
}

func TestHogsOneAfterAnotherAndTogether(t *testing.T) {
	underRlimit(t, false, func(t *testing.T, r *rig, hogs *graft.Package) {
		endless := *lookup[*map[string]func()](t, hogs, "Endless")
		names := []string{"frames", "concatenation", "conversion", "Buffer", "list"}
		for _, name := range names {
			mustHitLimit(t, r.Do(t.Context(), endless[name]))
		}
		results := make(chan error)
		for _, name := range names {
			go func() { results <- r.Do(t.Context(), endless[name]) }()
		}
		for range names {
			mustHitLimit(t, receive(t, results))
		}
		mustHold(t, hogs, 100)
	})
}

func TestGoroutineThatFillsTheMemoryIsStopped(t *testing.T) {
	underRlimit(t, false, func(t *testing.T, r *rig, hogs *graft.Package) {
		returned := make(chan struct{})
		background := lookup[func(<-chan struct{})](t, hogs, "Background")
		if err := hogs.Do(t.Context(), func() { background(returned) }); err != nil {
			t.Fatal(err)
		}
		close(returned)
		mustHitLimit(t, receive(t, r.errors))
	})
}

func TestFillingTheMemoryOutsideDoPanics(t *testing.T) {
	underRlimit(t, false, func(t *testing.T, r *rig, hogs *graft.Package) {
		err, _ := panicValue((*lookup[*map[string]func()](t, hogs, "Endless"))["list"]).(error)
		mustHitLimit(t, err)
	})
}

func TestPackageThatLeaksIsBarredUntilItLetsGo(t *testing.T) {
	for _, name := range []string{"Leak", "LeakInLibrary"} {
		t.Run(name, func(t *testing.T) {
			underRlimit(t, false, func(t *testing.T, r *rig, hogs *graft.Package) {
				leak := lookup[func()](t, hogs, name)
				var err error
				for err == nil {
					err = hogs.Do(t.Context(), leak)
				}
				mustHitLimit(t, err)
				for range 5000 { // These would take the rest.
					mustHitLimit(t, hogs.Do(t.Context(), leak))
				}
				if err := hogs.Do(t.Context(), lookup[func()](t, hogs, "Mend")); err != nil {
					t.Fatal(err)
				}
				collectUntil(t, "the bar to be lifted", func() bool { return hogs.Do(t.Context(), leak) == nil })
			})
		})
	}
}

// The host's own data is no reason to stop a plugin, and garbage must not fill what that leaves.
func TestHostThatHoldsMostOfTheMemory(t *testing.T) {
	underRlimit(t, false, func(t *testing.T, r *rig, hogs *graft.Package) {
		// What a plugin could hold until it was stopped is a measure of the capacity.
		before := hogs.Stats().Allocated
		mustHitLimit(t, hogs.Do(t.Context(), (*lookup[*map[string]func()](t, hogs, "Endless"))["frames"]))
		megabytes := (hogs.Stats().Allocated - before) >> 20 * 7 / 8
		runtime.GC()

		var held [][]byte
		for range megabytes {
			held = append(held, make([]byte, 1<<20))
		}
		for range 300 {
			mustHold(t, hogs, 5)
		}
		runtime.KeepAlive(held)
	})
}

package graft_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/graftgo/graft"
)

// locks declares what the tests of this file lock. Free reports whether all of it is unlocked.
const locks = `
var (
	mu     sync.Mutex
	rw     sync.RWMutex
	once   sync.Once
	wg     sync.WaitGroup
	cond   = sync.NewCond(&mu)
	named  struct{ embeds }
	plain  struct{ sync.Mutex }
	locker sync.Locker = &mu
)
type embeds struct{ sync.RWMutex }
func Free() bool {
	for _, l := range []interface{ sync.Locker; TryLock() bool }{&mu, &rw, &named, &plain} {
		if !l.TryLock() { return false }
		l.Unlock()
	}
	return true
}
func lockAny[L sync.Locker](l L) { l.Lock() }
func call(x any, method string) { reflect.ValueOf(x).MethodByName(method).Call(nil) }
func started() { probe.Note("started") }
`

// lockings are the ways in which code can take a lock.
var lockings = map[string]string{
	"Mutex":             `mu.Lock()`,
	"RWMutex":           `rw.Lock()`,
	"Locker":            `locker.Lock()`,
	"embedded":          `named.Lock()`,
	"embedded Locker":   `lockers[0].Lock()`,
	"unnamed Locker":    `lockers[1].Lock()`,
	"method value":      `f := mu.Lock; probe.Call(f)`,
	"method expression": `f := (*sync.Mutex).Lock; probe.Call(func() { f(&mu) })`,
	"Locker's value":    `probe.Call(locker.Lock)`,
	"type parameter":    `lockAny(&mu)`,
	"deferred":          `func() { defer mu.Lock() }()`,
	"reflect.Value":     `call(&mu, "Lock")`,
	"reflect, embedded": `call(&named, "Lock")`,
	"reflect, Locker":   `reflect.ValueOf(&locker).Elem().Method(0).Interface().(func())()`,
	"reflect.Type":      `m, _ := reflect.TypeOf(&mu).MethodByName("Lock"); m.Func.Interface().(func(*sync.Mutex))(&mu)`,
}

// expectFree waits until the plugin's locks are free, which a goroutine of the call may see to.
func expectFree(t *testing.T, pkg *graft.Package) {
	t.Helper()
	collectUntil(t, "the locks are free", lookup[func() bool](t, pkg, "Free"))
}

func TestStopReachesALockAndReleasesIt(t *testing.T) {
	for name, lock := range lockings {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			pkg := r.load(locks + `var lockers = []sync.Locker{&named, &plain}
func lock() { ` + lock + ` }
func Run() { lock(); started(); lock() }`)
			for range 2 {
				r.cancel(lookup[func()](t, pkg, "Run"))
				expectFree(t, pkg)
			}
		})
	}
}

func TestContextEndsADeadlock(t *testing.T) {
	for name, body := range map[string]string{
		"reader after writer":  `rw.Lock(); started(); rw.RLock()`,
		"writer after reader":  `rw.RLock(); rw.RLock(); started(); rw.Lock()`,
		"RLocker":              `rw.RLocker().Lock(); started(); rw.Lock()`,
		"RLocker waits":        `rw.Lock(); started(); rw.RLocker().Lock()`,
		"TryLock":              `mu.TryLock(); rw.TryRLock(); named.TryLock(); started(); mu.Lock()`,
		"Cond":                 `mu.Lock(); started(); cond.Wait()`,
		"Cond, deferred":       `mu.Lock(); defer mu.Unlock(); started(); cond.Wait()`,
		"Cond of readers":      `rw.RLock(); defer rw.RUnlock(); started(); sync.NewCond(rw.RLocker()).Wait()`,
		"Cond of a named type": `named.Lock(); started(); sync.NewCond(&named).Wait()`,
		"Cond by reflection":   `mu.Lock(); started(); call(cond, "Wait")`,
		"Once":                 `once.Do(func() { started(); once.Do(func() {}) })`,
		"OnceFunc":             `var f func(); f = sync.OnceFunc(func() { started(); f() }); f()`,
		"OnceValue":            `var f func() int; f = sync.OnceValue(func() int { started(); return f() }); f()`,
		"OnceValues":           `var f func() (int, int); f = sync.OnceValues(func() (int, int) { started(); return f() }); f()`,
		"WaitGroup":            `wg.Add(1); started(); wg.Wait()`,
		"WaitGroup, reflected": `wg.Add(1); started(); call(&wg, "Wait")`,
		"two goroutines": `ready := make(chan bool)
			go func() { rw.Lock(); ready <- true; <-ready; mu.Lock() }()
			<-ready; mu.Lock(); ready <- true; started(); rw.Lock()`,
		"many locks":            `all := make([]sync.Mutex, 1000); mu.Lock(); for i := range all { all[i].Lock() }; for i := range 900 { all[i].Unlock() }; started(); for {}`,
		"unlocked for a while":  `mu.Lock(); defer mu.Unlock(); mu.Unlock(); started(); time.Sleep(time.Hour); mu.Lock()`,
		"reader for a while":    `rw.RLock(); defer rw.RUnlock(); rw.RUnlock(); started(); time.Sleep(time.Hour); rw.RLock()`,
		"locked again by defer": `defer func() { mu.Lock(); mu.Unlock() }(); mu.Lock(); started(); for {}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			pkg := r.load(locks + `func Run() { ` + body + ` }`)
			before := runtime.NumGoroutine()
			for range 3 {
				r.cancel(lookup[func()](t, pkg, "Run"))
				expectFree(t, pkg)
			}
			collectUntil(t, "no goroutine is left", func() bool { return runtime.NumGoroutine() <= before })
		})
	}
}

func TestStopLetsAShortCriticalSectionFinish(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(locks + `var Counts [200]int
func Run() { started(); for { mu.Lock(); for i := range Counts { Counts[i]++ }; mu.Unlock() } }`)
	for range 10 {
		r.cancel(lookup[func()](t, pkg, "Run"))
	}
	if counts := lookup[*[200]int](t, pkg, "Counts"); counts[0] != counts[199] {
		t.Errorf("the first count is %d, and the last %d", counts[0], counts[199])
	}
}

func TestFailureReleasesLocks(t *testing.T) {
	for name, failure := range map[string]string{
		"panic":     `panic(1)`,
		"exit":      `os.Exit(1)`,
		"recursion": `var f func(); f = func() { f() }; f()`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			pkg := r.load(locks + `func Run() { mu.Lock(); rw.RLock(); ` + failure + ` }; func Go() { go Run() }`)
			if r.Do(t.Context(), lookup[func()](t, pkg, "Run")) == nil {
				t.Error("the call did not fail")
			}
			expectFree(t, pkg)
			lookup[func()](t, pkg, "Go")()
			receive(t, r.errors)
			expectFree(t, pkg)
		})
	}
}

func TestStopLeavesTheLocksOfOthersAlone(t *testing.T) {
	// In each, the call has had the lock, and the host takes it before the stop.
	for name, body := range map[string]string{
		"deferred Unlock":        `api.Mu.Lock(); defer api.Mu.Unlock(); api.Mu.Unlock(); started(); select {}`,
		"unlocked by its child":  `api.Mu.Lock(); wg.Go(api.Mu.Unlock); wg.Wait(); started(); select {}`,
		"unlocked outside tasks": `api.Mu.Lock(); api.Elsewhere(api.Mu.Unlock); started(); select {}`,
		"Cond":                   `api.Mu.Lock(); defer api.Mu.Unlock(); started(); sync.NewCond(&api.Mu).Wait()`,
	} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			r := newRig(t, exporting(map[string]any{"Mu": &mu, "Elsewhere": func(f func()) {
				var wg sync.WaitGroup
				wg.Go(f)
				wg.Wait()
			}}))
			ctx, cancel := context.WithCancel(t.Context())
			result := r.start(ctx, lookup[func()](t, r.load(locks+`func Run() { `+body+` }`), "Run"))
			mu.Lock()
			cancel()
			receive(t, result)
			if mu.TryLock() {
				t.Error("the stop has released the host's hold")
			}
			mu.Unlock()
			if !mu.TryLock() {
				t.Error("the stopped call has taken the lock after all")
			}
		})
	}
}

func TestLockMayOutliveItsCall(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(locks + `func Begin() { mu.Lock() }; func Commit() { defer mu.Unlock(); started(); select {} }`)
	if err := r.Do(t.Context(), lookup[func()](t, pkg, "Begin")); err != nil || lookup[func() bool](t, pkg, "Free")() {
		t.Fatalf("the lock is not held after a call that returned %v", err)
	}
	r.cancel(lookup[func()](t, pkg, "Commit"))
	expectFree(t, pkg)
}

func TestLockGoesWithTheGoroutineThatReleasesIt(t *testing.T) {
	for name, handOver := range map[string]string{
		"literal":  `mu.Lock(); go func() { defer mu.Unlock(); <-Finish }()`,
		"function": `mu.Lock(); go finish()`,
		"method":   `named.RLock(); go named.finish()`,
		"inner":    `rw.Lock(); mu.Lock(); go finish()`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			pkg := r.load(locks + `var Finish = make(chan bool)
func finish() { <-Finish; mu.Unlock() }
func (e *embeds) finish() { <-Finish; e.RUnlock() }
func Run() { ` + handOver + `; started(); select {} }`)
			r.cancel(lookup[func()](t, pkg, "Run"))
			if lookup[func() bool](t, pkg, "Free")() {
				t.Error("the stop has released the goroutine's lock")
			}
			close(*lookup[*chan bool](t, pkg, "Finish"))
			expectFree(t, pkg)
		})
	}
}

func TestLockSentToAWorkerIsNotReleasedTwice(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(locks + `
var jobs, Finish = make(chan bool), make(chan bool)
func init() { go func() { <-jobs; <-Finish; mu.Unlock(); probe.Note("unlocked") }() }
func Run() { mu.Lock(); jobs <- true; started(); select {} }`)
	r.cancel(lookup[func()](t, pkg, "Run"))
	close(*lookup[*chan bool](t, pkg, "Finish"))
	r.expect("unlocked")
	expectFree(t, pkg)
}

func TestHostKeepsTheLockThatItLentToACond(t *testing.T) {
	cond := sync.NewCond(new(sync.Mutex))
	r := newRig(t, graft.Config{})
	wait := lookup[func(*sync.Cond)](t, r.load(`func Wait(c *sync.Cond) { probe.Note("started"); c.Wait() }`), "Wait")
	for range 2 {
		r.cancel(func() {
			cond.L.Lock()
			defer cond.L.Unlock() // This ends the process if the lock is free.
			wait(cond)
		})
	}
}

func TestStoppedWaiterTakesNoSignal(t *testing.T) {
	var mu sync.Mutex
	cond := sync.NewCond(&mu)
	r := newRig(t, exporting(map[string]any{"Cond": &cond}))
	wait := lookup[func()](t, r.load(`func Wait() { api.Cond.L.Lock(); probe.Note("started"); api.Cond.Wait(); api.Cond.L.Unlock() }`), "Wait")
	first := r.start(t.Context(), wait)
	r.cancel(wait)
	last := r.start(t.Context(), wait)
	r.cancel(wait)
	r.load(``).Close(endedContext()) // This rouses every call, to ask whether it is inside.
	for _, result := range []<-chan error{first, last} {
		if len(result) > 0 {
			t.Fatal("a waiter has woken without a signal")
		}
	}
	cond.Signal()
	cond.Signal()
	if err := errors.Join(receive(t, first), receive(t, last)); err != nil {
		t.Error(err)
	}
}

func endedContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestStoppedOnceRunsAgain(t *testing.T) {
	for name, get := range map[string]string{
		"Once":       `func() int { once.Do(func() { n = setUp() }); return n }`,
		"OnceFunc":   `func() func() int { f := sync.OnceFunc(func() { n = setUp() }); return func() int { f(); return n } }()`,
		"OnceValue":  `sync.OnceValue(setUp)`,
		"recovering": `sync.OnceValue(func() int { defer func() { recover() }(); return setUp() })`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			get := *lookup[*func() int](t, r.load(locks+`var n, runs int
func setUp() int { if runs++; runs == 1 { started(); select {} }; return runs }
var Get = `+get), "Get")
			r.cancel(func() { get() })
			for range 2 {
				var n int
				if err := r.Do(t.Context(), func() { n = get() }); err != nil || n != 2 {
					t.Errorf("a later call got %d, %v", n, err)
				}
			}
		})
	}
}

func TestOnceThatPanicsIsDone(t *testing.T) {
	r := newRig(t, graft.Config{})
	run := lookup[func()](t, r.load(locks+`func Run() { once.Do(func() { panic(1) }) }`), "Run")
	asError[*graft.PanicError](t, r.Do(t.Context(), run))
	if err := r.Do(t.Context(), run); err != nil {
		t.Error(err)
	}
}

// Some builds of the host do not know that Once.Do leaves its function in the stack, so this compares.
func TestGuardsAddNoAllocationToLocking(t *testing.T) {
	allocs := func(cfg graft.Config) (n float64) {
		r := newRig(t, cfg)
		run := lookup[func(int)](t, r.load(locks+`var sum int
func Run(n int) { once.Do(func() { sum += n }); mu.Lock(); defer mu.Unlock(); rw.RLock(); rw.RUnlock() }`), "Run")
		r.Do(t.Context(), func() { n = testing.AllocsPerRun(100, func() { run(1) }) })
		return n
	}
	if guarded, plain := allocs(graft.Config{}), allocs(graft.Config{Process: true}); guarded > plain {
		t.Errorf("a call allocates %v times, and %v without guards", guarded, plain)
	}
}

func TestUnlockingAFreeLockPanics(t *testing.T) {
	for _, body := range []string{
		`mu.Unlock()`, `rw.Unlock()`, `rw.RUnlock()`, `locker.Unlock()`, `named.Unlock()`, `rw.RLocker().Unlock()`,
		`defer mu.Unlock()`, `probe.Call(mu.Unlock)`, `call(&mu, "Unlock")`, `cond.Wait()`,
		`mu.Lock(); mu.Unlock(); mu.Unlock()`,
		`rw.RLock(); defer rw.RUnlock(); rw.Unlock()`,
		`rw.Lock(); defer rw.Unlock(); rw.RUnlock()`,
	} {
		t.Run(body, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			pkg := r.load(locks + `func Run() { ` + body + ` }`)
			run := lookup[func()](t, pkg, "Run")
			mustContain(t, asError[runtime.Error](t, r.Do(t.Context(), run)).Error(), "nlock of unlocked")
			if _, ok := panicValue(run).(runtime.Error); !ok {
				t.Error("there is no panic outside Do")
			}
			expectFree(t, pkg)
		})
	}
}

func TestRacingUnlocksOnlyPanic(t *testing.T) {
	r := newRig(t, graft.Config{})
	err := r.run(locks + `
func try(f func()) { defer func() { recover() }(); f() }
func Run() {
	for range 4 {
		wg.Go(func() {
			for range 3000 {
				mu.Lock(); try(mu.Unlock); try(mu.Unlock)
				rw.TryLock(); try(rw.Unlock); try(rw.Unlock)
				named.TryRLock(); try(named.RUnlock); try(named.RUnlock)
			}
		})
	}
	wg.Wait()
	if !Free() { panic("a lock is held") }
}`)
	if err != nil {
		t.Error(err)
	}
}

// The host and the plugin contend for the same locks, while the plugin's calls are stopped at random.
func TestLocksExcludeDespiteStops(t *testing.T) {
	var (
		mu    sync.Mutex
		rw    sync.RWMutex
		owner int // under mu
		value int // under rw
	)
	hold := func(word *int, id int) {
		*word = id
		runtime.Gosched()
		if *word != id {
			t.Error("two hold one lock")
		}
	}
	read := func() {
		before := value
		runtime.Gosched()
		if value != before {
			t.Error("a writer has come in beside a reader")
		}
	}
	r := newRig(t, exporting(map[string]any{
		"Mu": &mu, "RW": &rw, "Read": read,
		"Own":   func(id int) { hold(&owner, id) },
		"Write": func(id int) { hold(&value, id) },
	}))
	run := lookup[func(int)](t, r.load(`
func pause() { for range 50 { runtime.KeepAlive(0) } }
func Run(id int) {
	for {
		api.Mu.Lock(); api.Own(id); pause(); api.Mu.Unlock()
		api.RW.RLock(); api.Read(); pause(); api.RW.RUnlock()
		func() { api.RW.Lock(); defer api.RW.Unlock(); api.Write(id); pause() }()
	}
}`), "Run")
	var wg sync.WaitGroup
	for id := range 8 {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(uint64(id), 0))
			for range 150 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(500))*time.Microsecond)
				if err := r.Do(ctx, func() { run(id) }); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("Do returned %v", err)
				}
				cancel()
				mu.Lock()
				hold(&owner, id)
				mu.Unlock()
				rw.Lock()
				hold(&value, id)
				rw.Unlock()
				rw.RLock()
				read()
				rw.RUnlock()
			}
		})
	}
	done := make(chan bool)
	go func() { wg.Wait(); close(done) }()
	receive(t, done)
}

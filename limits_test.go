package graft_test

import (
	"errors"
	"math"
	"runtime"
	"testing"

	"github.com/graftgo/graft"
)

const allocating = `
var keep *[64]byte

//go:norace
func Small(n int) {
	for range n {
		keep = new([64]byte)
	}
}

func Large(n int) { probe.Note(fmt.Sprint(len(make([]byte, n)))) }

func Spread(goroutines, n int) {
	var all sync.WaitGroup
	for range goroutines {
		all.Go(func() { Small(n) })
	}
	all.Wait()
}

func Later(start <-chan bool, n int) {
	go func() {
		<-start
		Small(n)
		probe.Note("done")
	}()
}`

func TestAllocLimit(t *testing.T) {
	const limit = 4 << 20
	r := newRig(t, graft.Config{})
	pkg := r.startWith(allocating, graft.Options{Limits: graft.Limits{Alloc: limit}})
	small, large := lookup[func(int)](t, pkg, "Small"), lookup[func(int)](t, pkg, "Large")
	spread := lookup[func(int, int)](t, pkg, "Spread")
	unlimited := lookup[func(int)](t, r.load(allocating), "Small")

	for _, test := range []struct {
		name    string
		call    func()
		exceeds bool
	}{
		{"up to the limit", func() { small(limit / 64) }, false},
		{"one more", func() { small(limit/64 + 1) }, true},
		{"the next call starts afresh", func() { small(limit / 64) }, false},
		{"without end", func() { small(math.MaxInt) }, true},
		{"refused before it is made", func() { large(limit + 1) }, true},
		{"goroutines within it", func() { spread(100, limit/64/110) }, false},
		{"goroutines together past it", func() { spread(100, limit/64/99) }, true},
		{"another instance's code", func() { small(1); unlimited(limit) }, false},
	} {
		for _, do := range []func(func()) error{
			func(fn func()) error { return pkg.Do(t.Context(), fn) },
			func(fn func()) error { return r.Do(t.Context(), fn) },
		} {
			if err := do(test.call); errors.Is(err, graft.ErrLimit) != test.exceeds || err != nil && !test.exceeds {
				t.Errorf("%s: Do returned %v", test.name, err)
			}
		}
	}

	// Once its call has returned, a goroutine may run for ever, and so has no limit.
	start := make(chan bool)
	later := lookup[func(<-chan bool, int)](t, pkg, "Later")
	if err := pkg.Do(t.Context(), func() { later(start, limit/16) }); err != nil {
		t.Fatal(err)
	}
	close(start)
	r.expect("done")
}

// Each kind of allocation is counted at about what the runtime says that it took.
func TestStatsCountEachKindOfAllocation(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`import ("bytes"; "strings")
var (
	sink  any
	ints  []int
	text  string
	word  = strings.Repeat("w", 320)
	data  = []byte(word)
	table map[int]int
	queue = map[int]int{}
)

var Kinds = map[string]func(i int){
	"new":      func(int) { sink = new([96]byte) },
	"closure":  func(i int) { sink = func() int { return i } },
	"box":      func(i int) { sink = i + 1000 },
	"make":     func(i int) { ints = make([]int, 32+i%2*32) },
	"append":   func(int) { ints = nil; for i := range 1000 { ints = append(ints, i) } },
	"concat":   func(int) { text = word + word },
	"concats":  func(int) { text = word + word + word + word },
	"string":   func(int) { text = string(data) },
	"bytes":    func(int) { data = []byte(word) },
	"runes":    func(int) { sink = []rune(word) },
	"channel":  func(int) { sink = make(chan int, 100) },
	"map hint": func(int) { table = make(map[int]int, 500) },
	"map":      func(i int) { table = map[int]int{}; for k := range 10 << (i % 10) { table[k] = k } },
	"queue":    func(i int) { sink = new([96]byte); for k := range 15 { queue[k] = k }; clear(queue) },
	"Repeat":   func(int) { text = strings.Repeat(word, 10) },
	"Builder":  func(int) { var b strings.Builder; for range 100 { b.WriteString(word) } },
	"Buffer":   func(int) { var b bytes.Buffer; for range 100 { b.Write(data) } },
}`)
	for name, allocate := range *lookup[*map[string]func(int)](t, pkg, "Kinds") {
		times := 300
		if name == "box" || name == "closure" || name == "new" || name == "queue" {
			times = 30000 // They are small beside what the process allocates anyway.
		}
		var before, after runtime.MemStats
		counted := -pkg.Stats().Allocated
		runtime.ReadMemStats(&before)
		err := r.Do(t.Context(), func() {
			for i := range times {
				allocate(i)
			}
		})
		runtime.ReadMemStats(&after)
		counted += pkg.Stats().Allocated
		ratio := float64(counted) / float64(after.TotalAlloc-before.TotalAlloc)
		if err != nil || ratio < 0.45 || ratio > 1.3 {
			t.Errorf("%s: counted %d bytes, which is %.2f of the runtime's figure; error %v", name, counted, ratio, err)
		}
	}
}

func TestStatsCountCallsOutsideDo(t *testing.T) {
	pkg := newRig(t, graft.Config{}).load(allocating)
	lookup[func(int)](t, pkg, "Small")(1 << 14)
	if got := pkg.Stats().Allocated; got < 1<<20-8<<10 || got > 1<<20+8<<10 {
		t.Errorf("Allocated is %d, want about %d", got, 1<<20)
	}
}

func TestGoroutineLimit(t *testing.T) {
	const limit = 10
	r := newRig(t, graft.Config{})
	pkg := r.startWith(`
func AtOnce(n int) {
	var all sync.WaitGroup
	release := make(chan bool)
	for range n {
		all.Go(func() { <-release })
	}
	close(release)
	all.Wait()
}

func Endless() {
	for {
		go func() { select {} }()
	}
}

func Timers(n int) {
	for range n {
		time.AfterFunc(0, func() { select {} })
	}
}`, graft.Options{Limits: graft.Limits{Goroutines: limit}})
	atOnce := lookup[func(int)](t, pkg, "AtOnce")
	do := func(fn func()) error {
		collectUntil(t, "the goroutines to end", func() bool { return pkg.Stats().Goroutines == 0 })
		return pkg.Do(t.Context(), fn)
	}
	for range 5 {
		if err := do(func() { atOnce(limit) }); err != nil {
			t.Errorf("at the limit, Do returned %v", err)
		}
	}
	if err := do(func() { atOnce(limit + 1) }); !errors.Is(err, graft.ErrLimit) {
		t.Errorf("past the limit, Do returned %v", err)
	}
	if err := do(lookup[func()](t, pkg, "Endless")); !errors.Is(err, graft.ErrLimit) {
		t.Errorf("without end, Do returned %v", err)
	}

	timers := lookup[func(int)](t, pkg, "Timers")
	if err := do(func() { timers(limit) }); err != nil {
		t.Fatal(err)
	}
	collectUntil(t, "the timers to fire", func() bool { return pkg.Stats().Goroutines == limit })
	timers(1)
	if err := receive(t, r.errors); !errors.Is(err, graft.ErrLimit) {
		t.Errorf("OnError got %v", err)
	}
}

// Each of these is a fatal error under gc.
func TestFatalErrorsArePanics(t *testing.T) {
	r := newRig(t, graft.Config{})
	for _, test := range []struct{ body, want string }{
		{`pair := new([2]*int); runtime.SetFinalizer(&pair[1], func(**int) {})`, "not at beginning of allocated block"},
		{`next, _ := iter.Pull(func(func(int) bool) {})
		  runtime.LockOSThread()
		  defer runtime.UnlockOSThread()
		  next()`, "OS thread locking"},
	} {
		mustContain(t, asError[*graft.PanicError](t, r.run(`func Run() {`+test.body+`}`)).Error(), test.want)
	}

	if err := r.run(`func Run() { var f func(); go f() }`); err != nil {
		t.Fatal(err)
	}
	mustContain(t, receive(t, r.errors).Error(), "nil pointer dereference")

	// An object that is large enough starts after a header.
	if err := r.run(`func Run() { runtime.SetFinalizer(new([100]*int), func(*[100]*int) {}) }`); err != nil {
		t.Error(err)
	}
}

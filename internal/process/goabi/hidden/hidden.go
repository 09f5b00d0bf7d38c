// Package hidden lets a tool keep goroutines in a program's process without changing what the program sees.
//
// An ordinary goroutine would be counted by runtime.NumGoroutine, and be reported by a test that
// looks for leaks. Any goroutine that waits for input also keeps the runtime from reporting
// a deadlock, so the tool has to look for one itself.
package hidden

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/graftgo/graft/internal/process/goabi"
)

// Go calls fn on a new goroutine that passes for one of the runtime's own. Those that fn starts are ordinary ones.
func Go(fn func()) {
	go start()
	jobs <- fn
}

var jobs = make(chan func())

// The runtime knows its own goroutines by the name of the function that they start in; see isSystemGoroutine.
// So this one has no parameter, for which the go statement would put a wrapper in its place.
//
//go:linkname start runtime.graftHidden
func start() {
	fn := <-jobs
	fn()
}

// DeadlockText is what the runtime says of a deadlock.
const DeadlockText = "all goroutines are asleep - deadlock!"

// AwaitDeadlock returns once only a hidden goroutine could wake the program. The caller must be one.
func AwaitDeadlock() {
	const interval = 200 * time.Millisecond
	// It looks twice, since a collection that is under way may yet queue a finalizer.
	for times := 0; times < 2; {
		time.Sleep(interval)
		times++
		if !goabi.AllAsleep() {
			times = 0
		}
	}
}

// DieOfDeadlock ends the process as the runtime would have.
func DieOfDeadlock() {
	stacks := make([]byte, 16<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	_, others, _ := bytes.Cut(stacks, []byte("\n\n")) // The caller's comes first.
	fmt.Fprintf(os.Stderr, "fatal error: %s\n\n%s", DeadlockText, others)
	os.Exit(2)
}

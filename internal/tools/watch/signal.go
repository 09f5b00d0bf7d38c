package watch

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"
)

// The program is in the supervisor's process group, so that it has the terminal. A signal
// is for the program, which decides whether to end. If it does, so does the supervisor.

// A warden holds the current child on behalf of the goroutines that wait for signals and for its end.
type warden struct {
	say      func(format string, args ...any)
	terminal *term.State // of standard input at the start, or nil
	orphans  *orphanage

	mu        sync.Mutex
	child     *child
	signalled time.Time // when the last of the ending signals came
}

// A program that ends within this time of a signal is taken to have ended because of it.
const maxShutdown = time.Minute

func newWarden(say func(string, ...any)) *warden {
	w := &warden{say: say, orphans: newOrphanage()}
	w.terminal, _ = term.GetState(int(os.Stdin.Fd()))
	signals := make(chan os.Signal, 8)
	for _, sig := range slices.Concat(endingSignals, otherSignals) {
		if !signal.Ignored(sig) { // as under nohup; the program then ignores it too
			signal.Notify(signals, sig)
		}
	}
	go func() {
		for sig := range signals {
			w.pass(sig)
		}
	}()
	return w
}

// pass gives a signal to the program, or acts on it if there is none.
func (w *warden) pass(sig os.Signal) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.Contains(endingSignals, sig) {
		w.signalled = time.Now()
		if w.child == nil {
			os.Exit(statusAfter(sig.(syscall.Signal)))
		}
	}
	if w.child != nil && !reachesChild(sig) {
		_ = w.child.cmd.Process.Signal(sig) // It may just have exited.
	}
}

// statusAfter returns what a shell shows for a process that a signal has ended.
func statusAfter(sig syscall.Signal) int { return 128 + int(sig) }

// replace stops the current child, if any, and puts the one that start returns in its place.
func (w *warden) replace(start func() (*child, error)) (*child, error) {
	w.mu.Lock()
	old := w.child
	w.signalled = time.Time{} // The program has outlived it.
	w.mu.Unlock()
	if old != nil {
		old.stop()
		w.bury(old)
	}
	w.orphans.clear()

	w.mu.Lock()
	defer w.mu.Unlock()
	c, err := start()
	if err != nil {
		return nil, err
	}
	w.child = c
	go func() {
		<-c.exited
		// A signal from the keyboard may end the program before the supervisor has seen its own.
		time.Sleep(50 * time.Millisecond)
		w.bury(c)
	}()
	return c, nil
}

// bury deals with the end of a child, unless that has been done.
func (w *warden) bury(c *child) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.child != c {
		return
	}
	w.child = nil
	if w.terminal != nil && reachesChild(os.Interrupt) { // Only the foreground may set the terminal.
		_ = term.Restore(int(os.Stdin.Fd()), w.terminal) // The program may have left it raw.
	}
	state := c.cmd.ProcessState
	if time.Since(w.signalled) < maxShutdown {
		if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
			os.Exit(statusAfter(status.Signal()))
		}
		os.Exit(state.ExitCode())
	}
	if !c.stopping.Load() {
		w.say("the program has ended (%v); waiting for an edit", state)
	}
}

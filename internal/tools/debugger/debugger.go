// Package debugger stops, steps and examines loaded code, from within its own process.
//
// The code has been compiled to call it on entering a function, on declaring a variable and
// before each statement (frame.go). So a breakpoint is only a mark in a table, and a goroutine
// stops by waiting in one of those calls (stop.go). An expression is compiled like any other
// code, against the addresses of a frame's variables (expression.go).
//
// What must stay true:
//   - Only goroutines in the code of the stopped instance wait. The rest of the process runs on.
//   - A goroutine waits with no lock of this package held, and in a way that its guards can end.
//   - With no client attached, nothing waits.
//
// It knows no protocol; package dapserver has that.
package debugger

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"weak"
)

// A Client is told what the debugged code does. The calls come from the goroutines of that code.
// They must return soon, and must not call the debugger.
type Client interface {
	Stopped(Stop)
	// Continued says that a stop has ended by itself, as the guards have ended its goroutine.
	Continued(ThreadID)
	// Log is given the text of a breakpoint that has a message.
	Log(text string)
	// Changed says that a new program has given a breakpoint its place.
	Changed(Placement)
}

// A Debugger serves any number of programs, and one client at a time. It is safe for concurrent use.
type Debugger struct {
	threads sync.Map // of ThreadID to *thread, for each goroutine that has a frame

	// Running code reads these without the lock.
	stop        atomic.Pointer[Stop] // nil while all code may run
	stopOnEntry atomic.Bool
	allPanics   atomic.Bool

	mu       sync.Mutex
	client   Client        // nil if there is none
	resumed  chan struct{} // closed when the present or the next stop ends
	stepping *thread       // whose step is in progress, or nil

	// This lock comes before mu, and before that of a program.
	placing     sync.Mutex
	programs    []weak.Pointer[program] // each lives as long as it can be started, or has an instance
	breakpoints map[string][]*breakpoint
	lastID      BreakpointID
}

// New returns a debugger that has no programs and no client.
func New() *Debugger {
	return &Debugger{resumed: make(chan struct{}), breakpoints: make(map[string][]*breakpoint)}
}

// Attach makes c the client, until Detach.
func (d *Debugger) Attach(c Client) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.client != nil {
		return errors.New("another client is attached")
	}
	d.client = c
	return nil
}

// Detach forgets the client with all that it has asked for, and lets all code run.
func (d *Debugger) Detach() {
	d.clearBreakpoints()
	d.stopOnEntry.Store(false)
	d.allPanics.Store(false)

	d.mu.Lock()
	defer d.mu.Unlock()
	d.client = nil
	d.setStep(nil, nil)
	d.resume()
}

// StopOnEntry asks for a stop at the first statement of main, or of the first test.
func (d *Debugger) StopOnEntry() { d.stopOnEntry.Store(true) }

// StopOnAllPanics says whether to stop for a panic that loaded code will recover. There is always a
// stop for one that leaves a goroutine's last frame of loaded code.
func (d *Debugger) StopOnAllPanics(all bool) { d.allPanics.Store(all) }

// tell calls fn with the client, if there is one.
func (d *Debugger) tell(fn func(Client)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.client != nil {
		fn(d.client)
	}
}

// HasPrograms reports whether any program that has been compiled for d is in use.
func (d *Debugger) HasPrograms() bool {
	d.placing.Lock()
	defer d.placing.Unlock()
	return d.livePrograms() != nil
}

// livePrograms returns the programs that are still in use. The caller holds d.placing.
func (d *Debugger) livePrograms() (live []*program) {
	d.programs = slices.DeleteFunc(d.programs, func(ref weak.Pointer[program]) bool {
		p := ref.Value()
		if p != nil {
			live = append(live, p)
		}
		return p == nil
	})
	return live
}

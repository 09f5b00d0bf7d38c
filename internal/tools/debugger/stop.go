package debugger

import (
	"errors"
	"fmt"

	"github.com/graftgo/graft/internal/process/guard"
)

// A Stop is the state in which the goroutines of an instance wait at their next statement.
type Stop struct {
	Reason     Reason
	Thread     ThreadID     // that has caused it; for a pause or a deadlock, any one
	Breakpoint BreakpointID // if that is the reason
	Err        error        // of the breakpoint's condition
	Panic      any

	instance *instance // nil for a pause or a deadlock, which hold all of them
}

// A Reason says what has caused a stop.
type Reason uint8

const (
	AtBreakpoint Reason = iota
	Stepped
	Entry
	Paused
	Panicked
	Deadlocked
)

func (s *Stop) holds(in *instance) bool { return s.instance == nil || s.instance == in }

// A StepKind says how far a step goes.
type StepKind uint8

const (
	StepIn   StepKind = iota // to the next line that runs
	StepOver                 // to the next line of the same call
	StepOut                  // to the caller
)

// A step is one that a goroutine is taking. Any kind ends in the caller if from returns.
type step struct {
	kind   StepKind
	from   *frame // never that of a loop's body
	reason Reason
}

func (s *step) endsIn(f *frame) bool {
	return s.kind == StepIn || s.kind == StepOver && f.function() == s.from
}

// arrive decides whether the goroutine stops at s, which it has reached from previous.
func (f *frame) arrive(s, previous *site) {
	t := f.thread
	if t.evaluating || guard.IsStopped() {
		return
	}
	t.top.Store(f) // A panic that the host has recovered may have left others.

	// A line counts once, however many statements it has.
	isNewLine := previous == nil || previous.location != s.location || previous.Pos >= s.Pos
	var hit *Stop
	trap := s.trap.Load()
	if trap != nil && isNewLine {
		hit = trap.spring(f)
	}
	step := t.step.Load()
	stepEnds := step != nil && isNewLine && step.endsIn(f)
	if hit == nil && !stepEnds && f.instance.debugger.stop.Load() == nil {
		return
	}

	// The goroutine may first have to wait for another's stop to end. By then the client may
	// have removed the breakpoint, and may have begun a step from this very place.
	f.await(func() *Stop {
		current := t.step.Load()
		switch {
		case current != nil && current != step:
			return nil
		case hit != nil && s.trap.Load() != nil:
			return hit
		case stepEnds && current == step:
			return &Stop{Reason: step.reason}
		}
		return nil
	})
}

// stepToCaller ends a step whose function has returned. The caller is shown at the line of the call.
func (f *frame) stepToCaller(s *step) {
	if f.caller == nil || guard.IsStopped() {
		return
	}
	f.caller.await(func() *Stop {
		if f.thread.step.Load() != s {
			return nil
		}
		return &Stop{Reason: Stepped}
	})
}

// await makes the goroutine of f wait while its instance is stopped. Then, if decide returns a stop,
// it reports that and waits for it too. Decide is called with the lock held.
func (f *frame) await(decide func() *Stop) {
	d := f.instance.debugger
	for {
		d.mu.Lock()
		other := d.stop.Load()
		resumed := d.resumed
		var own *Stop
		if d.client != nil {
			own = decide()
		}
		if other == nil && own != nil {
			own.Thread = f.thread.id
			own.instance = f.instance
			d.begin(own)
		}
		d.mu.Unlock()

		switch {
		case other != nil && (own != nil || other.holds(f.instance)):
			guard.Pause(resumed) // The client is shown one stop at a time.
		case own != nil:
			d.hold(own, resumed)
			return
		default:
			return
		}
	}
}

// hold waits for the end of a stop that the calling goroutine has caused.
func (d *Debugger) hold(s *Stop, resumed chan struct{}) {
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.stop.Load() == s { // The guards have ended the wait, and the others need not stay for nothing.
			d.resume()
			d.client.Continued(s.Thread)
		}
	}()
	guard.Pause(resumed)
}

// The caller of these three holds the lock.

func (d *Debugger) begin(s *Stop) {
	d.setStep(nil, nil)
	d.stop.Store(s)
	d.client.Stopped(*s)
}

func (d *Debugger) resume() {
	if d.stop.Swap(nil) != nil {
		close(d.resumed)
		d.resumed = make(chan struct{})
	}
}

// setStep replaces the step in progress. Both arguments are nil for none.
func (d *Debugger) setStep(t *thread, s *step) {
	if d.stepping != nil {
		d.stepping.step.Store(nil)
	}
	d.stepping = t
	if t != nil {
		t.step.Store(s)
	}
}

// Pause stops all instances, unless there is a stop already. It is reported at once, as
// a goroutine that is blocked may never come to a statement.
func (d *Debugger) Pause(preferred ThreadID) { d.stopAll(Paused, preferred) }

func (d *Debugger) stopAll(reason Reason, preferred ThreadID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stop.Load() != nil {
		return
	}
	s := &Stop{Reason: reason, Thread: preferred}
	if _, ok := d.threads.Load(preferred); !ok {
		if threads := d.Threads(); len(threads) > 0 {
			s.Thread = threads[0].ID
		}
	}
	d.begin(s)
}

// Stopped returns the present stop, or nil.
func (d *Debugger) Stopped() *Stop { return d.stop.Load() }

// Continue ends the stop, if there is one.
func (d *Debugger) Continue() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.resume()
}

// ErrRunning is the error for what can be done only during a stop.
var ErrRunning = errors.New("the program is running")

// PlanStep has a goroutine take a step once Continue has been called. The others will run meanwhile.
func (d *Debugger) PlanStep(id ThreadID, kind StepKind) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stop.Load() == nil {
		return ErrRunning
	}
	top := d.top(id)
	if top == nil {
		return fmt.Errorf("goroutine %d is not in loaded code", id)
	}
	if d.stop.Load().Reason == Panicked && d.stop.Load().Thread == id {
		kind = StepIn // Its call is over, and what comes next is a deferred one.
	}
	d.setStep(top.thread, &step{kind: kind, from: top.function(), reason: Stepped})
	return nil
}

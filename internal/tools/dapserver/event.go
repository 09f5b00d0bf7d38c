package dapserver

import (
	"github.com/google/go-dap"

	"github.com/graftgo/graft/internal/process/goabi/hidden"
	"github.com/graftgo/graft/internal/tools/debugger"
)

// events is the debugger's client.
type events struct{ *Session }

var stopReasons = [...]string{
	debugger.AtBreakpoint: "breakpoint",
	debugger.Stepped:      "step",
	debugger.Entry:        "entry",
	debugger.Paused:       "pause",
	debugger.Panicked:     "exception",
	debugger.Deadlocked:   "exception",
}

func (e events) Stopped(stop debugger.Stop) {
	body := dap.StoppedEventBody{
		Reason:            stopReasons[stop.Reason],
		ThreadId:          max(int(stop.Thread), placeholderThread),
		AllThreadsStopped: true,
	}
	body.Description, body.Text = describeException(&stop)
	if stop.Reason == debugger.AtBreakpoint {
		body.HitBreakpointIds = []int{int(stop.Breakpoint)}
	}
	if stop.Err != nil {
		e.Log(stop.Err.Error())
	}
	e.conn.send(&dap.StoppedEvent{Event: event("stopped"), Body: body})
}

// describeException returns what has gone wrong in the program. Both are empty for a stop that the user has asked for.
func describeException(stop *debugger.Stop) (kind, text string) {
	switch stop.Reason {
	case debugger.Panicked:
		return "panic", debugger.DescribePanic(stop.Panic)
	case debugger.Deadlocked:
		return "fatal error", hidden.DeadlockText
	}
	return "", ""
}

func (e events) Continued(thread debugger.ThreadID) {
	body := dap.ContinuedEventBody{ThreadId: int(thread), AllThreadsContinued: true}
	e.conn.send(&dap.ContinuedEvent{Event: event("continued"), Body: body})
}

func (e events) Log(text string) { e.conn.output("console", text+"\n") }

func (e events) Changed(p debugger.Placement) {
	body := dap.BreakpointEventBody{Reason: "changed", Breakpoint: e.describePlacement(p)}
	e.conn.send(&dap.BreakpointEvent{Event: event("breakpoint"), Body: body})
}

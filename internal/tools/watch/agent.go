package watch

import (
	"fmt"
	"io"
	"os"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/process/goabi/hidden"
)

// pipesVariable is in the environment of a child. It has the numbers of the pipes that it reads and writes.
const pipesVariable = "GRAFT_WATCH_PIPES"

// An Agent is the part of the command that stays in the program's process, and applies the patches.
type Agent struct{ requests, replies *os.File }

// FindAgent returns nil unless a supervisor has started this process. It keeps the
// pipes from any process that the program may start.
func FindAgent() *Agent {
	var requests, replies uintptr
	if _, err := fmt.Sscan(os.Getenv(pipesVariable), &requests, &replies); err != nil {
		return nil
	}
	os.Unsetenv(pipesVariable)
	return &Agent{requests: openInherited(requests), replies: openInherited(replies)}
}

// Receive returns the program to run.
func (a *Agent) Receive() (*Program, error) { return receive(a.requests, transferProgram) }

// Start has the agent work beside the program, unseen by it.
func (a *Agent) Start(program engine.Patchable) {
	hidden.Go(func() { a.serve(program) })
	hidden.Go(func() {
		hidden.AwaitDeadlock()
		hidden.DieOfDeadlock()
	})
}

// serve answers the supervisor for as long as that lives, and then ends the process.
func (a *Agent) serve(program engine.Patchable) {
	for {
		r, err := receive(a.requests, transferRequest)
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			os.Exit(1) // Nobody is left to stop the program.
		}
		if err != nil {
			return // The program has closed the pipe, and runs on until it is restarted.
		}
		var answer reply
		if r.flat == nil {
			answer.Inspection = program.Inspect(r.funcs, r.words)
		} else if err := program.Patch(r.flat, r.redirects, r.moves); err != nil {
			answer.failure = err.Error()
		}
		_ = send(a.replies, &answer, transferReply) // The next read will show what is wrong.
	}
}

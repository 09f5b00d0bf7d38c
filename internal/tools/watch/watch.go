// Package watch is "graft run -watch": it runs a program, and makes it follow its source.
//
//	supervisor                                     child
//	files -> load.Live.Revise -> compile  -pipe->  agent: link, and redirect the stubs
//	      -> or else build anew, and restart       the program
//
// The supervisor keeps the compiler's state, so none of that is in the program's heap, and it
// outlives a program that crashes. The child is the command again, which has the process as
// under a plain "graft run". docs/watch.md says which edits are patched.
//
// The old program is never stopped before the new one has compiled.
package watch

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// A Config connects the supervisor to the command.
type Config struct {
	// Build loads and compiles the program as its files are now. It returns what it has read even if it fails.
	Build  func() (*Build, srcfs.Inputs, error)
	Stderr io.Writer
}

// A Build is a program that is ready to start.
type Build struct {
	Program
	Patcher *engine.Patcher
	// Command starts a process that calls [FindAgent]. Its Env must be set.
	Command *exec.Cmd
}

const (
	// A patch is tried as soon as the files have been quiet for this long.
	patchDelay = 2 * time.Millisecond
	// An error or a restart waits for longer, as it may be due to a file that is half written.
	settleDelay = 100 * time.Millisecond
	maxAttempts = 10
)

// A supervisor is the state of Run.
type supervisor struct {
	Config
	files  *Files
	warden *warden

	// These are of the program that was started last, if any.
	child   *child
	patcher *engine.Patcher
	inputs  srcfs.Inputs
	// outdated, if not nil, is why the program cannot take any more patches.
	outdated error

	pending   map[string]bool // the files that may differ from what the program has
	failing   bool            // the source did not compile when it was last looked at
	lastError string          // the one that has been shown since the last save
}

// Run runs the program and follows its files. It ends the process when a signal ends the
// program, and returns only if it cannot go on.
func Run(cfg Config) error {
	files, err := NewFiles()
	if err != nil {
		return err
	}
	s := &supervisor{Config: cfg, files: files, pending: make(map[string]bool)}
	s.warden = newWarden(s.say)
	err = s.restart("")
	for err == nil {
		collectEarly()
		<-files.Changed()
		err = s.update()
	}
	if s.child != nil {
		s.child.stop()
	}
	return err
}

// collectEarly starts a collection that would otherwise be likely to fall into the next patch.
func collectEarly() {
	const largePatch = 64 << 20 // what it may allocate
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/goal:bytes"}}
	metrics.Read(heap)
	if heap[0].Value.Uint64()+largePatch > heap[1].Value.Uint64() {
		go runtime.GC()
	}
}

func (s *supervisor) say(format string, args ...any) {
	fmt.Fprintf(s.Stderr, "graft: "+format+"\n", args...)
}

// update brings the program up to date with the files that have changed.
func (s *supervisor) update() error {
	start := time.Now()
	var refusal error
	names := s.files.Take(patchDelay)
	for attempt := 1; names != nil; attempt++ {
		for _, name := range names {
			s.pending[name] = true
			if load.IsSourceName(name, false) {
				s.lastError = "" // Each save gets an answer.
			}
		}
		refusal = s.patch(start)
		if refusal == nil || attempt == maxAttempts {
			break
		}
		names = s.files.Take(settleDelay)
	}

	restart, needsRestart := errors.AsType[*load.RestartError](refusal)
	switch {
	case refusal == nil:
		clear(s.pending)
	case needsRestart:
		return s.restart(restart.Reason)
	default:
		s.report(refusal)
	}
	return nil
}

// changedInput returns a file that has changed and is not one of the program's Go files, or "".
func (s *supervisor) changedInput() string {
	for _, name := range slices.Sorted(maps.Keys(s.pending)) {
		isSource := load.IsSourceName(name, false) || s.patcher.Source.HasFile(name)
		// Sums say only whether a module may be used, and a load may add to them itself.
		isSums := strings.HasSuffix(name, "go.sum") || strings.HasSuffix(name, "go.work.sum")
		if !isSource && !isSums && s.inputs.Differs(name) {
			return filepath.Base(name)
		}
	}
	return ""
}

// restart builds the program and, if that succeeds, starts it in place of the old one. The reason is empty at first.
func (s *supervisor) restart(reason string) error {
	build, inputs, err := s.Build()
	if err != nil {
		if inputs.Names() == nil {
			return err // There is nothing to wait for.
		}
		s.report(err)
		if s.outdated != nil { // The reason may be this very mistake, which the next edit is to mend.
			s.outdated = restartf("an earlier edit could not be patched")
		}
		return s.files.Follow(s.inputs, inputs)
	}
	if err := s.files.Follow(inputs); err != nil {
		return err
	}
	if reason != "" {
		s.say("restarting: %s", reason)
	}
	s.child, err = s.warden.replace(func() (*child, error) { return startChild(build.Command) })
	if err != nil {
		return err
	}
	_ = send(s.child.requests, &build.Program, transferProgram) // If the child has died, the warden says so.

	s.patcher = build.Patcher
	s.inputs = inputs
	s.outdated = nil
	s.failing = false
	clear(s.pending)
	s.patcher.Source.Warm()
	return nil
}

// report shows why the source does not compile, unless that has just been shown.
func (s *supervisor) report(err error) {
	if s.failing && err.Error() == s.lastError {
		return
	}
	s.failing = true
	s.lastError = err.Error()
	if _, isMistake := errors.AsType[load.ErrorList](err); isMistake {
		fmt.Fprintln(s.Stderr, err)
	} else {
		s.say("%v", err)
	}
	if s.child.isRunning() {
		s.say("the old code runs on")
	} else {
		s.say("waiting for an edit")
	}
}

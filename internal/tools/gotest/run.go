package gotest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/graftgo/graft/internal/engine/cache"
	"github.com/graftgo/graft/internal/engine/slot"
	"github.com/graftgo/graft/internal/tools/gotest/cover"
)

const (
	// A binary ends itself at its timeout. One that is too far gone for that
	// is killed this much later.
	killDelay = time.Minute

	// outputDelay is how long to wait for output from processes that a test
	// has left running.
	outputDelay = 5 * time.Second
)

// run runs a test binary in its package's directory, and reports the outcome.
func (s *session) run(ctx context.Context, r *report, bin *binary) {
	if s.timeout > 0 && s.bench == "" { // the timeout does not cover benchmarks
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.timeout+killDelay)
		defer cancel()
	}
	out := &transcript{to: r}
	if !s.showPass() {
		out.to = &out.held
	}
	args := s.args
	if bin.Run != nil {
		args = append([]string{"-test.testlogfile=" + bin.name + logSuffix}, args...)
	}
	var env []string
	if bin.Cover != nil {
		counts := bin.name + countsSuffix
		os.Mkdir(counts, 0o777) // If this fails, the binary says so.
		args = append([]string{"-test.coverprofile=" + bin.name + profileSuffix, "-test.gocoverdir=" + counts}, args...)
		env = []string{cover.DirVariable + "=" + counts}
	}
	if bin.Run != nil || bin.Cover != nil {
		out.to = io.MultiWriter(out.to, &out.whole)
	}
	cmd := exec.CommandContext(ctx, bin.name, args...)
	cmd.Dir = bin.dir
	cmd.Env = append(cmd.Environ(), env...)
	cmd.Stdout = out
	cmd.Stderr = out
	cmd.WaitDelay = outputDelay
	start := time.Now()
	endProgress := s.showCompiling(r.pkg, bin)
	err := cmd.Run()
	endProgress()
	elapsed := time.Since(start).Seconds()

	// A binary that got as far as writing output did compile. The errors are
	// then those of a copy of it that a test started.
	if text, readErr := os.ReadFile(bin.name + errorsSuffix); readErr == nil && out.tail == nil {
		r.notBuilt("build", string(text))
		return
	}
	if out.tail != nil && !bytes.HasSuffix(out.tail, []byte("\n")) {
		fmt.Fprintln(out)
	}
	// Tests that fail have a profile too.
	profile, _ := os.ReadFile(bin.name + profileSuffix)
	_, r.profile, _ = strings.Cut(string(profile), "\n")
	if err == nil && bin.untested != nil {
		r.profile = string(bin.untested.Lines)
		r.summarize("pass", "\t%s\t\t%s", r.pkg, bin.untested.Summary(""))
		return
	}
	if err == nil && bin.CheckOnly {
		r.summarize("skip", "?   \t%s\t[no test files]", r.pkg)
		return
	}
	if err == nil {
		note := ""
		if bin.Cover != nil && !s.streams() {
			note = coverageNote(out.whole.Bytes())
		}
		if out.noTests && !s.streams() {
			note += " [no tests to run]"
		}
		took := "(cached)"
		if !exists(bin.name + cachedSuffix) {
			took = fmt.Sprintf("%.3fs", elapsed)
			bin.keepResult(start, result{out.whole.String(), string(profile)})
		}
		r.summarize("pass", "ok  \t%s\t%s%s", r.pkg, took, note)
		return
	}

	// The package has failed, so its output is shown after all.
	r.Write(out.held.Bytes())
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		fmt.Fprintf(r, "*** Test killed: ran too long (%v).\n", s.timeout+killDelay)
	case errors.Is(err, exec.ErrWaitDelay):
		fmt.Fprintf(r, "*** Test I/O incomplete %v after exiting.\n", outputDelay)
	case s.streams() || out.tail == nil:
		fmt.Fprintln(r, err)
	}
	r.summarize("fail", "FAIL\t%s\t%.3fs", r.pkg, elapsed)
}

// keepResult puts the result of a run that has passed into the cache, if it may go there.
func (bin *binary) keepResult(start time.Time, r result) {
	c, ok := cache.Open(bin.Cache)
	code, _ := os.ReadFile(bin.name + codeSuffix)
	if ok && bin.Run != nil && len(code) == len(slot.CodeID{}) && slot.CodeID(code) != (slot.CodeID{}) {
		bin.Run.store(c, slot.CodeID(code), bin.name+logSuffix, start, r)
	}
}

// showCompiling shows progress until a binary that is about to start has compiled its tests.
func (s *session) showCompiling(pkg string, bin *binary) (end func()) {
	if s.cfg.Progress == nil {
		return func() {}
	}
	endWait := s.cfg.Progress.Begin(pkg)
	var ended atomic.Bool
	go func() {
		for !ended.Load() && !exists(bin.name+codeSuffix) {
			time.Sleep(50 * time.Millisecond)
		}
		endWait()
	}()
	return func() {
		ended.Store(true)
		endWait()
	}
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// A transcript passes a binary's output on, or holds it, and notes what the
// summary line depends on.
type transcript struct {
	to      io.Writer
	held    bytes.Buffer
	whole   bytes.Buffer // for the cache, and to find the coverage in
	tail    []byte       // the last few bytes; nil if there was no output
	noTests bool         // the binary has warned that no test matches
}

func (t *transcript) Write(p []byte) (int, error) {
	const warning = "testing: warning: no tests to run\n"
	t.tail = append(t.tail, p...)
	t.noTests = t.noTests || bytes.Contains(t.tail, []byte(warning))
	// Keep enough to find a warning that comes in two writes.
	excess := max(len(t.tail)-len(warning), 0)
	t.tail = append(t.tail[:0], t.tail[excess:]...)
	return t.to.Write(p)
}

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
	if bin.Run != nil || bin.Cover != nil {
		out.to = io.MultiWriter(out.to, &out.whole)
	}
	cmd := bin.command(ctx, s.args, out)
	start := time.Now()
	endProgress := s.showCompiling(r.pkg, bin)
	err := cmd.Run()
	endProgress()
	elapsed := fmt.Sprintf("%.3fs", time.Since(start).Seconds())

	if err != nil && context.Cause(ctx) == errEdited {
		r.summarize("skip", "?   \t%s\t[interrupted]", r.pkg)
		return
	}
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

	switch {
	case err != nil:
		s.explainFailure(ctx, r, out, err)
		r.summarize("fail", "FAIL\t%s\t%s", r.pkg, elapsed)
	case bin.untested != nil:
		r.profile = string(bin.untested.Lines)
		r.summarize("pass", "\t%s\t\t%s", r.pkg, bin.untested.Summary(""))
	case bin.CheckOnly:
		r.summarize("skip", "?   \t%s\t[no test files]", r.pkg)
	case exists(bin.name + cachedSuffix):
		r.summarize("pass", "ok  \t%s\t(cached)%s", r.pkg, s.passNote(bin, out))
	default:
		bin.keepResult(start, result{out.whole.String(), string(profile)})
		r.summarize("pass", "ok  \t%s\t%s%s", r.pkg, elapsed, s.passNote(bin, out))
	}
}

// command returns the command that runs bin with the user's arguments, and with those for its log and its coverage.
func (bin *binary) command(ctx context.Context, args []string, out io.Writer) *exec.Cmd {
	cmd := exec.CommandContext(ctx, bin.name)
	cmd.Dir = bin.dir
	cmd.Stdout = out
	cmd.Stderr = out
	cmd.WaitDelay = outputDelay
	if bin.Cover != nil {
		counts := bin.name + countsSuffix
		os.Mkdir(counts, 0o777) // If this fails, the binary says so.
		cmd.Args = append(cmd.Args, "-test.coverprofile="+bin.name+profileSuffix, "-test.gocoverdir="+counts)
		cmd.Env = append(cmd.Environ(), cover.DirVariable+"="+counts)
	}
	if bin.Run != nil {
		cmd.Args = append(cmd.Args, "-test.testlogfile="+bin.name+logSuffix)
	}
	cmd.Args = append(cmd.Args, args...)
	return cmd
}

// passNote returns what the last line of a package that has passed repeats from output that is not shown.
func (s *session) passNote(bin *binary, out *transcript) (note string) {
	if s.streams() {
		return ""
	}
	if bin.Cover != nil {
		note = coverageNote(out.whole.Bytes())
	}
	if out.noTests {
		note += " [no tests to run]"
	}
	return note
}

// explainFailure shows the output that was held back, and why the binary has ended if that does not say.
func (s *session) explainFailure(ctx context.Context, r *report, out *transcript, err error) {
	r.Write(out.held.Bytes())
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		fmt.Fprintf(r, "*** Test killed: ran too long (%v).\n", s.timeout+killDelay)
	case errors.Is(err, exec.ErrWaitDelay):
		fmt.Fprintf(r, "*** Test I/O incomplete %v after exiting.\n", outputDelay)
	case s.streams() || out.tail == nil:
		fmt.Fprintln(r, err)
	}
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

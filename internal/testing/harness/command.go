// Package harness runs a Go program both ways, under the graft command and as gc builds it. The behaviour
// tests, the random-program comparison and the benchmarks share it.
//
// It treats graft as a black box, so the command may as well be an emulator followed by a foreign binary.
package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// CommandVariable names the environment variable that replaces the graft command built from this module.
const CommandVariable = "GRAFT_COMMAND"

// A Command is a program and its leading arguments.
type Command []string

// ParseCommand splits line at spaces outside single or double quotes. A word that is a relative path to a
// file is made absolute, because programs run in their own directories.
func ParseCommand(line string) (Command, error) {
	var c Command
	for rest := strings.TrimSpace(line); rest != ""; rest = strings.TrimSpace(rest) {
		var word string
		if quote := rest[:1]; quote == `"` || quote == "'" {
			var closed bool
			word, rest, closed = strings.Cut(rest[1:], quote)
			if !closed {
				return nil, fmt.Errorf("unclosed quote in command %q", line)
			}
		} else {
			word, rest, _ = strings.Cut(rest, " ")
		}
		c = append(c, absIfPath(word))
	}
	if len(c) == 0 {
		return nil, errors.New("empty command")
	}
	return c, nil
}

// absIfPath makes word absolute if it is the path of a file. It leaves a bare name alone, so that it is
// still looked up in PATH.
func absIfPath(word string) string {
	if _, err := os.Stat(word); err != nil || filepath.Base(word) == word {
		return word
	}
	if abs, err := filepath.Abs(word); err == nil {
		return abs
	}
	return word
}

// Graft returns the command under test: line if it is not empty, else the value of GRAFT_COMMAND, else
// cmd/graft of the enclosing module, built into the directory scratch.
func Graft(line, scratch string) (Command, error) {
	if line == "" {
		line = os.Getenv(CommandVariable)
	}
	if line != "" {
		return ParseCommand(line)
	}
	root, err := ModuleRoot()
	if err != nil {
		return nil, err
	}
	if err := dependOnSources(root); err != nil {
		return nil, err
	}
	return build(root, "./cmd/graft", filepath.Join(scratch, "graft"))
}

// ModuleRoot returns the nearest directory, from the current one upwards, that holds a go.mod file.
func ModuleRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("not inside the Graft module")
		}
		dir = parent
	}
}

// dependOnSources opens every source directory. The go command reuses a test's result until something that the
// test process itself opened has changed, and would otherwise report an old pass for an edited compiler.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != root && (d.Name() == "testdata" || d.Name()[0] == '.') {
			return filepath.SkipDir
		}
		return err
	})
}

// Native builds the one-file program with gc, into the directory scratch. The flags are for go build.
func Native(file, scratch string, flags ...string) (Command, error) {
	dir, name := filepath.Split(file)
	return build(dir, name, filepath.Join(scratch, strings.TrimSuffix(name, ".go")), flags...)
}

// A BuildError holds what the go command said when it refused a program.
type BuildError struct {
	Target string
	Output string
}

func (e *BuildError) Error() string {
	return fmt.Sprintf("go build %s:\n%s", e.Target, e.Output)
}

func build(dir, target, binary string, flags ...string) (Command, error) {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return nil, err
	}
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	r, err := Command{"go"}.Run(Job{
		// Nothing reads the debug information, and writing it is much of the linker's time.
		Args: slices.Concat([]string{"build", "-ldflags=-w", "-o", binary}, flags, []string{target}),
		// What gc links with cgo does not report deadlock, and releases have none.
		Env:   []string{"CGO_ENABLED=0"},
		Dir:   dir,
		Merge: true,
	})
	if err != nil {
		return nil, err
	}
	if r.Status != 0 {
		return nil, &BuildError{target, r.Stdout}
	}
	return Command{binary}, nil
}

// A Job describes one run of a command.
type Job struct {
	Args  []string
	Dir   string
	Env   []string      // added to the environment of this process
	Limit time.Duration // zero means none
	Merge bool          // interleave standard error with standard output
}

// Run runs the job to its end. It fails only if the process could not be started; how the process fared is
// in the result.
func (c Command) Run(job Job) (Result, error) {
	ctx := context.Background()
	if job.Limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, job.Limit)
		defer cancel()
	}
	var stdout, stderr limitedBuffer
	cmd := exec.CommandContext(ctx, c[0], slices.Concat(c[1:], job.Args)...)
	cmd.Dir = job.Dir
	// What is tested or timed includes the compiler, so the cache is off unless the job turns it on.
	cmd.Env = slices.Concat(cmd.Environ(), []string{"GRAFTCACHE=off"}, job.Env)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if job.Merge {
		cmd.Stderr = &stdout
	}
	cmd.WaitDelay = 5 * time.Second // Wine's server inherits the pipes and outlives the program
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return Result{}, err
	}
	state := cmd.ProcessState
	return Result{
		Stdout:   stdout.text.String(),
		Stderr:   stderr.text.String(),
		Status:   state.ExitCode(),
		TimedOut: ctx.Err() != nil && !state.Success(),
		CPU:      state.UserTime() + state.SystemTime(),
	}, nil
}

// A limitedBuffer keeps the start of a stream, so that a miscompiled loop that prints cannot exhaust memory.
type limitedBuffer struct{ text strings.Builder }

const bufferLimit = 16 << 20

func (b *limitedBuffer) Write(p []byte) (int, error) {
	room := bufferLimit - b.text.Len()
	b.text.Write(p[:min(len(p), room)])
	return len(p), nil
}

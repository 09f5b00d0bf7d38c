// Package system has the stand-ins for the packages that std/system grants.
package system

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

// A child process gets the instance's environment, and is looked for in the instance's PATH.

func init() { standin.OnLoad(registerExec) }

func registerExec() {
	standin.Register(guard.Funcs{
		"os/exec.LookPath":       commands.Bind(func(c *commander) any { return c.lookPath }),
		"os/exec.Command":        commands.Bind(func(c *commander) any { return c.command }),
		"os/exec.CommandContext": commands.Bind(func(c *commander) any { return c.commandContext }),

		"(*os/exec.Cmd).Environ": commands.Bind(func(c *commander) any { return c.environ }),
		"(*os/exec.Cmd).Start": commands.Bind(func(c *commander) any { return c.start }).
			Diverted(func(cmd *exec.Cmd) error { return caller().start(cmd) }),
		"(*os/exec.Cmd).Run": commands.Bind(func(c *commander) any { return c.run }).
			Diverted(func(cmd *exec.Cmd) error { return caller().run(cmd) }),
		"(*os/exec.Cmd).Output": commands.Bind(func(c *commander) any { return c.output }).
			Diverted(func(cmd *exec.Cmd) ([]byte, error) { return caller().output(cmd) }),
		"(*os/exec.Cmd).CombinedOutput": commands.Bind(func(c *commander) any { return c.combinedOutput }).
			Diverted(func(cmd *exec.Cmd) ([]byte, error) { return caller().combinedOutput(cmd) }),

		"(*os/exec.Cmd).StdinPipe":  standin.Opener(standin.Files, (*exec.Cmd).StdinPipe),
		"(*os/exec.Cmd).StdoutPipe": standin.Opener(standin.Files, (*exec.Cmd).StdoutPipe),
		"(*os/exec.Cmd).StderrPipe": standin.Opener(standin.Files, (*exec.Cmd).StderrPipe),
	})
}

// A commander runs the commands of one instance.
type commander struct {
	list   func() []string     // os.Environ, as the instance has it
	getenv func(string) string // and os.Getenv
}

var commands = guard.NewLocal(func(in *guard.Instance) *commander {
	if in == guard.Shared {
		return &commander{os.Environ, os.Getenv}
	}
	env := standin.Environs.Of(in)
	c := &commander{env.List, env.Get}
	if given, ok := guard.Given[func() []string](in, "os.Environ"); ok {
		c.list = given
	}
	if given, ok := guard.Given[func(string) string](in, "os.Getenv"); ok {
		c.getenv = given
	}
	return c
})

func caller() *commander { return commands.Of(guard.Caller()) }

// searchesOwnPath reports whether the search for a program differs from the one that package exec makes.
func (c *commander) searchesOwnPath(name string) bool {
	return filepath.Base(name) == name && c.getenv("PATH") != os.Getenv("PATH")
}

func (c *commander) lookPath(name string) (string, error) {
	if !c.searchesOwnPath(name) {
		return exec.LookPath(name)
	}
	for _, dir := range filepath.SplitList(c.getenv("PATH")) {
		// A name with a separator is only checked, and not searched for.
		path, err := exec.LookPath(filepath.Clean(dir) + string(filepath.Separator) + name)
		switch {
		case err != nil:
			continue
		case !filepath.IsAbs(path):
			return filepath.Clean(path), &exec.Error{Name: name, Err: exec.ErrDot}
		}
		return filepath.Clean(path), nil
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// resolve corrects the result of the search that exec.Command has made.
func (c *commander) resolve(cmd *exec.Cmd) *exec.Cmd {
	if name := cmd.Args[0]; c.searchesOwnPath(name) {
		path, err := c.lookPath(name)
		cmd.Path = cmp.Or(path, name)
		cmd.Err = err
	}
	return cmd
}

func (c *commander) command(name string, args ...string) *exec.Cmd {
	return c.resolve(exec.Command(name, args...))
}

func (c *commander) commandContext(ctx context.Context, name string, args ...string) *exec.Cmd {
	return c.resolve(exec.CommandContext(ctx, name, args...))
}

// lendEnv gives cmd the instance's environment if it has none, and returns the function that takes it back.
func (c *commander) lendEnv(cmd *exec.Cmd) (restore func()) {
	if cmd.Env != nil {
		return func() {}
	}
	cmd.Env = append([]string{}, c.list()...)
	if cmd.Dir != "" && runtime.GOOS != "windows" {
		// Package exec does this only for the process's environment.
		if dir, err := filepath.Abs(cmd.Dir); err == nil {
			cmd.Env = append(cmd.Env, "PWD="+dir)
		}
	}
	return func() { cmd.Env = nil }
}

func (c *commander) environ(cmd *exec.Cmd) []string {
	defer c.lendEnv(cmd)()
	return cmd.Environ()
}

func (c *commander) start(cmd *exec.Cmd) error {
	_, err := c.launch(cmd)
	return err
}

// launch starts cmd, and returns what watches the buffers that it writes to.
func (c *commander) launch(cmd *exec.Cmd) (*capture, error) {
	defer c.lendEnv(cmd)()
	stdout, stderr := cmd.Stdout, cmd.Stderr
	defer func() { cmd.Stdout, cmd.Stderr = stdout, stderr }()

	output := new(capture)
	cmd.Stdout = output.bound(stdout)
	cmd.Stderr = output.bound(stderr)
	return output, cmd.Start()
}

func (c *commander) run(cmd *exec.Cmd) error {
	output, err := c.launch(cmd)
	if err != nil {
		return err
	}
	err = cmd.Wait()
	// A child whose output is refused dies of a broken pipe, which would hide the cause.
	if refusal := output.refusal.Load(); refusal != nil {
		return *refusal
	}
	return err
}

func (c *commander) output(cmd *exec.Cmd) ([]byte, error) {
	if cmd.Stdout != nil {
		return cmd.Output() // It says what is wrong.
	}
	var stdout bytes.Buffer
	var stderr excerpt
	cmd.Stdout = &stdout
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	err := c.run(cmd)
	if exit, ok := err.(*exec.ExitError); ok {
		exit.Stderr = stderr.bytes()
	}
	return stdout.Bytes(), err
}

func (c *commander) combinedOutput(cmd *exec.Cmd) ([]byte, error) {
	if cmd.Stdout != nil || cmd.Stderr != nil {
		return cmd.CombinedOutput() // It says what is wrong.
	}
	var both bytes.Buffer
	cmd.Stdout, cmd.Stderr = &both, &both
	err := c.run(cmd)
	return both.Bytes(), err
}

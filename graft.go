package graft

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/tools/repl"
)

// A Config says what loaded code may use. The zero Config grants no imports.
type Config struct {
	// Imports are the host's packages that loaded code may import. They come
	// from package std, from [Export] and from "graft bind".
	Imports []*host.Package

	// Stdin, Stdout and Stderr stand in for the process's streams: in the
	// variables of package os, in fmt, log and flag, and in print and println.
	// Nil means the process's own. The engine makes one call of a writer at a
	// time, and the writer must not call the engine.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Args, which starts with a program name, is the os.Args of each loaded package.
	// Nil means a copy of the process's, with which it also sees the host's flags.
	Args []string

	// Env is the environment that each loaded package starts with, as "KEY=value".
	// Nil means a copy of the process's.
	Env []string

	// Limits bound each package, and each call under [Engine.Do].
	Limits Limits

	// Name is that of each package whose [Options] give it none.
	Name string

	// OnError is called when a goroutine that loaded code started has panicked
	// or exited, with a [*PanicError] or an [*ExitError]. Calls may be
	// concurrent. If it is nil, the error is written to standard error.
	OnError func(error)

	// Cache names a directory in which compiled packages are kept, for this and later
	// processes. A package is then compiled again only if it, or something that it uses,
	// has changed. The directory is made if need be, and is not used if other users can
	// write to it. Any trouble with it costs only time. If it is empty, nothing is
	// written to disk.
	Cache string

	// Unsafe lets loaded code use unsafe, syscall and go:linkname, and assembly
	// too if the host imports package [github.com/graftgo/graft/asm].
	Unsafe bool

	// Process gives loaded code the process, as a built program has it. There are
	// no guards: nothing can be stopped, the stack has Go's own limit, os.Exit
	// exits, and so does a panic in an initialiser or a goroutine. Closing a
	// package frees nothing. The streams, Args, Env and Limits must be unset.
	Process bool
}

// Export describes a package of the host for [Config.Imports]. Each value is a
// function, a pointer to a variable, a [reflect.Type], or a boolean, number or
// string, which becomes a constant. [New] reports any mistake.
//
// A type that loaded code only reaches through these need not be listed.
func Export(importPath string, symbols map[string]any) *host.Package {
	return host.New(importPath, symbols)
}

// An Engine loads packages and guards calls into them. It is safe for concurrent
// use, and shares no loaded state with any other.
type Engine struct {
	engine  *engine.Engine
	session func() (*repl.Session, error) // of Eval, made on first use
}

// New returns an engine. On a platform or a Go release that Graft does not
// support, it returns an error that says so.
func New(cfg Config) (*Engine, error) {
	e, err := engine.New(engine.Config{
		Imports:  cfg.Imports,
		Cache:    cfg.Cache,
		Unsafe:   cfg.Unsafe,
		Process:  cfg.Process,
		ListUses: true,
		Runtime: guard.Config{
			Name:    cfg.Name,
			Stdin:   cfg.Stdin,
			Stdout:  cfg.Stdout,
			Stderr:  cfg.Stderr,
			Args:    cfg.Args,
			Env:     cfg.Env,
			Limits:  guard.Limits(cfg.Limits),
			OnError: cfg.OnError,
		},
	})
	if err != nil {
		return nil, fmt.Errorf("graft: %w", err)
	}
	session := sync.OnceValues(func() (*repl.Session, error) { return repl.New(e, repl.Config{}) })
	return &Engine{e, session}, nil
}

// Load is [Engine.Compile] and then [Program.Start], with the engine's settings. Each
// call makes a fresh instance with variables of its own. If it fails, the engine
// is as it was.
func (e *Engine) Load(ctx context.Context, fsys fs.FS, dir string) (*Package, error) {
	prog, err := e.Compile(ctx, fsys, dir)
	if err != nil {
		return nil, err
	}
	return prog.Start(ctx, Options{})
}

// Do calls fn on the calling goroutine, guarding the loaded code that it runs.
// If fn does not finish, or ctx ends before it does, the error is
//
//   - a [*PanicError] for a panic or a runaway recursion;
//   - an [*ExitError] for os.Exit or log.Fatal;
//   - one that [errors.Is] matches with the context's error; or
//   - one that it matches with [ErrClosed].
//
// Once ctx has ended, the call has the Grace of its [Limits] to return by itself. Then it is
// stopped in any loop, channel operation, select, sleep or wait of package sync. A call
// that is blocked in another host function, such as a read, stops after that has returned.
//
// A stop unwinds the stack like a panic, but recovering only puts it off until
// the next such place. Deferred functions run, and have 100 ms between them. Then the
// locks that the call still holds are released. Other calls are not disturbed.
//
// The goroutines that the call has started stop with it, or when loaded code panics in it.
// Those that were started in an initialiser, a sync.Once or under a lock belong to
// the package, and run on.
//
// The Close of any package waits for the call. [Package.Do] holds up only its own.
func (e *Engine) Do(ctx context.Context, fn func()) error {
	return e.engine.Do(ctx, fn)
}

// Close stops the calls under [Engine.Do] and closes every package. It gives
// what it has stopped at most 200 ms to unwind. Later uses of the engine fail
// with [ErrClosed]; closing it again does nothing.
func (e *Engine) Close() error {
	e.engine.Close()
	return nil
}

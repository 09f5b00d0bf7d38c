package graft

import (
	"io"
	"time"

	"github.com/graftgo/graft/internal/process/guard"
)

// Options say what one instance has in place of the engine's settings. A field
// that is unset takes the value of the same name in [Config], and so does each
// field of Limits.
type Options struct {
	// Name tells the instance from others, in errors and in profiles.
	Name string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Args           []string
	Env            []string
	Limits         Limits
	OnError        func(error)
}

// Limits bound what loaded code may use. Past Goroutines or Alloc, a call is stopped
// with an error that matches [ErrLimit]. For those two, zero is no limit.
type Limits struct {
	// Goroutines bounds those of one package that are alive at once.
	Goroutines int

	// Alloc bounds the bytes that loaded code allocates in one call, with the
	// goroutines that the call starts.
	Alloc int64

	// Grace is how long a call has to return by itself once its context has ended.
	// Only then is it stopped. Zero means 100 ms, and a negative one means none.
	Grace time.Duration
}

// runtime returns the options as the guards take them.
func (o Options) runtime() guard.Config {
	return guard.Config{
		Name:    o.Name,
		Stdin:   o.Stdin,
		Stdout:  o.Stdout,
		Stderr:  o.Stderr,
		Args:    o.Args,
		Env:     o.Env,
		Limits:  guard.Limits(o.Limits),
		OnError: o.OnError,
	}
}

package system

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

// To ask for a signal such as SIGTERM is to take away its effect, and the host would no longer
// end. So an instance gets only the signals that a Go program otherwise disregards, such as
// SIGUSR1. Asking for the others succeeds, but they never come.

func init() { standin.OnLoad(registerSignal) }

func registerSignal() {
	standin.Register(guard.Funcs{
		"os/signal.Notify":        subscribers.Bind(func(s *subscriber) any { return s.notify }),
		"os/signal.NotifyContext": subscribers.Bind(func(s *subscriber) any { return s.notifyContext }),
		"os/signal.Stop":          subscribers.Bind(func(s *subscriber) any { return s.stop }),
		"os/signal.Reset":         subscribers.Bind(func(s *subscriber) any { return s.reset }),
		"os/signal.Ignore":        subscribers.Bind(func(s *subscriber) any { return s.reset }),
	})
}

// A subscriber has the channels for which one instance has asked for signals.
type subscriber struct {
	closed chan struct{}

	mu       sync.Mutex
	channels map[chan<- os.Signal][]os.Signal // nil once the instance is closed
}

var subscribers = guard.NewLocal(func(in *guard.Instance) *subscriber {
	s := &subscriber{closed: make(chan struct{}), channels: make(map[chan<- os.Signal][]os.Signal)}
	subscriptions.Own(in, s)
	return s
})

var subscriptions = &guard.Resource[*subscriber]{Close: (*subscriber).close}

// harmless returns those of the signals that an instance may have. None means all, as in package signal.
func harmless(signals []os.Signal) []os.Signal {
	return slices.DeleteFunc(slices.Clone(disregarded), func(sig os.Signal) bool {
		// A signal that the host ignores would stay caught after Stop, also in its children.
		return len(signals) > 0 && !slices.Contains(signals, sig) || signal.Ignored(sig)
	})
}

func (s *subscriber) notify(c chan<- os.Signal, signals ...os.Signal) {
	if c == nil {
		panic("os/signal: Notify using nil channel")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sig := range harmless(signals) {
		if s.channels != nil && !slices.Contains(s.channels[c], sig) {
			s.channels[c] = append(s.channels[c], sig)
			signal.Notify(c, sig)
		}
	}
}

func (s *subscriber) notifyContext(parent context.Context, signals ...os.Signal) (context.Context, context.CancelFunc) {
	ctx, cancel := guard.WithCancelCause(parent)
	c := make(chan os.Signal, 1)
	s.notify(c, signals...)
	go func() {
		select {
		case sig := <-c:
			cancel(errors.New(sig.String() + " signal received"))
		case <-ctx.Done():
		case <-s.closed:
		}
	}()
	return ctx, func() {
		cancel(nil)
		s.stop(c)
	}
}

// stop leaves alone a channel for which only the host has asked.
func (s *subscriber) stop(c chan<- os.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channels[c] != nil {
		signal.Stop(c)
		delete(s.channels, c)
	}
}

// reset takes the signals from the instance's own channels.
func (s *subscriber) reset(signals ...os.Signal) {
	dropped := func(sig os.Signal) bool { return len(signals) == 0 || slices.Contains(signals, sig) }
	s.mu.Lock()
	defer s.mu.Unlock()
	for c, wanted := range s.channels {
		signal.Stop(c)
		wanted = slices.DeleteFunc(wanted, dropped)
		if len(wanted) == 0 {
			delete(s.channels, c)
			continue
		}
		s.channels[c] = wanted
		signal.Notify(c, wanted...)
	}
}

func (s *subscriber) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.channels {
		signal.Stop(c)
	}
	s.channels = nil
	close(s.closed)
}

package guard

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/unseen"
)

// A scope is a set of tasks that stop together. The zero scope is ready for use.
//
// A task is interrupted only under the lock of a scope that holds it. So once
// it has left them all, its goroutine is safe to reuse.
type scope struct {
	mu          sync.Mutex
	first, last *member // of a doubly linked list, oldest first
	size        int
	cause       error       // why it has stopped; a task that joins later stops at once
	ended       atomic.Bool // it is a call's, and the call has returned normally
}

// A member is the place of a task in a scope.
type member struct {
	task       *task
	scope      *scope
	inherited  bool // the goroutines that the task starts join the scope too
	prev, next *member
	left       chan struct{} // closed when the task leaves; nil until someone waits for that
}

//go:norace
func (m *member) join() {
	s := m.scope
	unseen.Lock(&s.mu)
	defer unseen.Unlock(&s.mu)
	m.prev = s.last
	if m.prev != nil {
		m.prev.next = m
	} else {
		s.first = m
	}
	s.last = m
	s.size++
	if s.cause != nil {
		unseen.Reveal(&s.mu)
		m.task.stop(s.cause)
	}
}

//go:norace
func (m *member) leave() {
	s := m.scope
	unseen.Lock(&s.mu)
	defer unseen.Unlock(&s.mu)
	if m.prev != nil {
		m.prev.next = m.next
	} else {
		s.first = m.next
	}
	if m.next != nil {
		m.next.prev = m.prev
	} else {
		s.last = m.prev
	}
	s.size--
	m.prev, m.next = nil, nil
	if m.left != nil {
		unseen.Reveal(&s.mu)
		close(m.left)
	}
}

// departure returns a channel that is closed when the task leaves. The scope must be locked.
func (m *member) departure() <-chan struct{} {
	if m.left == nil {
		m.left = make(chan struct{})
	}
	return m.left
}

// stop stops the scope's tasks, present and future. Only the first cause counts.
func (s *scope) stop(cause error) { s.end(cause) }

// end settles the outcome of a scope, unless that is settled already, and
// returns it. A nil cause means that the tasks run on, whatever comes later.
//
//go:norace
func (s *scope) end(cause error) error {
	if s.ended.Load() {
		return nil
	}
	unseen.Lock(&s.mu)
	defer unseen.Unlock(&s.mu)
	if cause != nil || s.cause != nil {
		unseen.Reveal(&s.mu)
	}
	switch {
	case s.cause != nil || s.ended.Load():
		// The outcome is settled already.
	case cause == nil:
		s.ended.Store(true)
	default:
		s.cause = cause
		for m := s.first; m != nil; m = m.next {
			m.task.stop(cause)
		}
	}
	return s.cause
}

// len returns the number of tasks in the scope.
//
//go:norace
func (s *scope) len() int {
	unseen.Lock(&s.mu)
	defer unseen.Unlock(&s.mu)
	return s.size
}

// each calls f for each task, oldest first, with the scope locked.
func (s *scope) each(f func(*member)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for m := s.first; m != nil; m = m.next {
		m.task.expose()
		f(m)
	}
}

// oldest is each for the first task alone, if there is any.
func (s *scope) oldest(f func(*member)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first != nil {
		s.first.task.expose()
		f(s.first)
	}
}

// everyTask is the filter for wait that passes all.
func everyTask(*task) bool { return true }

// wait waits until those tasks now in the scope that match have left it, or ctx
// ends. Those of the calling goroutine and of coroutines may never leave, and do not count.
func (s *scope) wait(ctx context.Context, match func(*task) bool) error {
	self := goroutine.Current()
	var pending []<-chan struct{}
	s.each(func(m *member) {
		if !match(m.task) || m.task.g.Load() == self || m.task.isCoroutine.Load() {
			return
		}
		pending = append(pending, m.departure())
	})
	for _, left := range pending {
		select {
		case <-left:
		case <-ctx.Done():
			return contextError(ctx)
		}
	}
	return nil
}

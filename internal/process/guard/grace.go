package guard

import (
	"context"
	"sync"
	"time"
)

// grace returns how long a call has to return by itself once its context has ended.
func (l Limits) grace() time.Duration {
	if l.Grace == 0 {
		return Grace
	}
	return max(l.Grace, 0)
}

// graces is the range of those that an engine and its instances have had.
type graces struct {
	mu                sync.Mutex
	shortest, longest time.Duration
}

func (g *graces) add(grace time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shortest = min(g.shortest, grace)
	g.longest = max(g.longest, grace)
}

func (g *graces) bounds() (shortest, longest time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.shortest, g.longest
}

// expire stops a call whose context has ended, unless it returns within its grace.
func (e *Engine) expire(ctx context.Context, c *call) {
	ended := time.Now()
	grace := c.task.env.limits.grace()

	// The engine's Do is not told which instance it calls. If that matters, the task is asked,
	// and answers as soon as it runs loaded code. Until then it has the benefit of the doubt.
	shortest, longest := e.graces.bounds()
	mustAsk := c.instance == nil && shortest != longest
	if mustAsk {
		grace = longest
	}
	answer := make(chan *Instance, 1)

	var left <-chan struct{}
	c.scope.oldest(func(m *member) {
		if m.task != &c.task {
			return // The call has returned, and this is one of its goroutines.
		}
		left = m.departure()
		if mustAsk {
			m.task.ask(func() { answer <- Caller() })
		}
	})
	for left != nil {
		select {
		case <-left:
			return
		case in := <-answer:
			grace = c.task.env.limits.grace()
			if in.engine == e {
				grace = in.env.limits.grace()
			}
		case <-time.After(grace - time.Since(ended)):
			if c.pauses.outwait(ctx, left) {
				c.scope.stop(contextError(ctx))
			}
			return
		}
	}
}

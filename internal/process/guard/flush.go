package guard

import (
	"context"
	"time"
)

// flush passes on what has been written to any pipe of the engine. It ends each call,
// as a call may have entered any instance.
//
// A writer of the engine's own Config is waited for as long as it takes. But a writer
// that was given to one instance must not hold up the calls of the others. So another
// goroutine calls it, and the wait is over when ctx ends or the writer stalls. The text
// is not lost then: it arrives when the writer goes on.
func (s *pipeSet) flush(ctx context.Context) {
	var started []backgroundFlush
	for _, p := range s.busy() {
		switch {
		case p.out.ofEngine:
			p.flush()
		case ctx.Err() == nil && p.out.untilStalled() > 0:
			started = append(started, startFlush(p.out, p.flush))
		}
	}
	for _, f := range started {
		f.wait(ctx)
	}
}

// unlessStalled calls flush, which empties the output's pipe if it has one. If the writer is
// an instance's, it waits for that for Grace, and then only until the writer stalls.
func (o *output) unlessStalled(flush func()) {
	if o.ofEngine || o.pipe.Load() == nil {
		flush()
		return
	}
	f := startFlush(o, flush)
	select {
	case <-f.done:
	case <-time.After(Grace):
		f.wait(context.Background())
	}
}

// A backgroundFlush is the flush of one pipe, on a goroutine of its own.
type backgroundFlush struct {
	out  *output
	done chan struct{}
}

func startFlush(out *output, flush func()) backgroundFlush {
	f := backgroundFlush{out: out, done: make(chan struct{})}
	go func() {
		defer close(f.done)
		flush()
	}()
	return f
}

// wait returns when the flush is done, ctx has ended or the writer has stalled.
func (f backgroundFlush) wait(ctx context.Context) {
	for {
		left := f.out.untilStalled()
		if left <= 0 {
			return
		}
		select {
		case <-f.done:
			return
		case <-ctx.Done():
			return
		case <-time.After(left):
			// The writer may be in a later Write by now, so look again.
		}
	}
}

// epoch is what times count from where they must fit in one word.
var epoch = time.Now()

// untilStalled returns how soon the writer can count as stalled, which it does
// once it has been inside one Write for Grace.
func (o *output) untilStalled() time.Duration {
	stallsAt := time.Duration(o.stallsAt.Load())
	if stallsAt == 0 {
		return Grace
	}
	return stallsAt - time.Since(epoch)
}

// deliver calls the host's writer. The caller holds o.mu.
func (o *output) deliver(b []byte) (int, error) {
	o.stallsAt.Store(int64(time.Since(epoch) + Grace))
	defer o.stallsAt.Store(0)
	return o.w.Write(b)
}

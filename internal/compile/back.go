package compile

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/graftgo/graft/internal/emit"
	"github.com/graftgo/graft/internal/link"
	"github.com/graftgo/graft/internal/opt"
	"github.com/graftgo/graft/internal/regalloc"
)

// A backEnd turns functions into machine code on several goroutines. The code
// comes out in the order in which the functions went in.
type backEnd struct {
	isa     *emit.ISA
	runtime *emit.Runtime
	debug   Debug

	queue   chan *task
	tasks   []*task
	workers sync.WaitGroup
	spare   int // workers that may yet be started
}

type task struct {
	job  *opt.Job
	code *link.Func
	err  error
}

func newBackEnd(isa *emit.ISA, symbols *emit.Runtime, debug Debug) *backEnd {
	// The bound on the queue bounds the IR in memory.
	return &backEnd{isa: isa, runtime: symbols, debug: debug, queue: make(chan *task, 256), spare: runtime.GOMAXPROCS(0)}
}

func (b *backEnd) add(job *opt.Job) {
	const backlog = 8 // that is worth another goroutine
	t := &task{job: job}
	b.tasks = append(b.tasks, t)
	b.queue <- t
	if b.spare > 0 && len(b.queue) >= backlog {
		b.spare--
		queue := b.queue
		b.workers.Go(func() { b.work(queue) })
	}
}

// wait helps to finish, and returns the code or the first failure.
func (b *backEnd) wait() ([]*link.Func, error) {
	if queue := b.queue; queue != nil {
		b.queue = nil
		close(queue)
		b.work(queue)
		b.workers.Wait()
	}
	funcs := make([]*link.Func, len(b.tasks))
	for i, t := range b.tasks {
		if funcs[i] = t.code; t.err != nil {
			return nil, t.err
		}
	}
	return funcs, nil
}

func (b *backEnd) work(queue <-chan *task) {
	allocator := regalloc.New(&b.isa.Machine)
	for t := range queue {
		t.code, t.err = b.compile(t.job, allocator)
		t.job = nil
	}
}

// maxFrame is the size of a frame from which gc refuses a function.
const maxFrame = 1 << 30

// A frameError is a function whose frame is too large.
type frameError struct{ job *opt.Job }

func (e frameError) Error() string { return "stack frame too large (>1GB) in " + e.job.F.Sym.Name }

func (b *backEnd) compile(job *opt.Job, allocator *regalloc.Allocator) (_ *link.Func, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &InternalError{Func: job.F.Sym.Name, Pass: job.Pass, Cause: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	job.Late()
	job.Pass = "regalloc"
	code := allocator.Allocate(job.F)
	if code.Frame.Locals+code.Frame.OutArgs >= maxFrame {
		return nil, frameError{job}
	}
	b.debug.afterAllocation(code, &b.isa.Machine)
	job.Pass = "emit"
	return b.isa.Emit(code, b.runtime), nil
}

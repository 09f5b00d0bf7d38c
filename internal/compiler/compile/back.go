package compile

import (
	"errors"
	"fmt"
	"go/token"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/opt"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/process/link"
)

// A backEnd turns functions into machine code on several goroutines. The code
// comes out in the order in which the functions went in.
type backEnd struct {
	isa     *emit.ISA
	runtime *emit.Runtime
	debug   Debug
	observe func(*regalloc.Code, *link.Func)
	guards  opt.GuardChecker // under debug.Verify

	queue   chan *task
	tasks   []*task
	workers sync.WaitGroup
	spare   int // workers that may yet be started
}

type task struct {
	sym     *ir.Symbol
	pos     token.Position
	job     opt.Job
	objects []ir.Object
	code    *link.Func
	err     error
}

func (b *backEnd) start() {
	// The bound on the queue bounds the IR in memory.
	b.queue, b.spare = make(chan *task, 256), runtime.GOMAXPROCS(0)
}

// add takes over job, whose objects have been given their placements.
func (b *backEnd) add(job *opt.Job, objects []ir.Object) {
	const backlog = 3 // that is worth another goroutine
	t := &task{sym: job.F.Sym, pos: token.Position{Filename: job.F.Sites[0].File, Line: int(job.F.StartLine)}, job: *job, objects: objects}
	b.tasks = append(b.tasks, t)
	b.queue <- t
	if b.spare > 0 && len(b.queue) >= backlog {
		b.spare--
		queue := b.queue
		b.workers.Go(func() { b.work(queue) })
	}
}

// wait helps to finish what has been added.
func (b *backEnd) wait() {
	if queue := b.queue; queue != nil {
		b.queue = nil
		close(queue)
		b.work(queue)
		b.workers.Wait()
	}
}

// take returns what has been finished since it was last called.
func (b *backEnd) take() (funcs []*link.Func, failed []*task) {
	for _, t := range b.tasks {
		if t.err != nil {
			failed = append(failed, t)
		} else {
			funcs = append(funcs, t.code)
		}
	}
	b.tasks = nil
	return funcs, failed
}

var allocators = sync.Pool{New: func() any { return regalloc.New(&nativeISA().Machine) }}

func (b *backEnd) work(queue <-chan *task) {
	for t := range queue {
		allocator := allocators.Get().(*regalloc.Allocator)
		if t.code, t.err = b.compile(&t.job, t.objects, allocator); t.err == nil && t.job.F.Release() {
			allocators.Put(allocator)
		}
		t.job, t.objects = opt.Job{}, nil
	}
}

// maxFrame is the size of a frame from which gc refuses a function.
const maxFrame = 1 << 30

var errFrameTooLarge = errors.New("stack frame too large (>1GB)")

func (b *backEnd) compile(job *opt.Job, objects []ir.Object, allocator *regalloc.Allocator) (_ *link.Func, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &InternalError{Func: job.F.Sym.Name, Pass: job.Pass, Cause: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	if job.F.Sym.Body != nil { // which the front end goes on reading
		job.F = job.F.Clone()
	}
	job.F.Objects = objects
	job.Late()
	if b.debug.Verify && job.Guards != nil {
		job.Pass = "guard"
		must(b.guards.Check(job.Guards, job.F))
	}
	job.Pass = "regalloc"
	code := allocator.Allocate(job.F)
	if code.Frame.Locals+code.Frame.OutArgs >= maxFrame {
		return nil, errFrameTooLarge
	}
	b.debug.afterAllocation(code, &b.isa.Machine)
	job.Pass = "emit"
	fn := b.isa.Emit(code, b.runtime)
	if b.observe != nil {
		b.observe(code, fn)
	}
	return fn, nil
}

package compile

import (
	"fmt"
	"go/token"
	"maps"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/opt"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/source/load"
)

// A backEnd takes functions through the stages from opt.Late on, on several goroutines.
// Only the compiler's own goroutine calls its methods: start, add for each function, and wait.
type backEnd struct {
	isa     *emit.ISA
	runtime *emit.Runtime
	debug   Debug
	observe func(*regalloc.Code, *emit.Func)
	guards  opt.GuardChecker // under debug.Verify

	queue   chan *task
	workers sync.WaitGroup
	spare   int // workers that may yet be started

	// done has the functions that are in no object yet. A task is complete once wait has returned.
	done  map[*ir.Symbol]*task
	added int // how many functions there have been
}

// A task is one function on its way through the back end.
type task struct {
	rank    int // how many went in before it, which fixes its place in the text
	pos     token.Position
	job     opt.Job
	objects []ir.Object // with their placements
	code    *emit.Func
	err     error
}

func newBackEnd(isa *emit.ISA, runtime *emit.Runtime, debug Debug, observe func(*regalloc.Code, *emit.Func)) *backEnd {
	return &backEnd{
		isa:     isa,
		runtime: runtime,
		debug:   debug,
		observe: observe,
		done:    make(map[*ir.Symbol]*task),
	}
}

// start must come before add, and again after each wait.
func (b *backEnd) start() {
	const maxQueued = 64 // which bounds the IR in memory
	b.queue = make(chan *task, maxQueued)
	b.spare = runtime.GOMAXPROCS(0)
}

// add takes over job, whose objects have been given their placements.
func (b *backEnd) add(job *opt.Job, objects []ir.Object) {
	t := &task{
		rank:    b.added,
		pos:     token.Position{Filename: job.F.Sites[0].File, Line: int(job.F.StartLine)},
		job:     *job,
		objects: objects,
	}
	b.added++
	b.done[job.F.Sym] = t
	b.queue <- t

	// Another goroutine is started only when work piles up, so a small program starts none.
	const backlog = 3
	if b.spare > 0 && len(b.queue) >= backlog {
		b.spare--
		queue := b.queue
		b.workers.Go(func() { b.work(queue) })
	}
}

// wait helps to finish what has been added.
func (b *backEnd) wait() {
	queue := b.queue
	if queue == nil {
		return
	}
	b.queue = nil
	close(queue)
	b.work(queue)
	b.workers.Wait()
}

// forget lets go of the code that has been written to an object.
func (b *backEnd) forget(written func(*ir.Symbol) bool) {
	maps.DeleteFunc(b.done, func(fn *ir.Symbol, _ *task) bool { return written(fn) })
}

var allocators = sync.Pool{New: func() any { return regalloc.New(&nativeISA().Machine) }}

// work compiles tasks until the queue is closed and empty.
func (b *backEnd) work(queue <-chan *task) {
	for t := range queue {
		allocator := allocators.Get().(*regalloc.Allocator)
		t.code, t.err = b.compile(t, allocator)
		if t.err == nil {
			// The allocator still points into the function, and must not keep a large one alive.
			wiped := t.job.F.Release()
			if wiped {
				allocators.Put(allocator)
			}
		}
		t.job = opt.Job{}
		t.objects = nil
	}
}

// maxFrame is the size of a frame from which gc refuses a function.
const maxFrame = 1 << 30

// compile returns the code for t. The error is a *load.Error or an *InternalError.
func (b *backEnd) compile(t *task, allocator *regalloc.Allocator) (_ *emit.Func, err error) {
	job := &t.job
	defer func() {
		if cause := recover(); cause != nil {
			err = &InternalError{Func: job.F.Sym.Name, Pass: job.Pass, Cause: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	// The front end goes on reading a body that may be inlined, so the passes get a copy.
	if job.F.Sym.Body != nil {
		job.F = job.F.Clone()
	}
	job.F.Objects = t.objects
	job.Run(opt.Late)
	if b.debug.Verify && job.Guards != nil {
		job.Pass = "guard"
		must(b.guards.Check(job.Guards, job.F))
	}

	job.Enter(opt.Regalloc)
	code := allocator.Allocate(job.F)
	if code.Frame.Locals+code.Frame.OutArgs >= maxFrame {
		return nil, &load.Error{Pos: t.pos, Msg: "stack frame too large (>1GB)"}
	}
	b.debug.afterAllocation(code, &b.isa.Machine)

	job.Enter(opt.Emit)
	fn := b.isa.Emit(code, b.runtime)
	if b.observe != nil {
		b.observe(code, fn)
	}
	return fn, nil
}

package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/compiler/summary"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/outline"
)

// A Build is the packages of a program, each compiled or taken from the cache.
type Build struct {
	cfg    Config
	store  load.Store
	jobs   []*job // of the latest graph, each after its imports
	byPath map[string]*job
	taken  map[string]bool // see Take

	slots     chan struct{} // a semaphore, which bounds the syntax and the IR in memory
	abandoned atomic.Bool   // the program will be compiled as a whole

	progressMu  sync.Mutex
	done, total int
}

// A job is one package of a build.
type job struct {
	*load.Node
	key object.Key

	// isOpen says that it may have to be compiled. If it has an entry all the same, that
	// depends on how its imports turn out.
	isOpen bool

	// These are final once done is closed. The entry is nil if the package, or an import, has failed.
	done      chan struct{}
	entry     *entry
	hostTypes compile.HostTypes
	err       error

	object *object.Package // of the entry, once the build is complete
}

// New returns a build that has no packages.
func New(cfg Config) *Build {
	b := &Build{cfg: cfg, byPath: make(map[string]*job), slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
	b.cfg.Compile.Summaries = b.Summary
	return b
}

// add compiles those packages of g for which the cache has no entry that will do. They may
// import those of earlier graphs.
func (b *Build) add(ctx context.Context, g *load.Graph) error {
	nodes, err := g.Separate(b.cfg.Process)
	if err != nil {
		return err
	}
	b.store = g.Store()
	b.jobs = nil
	b.abandoned.Store(false)
	for _, n := range nodes {
		key := object.Describe("code").Key(n.Key).Key(b.cfg.Settings).Sum()
		j := &job{Node: n, key: key, done: make(chan struct{})}
		b.jobs = append(b.jobs, j)
		b.byPath[n.Path] = j
	}

	b.forEach(b.findEntry)
	open := b.plan(g)
	if open != nil {
		if err := g.Prepare(open); err != nil {
			return err
		}
	}
	b.done = 0
	b.total = len(open)

	var running sync.WaitGroup
	for _, j := range b.jobs {
		running.Go(func() { b.run(ctx, j) })
	}
	finished := make(chan struct{})
	go func() {
		running.Wait()
		close(finished)
	}()
	if err := g.Wait(finished); err != nil {
		return err
	}
	if err := cmp.Or(ctx.Err(), b.failure()); err != nil {
		return err
	}
	g.DropSkeletons()
	b.forEach((*job).decode)
	return nil
}

// Summary returns that of a package which is done.
func (b *Build) Summary(path string) summary.Summary { return b.byPath[path].entry.summary }

// forEach calls do for each job, on all processors.
func (b *Build) forEach(do func(*job)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(b.jobs), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(b.jobs)); i = next.Add(1) - 1 {
				do(b.jobs[i])
			}
		})
	}
	workers.Wait()
}

func (b *Build) findEntry(j *job) {
	if data, ok := b.store.Get(j.key); ok {
		if e, ok := wire.Decode(data, transferEntry); ok {
			j.entry = e
		}
	}
}

// plan drops the entries that are known not to do, and returns the packages that are open.
func (b *Build) plan(g *load.Graph) (open []*load.Node) {
	g.SetDemands(func(n *load.Node) *outline.Demand {
		if e := b.byPath[n.Path].entry; e != nil {
			return &e.demand
		}
		return nil
	})
	isOpen := func(n *load.Node) bool { return !b.byPath[n.Path].isDone() }
	for _, j := range b.jobs {
		importsAreOpen := slices.ContainsFunc(j.Imports, isOpen)
		willDo := j.entry != nil && j.entry.demand.Equal(j.Demand()) && j.HasInputs(j.entry.inputs) &&
			(importsAreOpen || b.usesHold(j.entry))
		if !willDo {
			j.entry = nil
		}
		j.isOpen = !willDo || importsAreOpen
		if j.isOpen {
			open = append(open, j.Node)
		} else {
			close(j.done)
		}
	}
	return open
}

// usesHold reports whether the summaries that e was compiled against still say what they did.
func (b *Build) usesHold(e *entry) bool {
	for _, use := range e.uses {
		// A package that is not done is no longer below this one, so nothing can lead to it now.
		from := b.byPath[use.Path]
		if from == nil || !from.isDone() || !use.HoldsIn(from.entry.summary) {
			return false
		}
	}
	return true
}

// isDone reports whether j has its final entry.
func (j *job) isDone() bool {
	select {
	case <-j.done:
		return j.entry != nil
	default:
		return false
	}
}

// run finishes a job, once its imports are done.
func (b *Build) run(ctx context.Context, j *job) {
	if !j.isOpen {
		j.decode() // another processor may be idle meanwhile
		return
	}
	defer close(j.done)
	candidate := j.entry
	j.entry = nil
	for _, n := range j.Imports {
		dep := b.byPath[n.Path]
		<-dep.done
		if dep.entry == nil {
			return // any mistakes of j's own might only follow from those
		}
	}
	defer b.report(1, "")
	if candidate != nil && b.usesHold(candidate) {
		j.entry = candidate
		return
	}

	b.slots <- struct{}{}
	defer func() {
		<-b.slots
		if cause := recover(); cause != nil {
			j.err = &compile.InternalError{Func: j.Path, Pass: "build", Cause: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	if ctx.Err() != nil || b.abandoned.Load() {
		return
	}
	b.report(0, j.Path)
	j.err = b.compile(ctx, j)
	if needsWhole(j.err) {
		b.abandoned.Store(true)
	}
}

// report counts packages as done, and says that the one at path, if any, is about to be compiled.
func (b *Build) report(done int, path string) {
	b.progressMu.Lock()
	defer b.progressMu.Unlock()
	b.done += done
	if b.cfg.Progress != nil && path != "" {
		b.cfg.Progress(b.done, b.total, path)
	}
}

// compile checks and compiles a package, and stores its entry.
func (b *Build) compile(ctx context.Context, j *job) error {
	checked, err := j.Check()
	if err != nil {
		return err
	}
	result, err := compile.Package(ctx, checked.Program, j.IsRoot, b.cfg.Compile)
	if _, isMistake := errors.AsType[load.ErrorList](err); isMistake {
		return errMayBeDead
	}
	if err != nil {
		return err
	}

	j.hostTypes = result.HostTypes
	data := wire.Encode(&entry{
		inputs:      checked.Inputs(),
		demand:      j.Demand(),
		uses:        result.Uses,
		hasInitCode: checked.HasInitCode,
		summary:     result.Summary,
		object:      wire.Encode(result.Package, codec.Package),
	}, transferEntry)
	// What is kept is all in one piece of memory, as if it had come from the cache.
	j.entry, _ = wire.Decode(data, transferEntry)
	for id, host := range result.HostTypes {
		if !b.cfg.Process.CanFind(&result.Package.Types[id-1], host) {
			return nil // no other build could link it
		}
	}
	b.store.Put(j.key, data)
	return nil
}

// decode sets j.object. The cache has checked that the bytes are those that were stored.
func (j *job) decode() {
	if j.object == nil {
		j.object, _ = wire.Decode(j.entry.object, codec.Package)
	}
}

// failure returns the error of a build whose jobs are done, or nil.
func (b *Build) failure() error {
	var mistakes load.ErrorList
	for _, j := range b.jobs {
		list, isMistake := errors.AsType[load.ErrorList](j.err)
		if j.err != nil && !isMistake {
			return j.err
		}
		mistakes = append(mistakes, list...)
	}
	if mistakes != nil {
		return mistakes.Sorted()
	}
	return nil
}

// Package opt has the passes that take a function from lowering to register
// allocation. Start with pipeline.go, whose table gives their order and what each
// expects of the function. Each pass then has a file of its own.
//
// The early passes keep a function fit for inlining and for escape analysis. The
// late ones make memory, write barriers and the calling convention explicit. For
//
//	func set(p **int) { *p = new(int) }
//
// the difference is
//
//	v0 = param #0                 v0 = param #0
//	v1 = alloc 8 bytes            v3 = call runtime.mallocgc, 8, &int, 1
//	nilcheck v0            =>     v4 = result #0, v3
//	store [v0], v1                nilcheck v0
//	                              store [v0], v4 (barrier)
//
// before the nil check is merged with the store. Every pass leaves a function that
// [ir.Func.Verify] accepts, and the code is correct without any of the optional ones.
// An analysis that reaches a bound gives the safe answer; docs/assumptions.md lists them.
package opt

import (
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Config is what the passes know besides the function. All jobs share one.
type Config struct {
	Target  *ir.Target
	Runtime *emit.Runtime
	Guards  *Guards    // nil for none
	Stress  *ir.Symbol // if not nil, called on each entry and iteration
	NilFail *ir.Symbol // panics as a nil dereference does, for a target with ExplicitFaults

	// Body returns what may be inlined for a call of fn, or nil.
	Body func(fn *ir.Symbol) *ir.Func
	// Off names optional passes that are not to run. "all" stands for each of them.
	Off map[string]bool
	// MaxValues, unless it is zero, is the size of a lowered function above which no optional pass runs.
	MaxValues int
	// After, if not nil, is called after each pass.
	After func(pass string, f *ir.Func)
}

// A Job is a function on its way through the pipeline. One goroutine has it at a time.
type Job struct {
	*Config
	F *ir.Func
	// Recursive says that the function may reach itself by static calls. The driver sets it.
	Recursive bool
	// Pass is the one that is running, for reporting a failure.
	Pass string

	tooLarge bool // see Config.MaxValues
	ranOnce  bool // the pipeline's once step has run
	cyclic   bool // the function may be part of a cycle of calls; see findCycles
}

// Run takes the function through one of the stages that this package carries out.
func (j *Job) Run(s Stage) {
	// What stands for a helper of the runtime runs to its end, as that does.
	if j.F.Sym.Flags&ir.Runtime != 0 {
		unguarded := *j.Config
		unguarded.Guards = nil
		unguarded.Stress = nil
		j.Config = &unguarded
	}
	if s == SSA {
		j.tooLarge = j.MaxValues > 0 && j.F.NumValues() > j.MaxValues
	}
	pipeline[s].run(j)
}

// skips reports whether an optional pass is not to run.
func (j *Job) skips(name string) bool {
	return j.tooLarge || len(j.Off) > 0 && (j.Off[name] || j.Off["all"])
}

// Enter records that the driver is about to carry out a stage of its own, so that
// a failure can name it.
func (j *Job) Enter(s Stage) { j.Pass = pipeline[s].(*pass).name }

// Optional returns the names of the passes that Config.Off may have.
func Optional() []string {
	return appendOptional(nil, sequence(pipeline[:]))
}

// helper returns the symbol of a function of the runtime.
func (j *Job) helper(h abi.Helper) *ir.Symbol { return j.Runtime.Helpers[h] }

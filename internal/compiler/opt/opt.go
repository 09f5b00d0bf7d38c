// Package opt has the passes that take a function from lowering to register
// allocation, each in its own file.
//
// They run in two stages. Early keeps the function fit for inlining and for
// escape analysis, and needs its callees to have been through it. Late is
// independent of other functions. It makes memory, barriers and the calling
// convention explicit.
package opt

import (
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Config is what the passes know besides the function.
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
	// After, if not nil, is called after each pass.
	After func(pass string, f *ir.Func)
}

// A Job is a function on its way through the passes. One goroutine has it at a time.
type Job struct {
	*Config
	F *ir.Func
	// Recursive says that the function can reach itself by static calls.
	Recursive bool
	// Pass is the one that is running, for reporting a failure.
	Pass string

	shared bool // share has run
	cyclic bool // it may be part of a cycle of calls; set as Late begins
}

type pass struct {
	name     string
	run      func(*Job) (changed bool)
	optional bool
}

var (
	ssaPass     = pass{"ssa", func(j *Job) bool { j.F.BuildSSA(); return true }, false}
	foldPass    = pass{"fold", (*Job).fold, true}
	cleanPass   = pass{"clean", (*Job).clean, false}
	deadPass    = pass{"dead", (*Job).removeDead, false}
	numberPass  = pass{"number", (*Job).number, true}
	forwardPass = pass{"forward", (*Job).forwardLoads, true}
	threadPass  = pass{"thread", (*Job).thread, true}
	promotePass = pass{"promote", (*Job).promote, true}
	inlinePass  = pass{"inline", (*Job).inline, true}
	recursePass = pass{"recurse", (*Job).inlineRecursion, true}
	placePass   = pass{"place", (*Job).placeObjects, false}
	peelPass    = pass{"peel", (*Job).peel, true}
	provePass   = pass{"prove", (*Job).prove, true}
)

var late = []pass{
	{"divide", (*Job).divideByConstants, true},
	{"select", (*Job).selectPhis, true},
	{"guard", (*Job).guard, false},
	{"abi", (*Job).expandABI, false},
	foldPass,
	numberPass,
	{"fuse", (*Job).fuse, false},
	{"store", (*Job).removeStores, true},
	{"barrier", (*Job).addBarriers, false},
	{"address", (*Job).foldAddresses, true},
	deadPass,
	{"evict", (*Job).evict, false},
	{"fault", (*Job).checkByFault, false},
	cleanPass,
}

// Optional returns the names of the passes that Config.Off may have.
func Optional() (names []string) {
	for _, p := range append([]pass{forwardPass, threadPass, promotePass, inlinePass, recursePass, peelPass, provePass}, late...) {
		if p.optional {
			names = append(names, p.name)
		}
	}
	return names
}

func (j *Job) run(p pass) bool {
	if p.optional && len(j.Off) > 0 && (j.Off[p.name] || j.Off["all"]) {
		return false
	}
	j.Pass = p.name
	changed := p.run(j)
	if j.After != nil {
		j.After(p.name, j.F)
	}
	return changed
}

func (j *Job) helper(h abi.Helper) *ir.Symbol { return j.Runtime.Helpers[h] }

// maxRounds bounds the repetition of passes that feed each other.
const maxRounds = 6

// Begin puts a function that has just been lowered into SSA form, and resolves
// the calls that can be resolved without looking into others.
func (j *Job) Begin() {
	j.run(ssaPass)
	j.tidy()
}

// tidy folds values and branches until neither makes more of the other.
func (j *Job) tidy() {
	j.run(cleanPass)
	for range maxRounds {
		j.run(foldPass)
		if !j.run(cleanPass) {
			break
		}
	}
	j.run(deadPass)
}

// Early inlines and simplifies.
func (j *Job) Early() {
	feed := []pass{inlinePass, promotePass, threadPass}
	for i, idle := 0, 0; idle < len(feed) && i < maxRounds*len(feed); i++ {
		if idle++; j.run(feed[i%len(feed)]) {
			j.tidy()
			idle = 0
		}
	}
	// What is too large to inline can leave this to the stage that runs in parallel.
	if j.shared = Cost(j.F) <= 2*plainBudget || len(j.F.Captures) > 0; j.shared {
		j.share()
	}
}

// InlineRecursion inlines a small function into itself, once, after Early.
func (j *Job) InlineRecursion() {
	if j.run(recursePass) {
		j.tidy()
		j.share()
	}
}

// share removes the computations and loads that repeat earlier ones.
func (j *Job) share() {
	j.run(numberPass)
	for round := 0; round < maxRounds && j.run(forwardPass); round++ {
		j.tidy()
		if !j.run(numberPass) {
			break
		}
	}
}

// Late finishes a function whose objects have been given their placements.
func (j *Job) Late() {
	// Recursive covers only the calls that are static by now. The passes below may
	// resolve more, and so close a cycle that the search of the call graph never saw.
	j.cyclic = j.Recursive || callsOut(j.F)
	if !j.shared {
		j.share()
	}
	if j.run(placePass) {
		j.tidy()
	}
	if j.run(peelPass) {
		j.tidy()
		j.share()
	}
	if j.run(provePass) {
		j.tidy()
	}
	for _, p := range late {
		j.run(p)
	}
}

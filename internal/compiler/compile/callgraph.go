package compile

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/opt"
)

// This file takes functions as far as escape analysis. It goes bottom-up through the
// call graph, because inlining needs a callee's optimised body, and escape analysis its
// summary. Functions that call one another form a group, and are done together.
//
// The graph is not known beforehand: it is found as functions are lowered, and grows as
// indirect calls are resolved. A function that can be inlined gets code of its own only
// if a call of it, or a reference to it, remains.

// A node is a function in the call graph.
type node struct {
	job     *opt.Job    // nil once the back end has the only copy
	objects []ir.Object // with their placements, after escape analysis
	state   state

	index int // in compiler.stack
	low   int // the least index that it is known to reach
}

// A state says how far a function has come.
type state uint8

const (
	visiting   state = iota // its group is not complete
	optimising              // its group is being optimised
	analysed                // it is ready for the back end, if it turns out to need code
	submitted               // the back end has it
)

// unfinished reports whether n has yet to get through escape analysis.
func (n *node) unfinished() bool { return n.state == visiting || n.state == optimising }

// isOwn reports whether fn is a function that this compiler is to lower.
func isOwn(fn *ir.Symbol) bool { return fn.Flags&(ir.Loaded|ir.Imported) == ir.Loaded }

// callees yields those of the compiler's own functions that f calls or makes closures of.
func callees(f *ir.Func) func(yield func(*ir.Symbol) bool) {
	return func(yield func(*ir.Symbol) bool) {
		for v := range f.All {
			refers := v.Op == ir.OpCall || v.Op == ir.OpClosure
			if !refers || !isOwn(v.Sym) {
				continue
			}
			if !yield(v.Sym) {
				return
			}
		}
	}
}

// visit lowers fn and all that it calls, and optimises each group of functions
// that call one another once all their other callees are done. It is Tarjan's
// algorithm for strongly connected components.
//
// Optimising a group can resolve an indirect call, and so start another search.
// Base is where that search's part of the stack begins. Whatever is still
// unfinished below is, to it, a function of which nothing is known.
func (c *compiler) visit(fn *ir.Symbol, base int) *node {
	if n := c.nodes[fn]; n != nil {
		return n
	}
	c.poll()
	c.job = nil
	c.lowering = fn
	f := c.lowered.Lower(fn)

	n := &node{
		job:   &opt.Job{Config: &c.passes, F: f},
		index: len(c.stack),
		low:   len(c.stack),
	}
	c.nodes[fn] = n
	c.stack = append(c.stack, n)
	c.job = n.job
	n.job.Run(opt.SSA)

	for callee := range callees(f) {
		m := c.visit(callee, base)
		if m.state == visiting && m.index >= base { // it leads back here
			n.low = min(n.low, m.low)
			n.job.Recursive = true
		}
	}
	if n.low == n.index { // n is the first of its group, and the rest lie above it
		c.optimise(slices.Clone(c.stack[n.index:]))
		c.stack = c.stack[:n.index]
	}
	return n
}

// body returns what may be inlined for fn, or nil.
func (c *compiler) body(fn *ir.Symbol) *ir.Func {
	if fn.Flags&ir.Imported != 0 {
		return c.imports.Body(fn)
	}
	if isOwn(fn) {
		// The call may have just been resolved, so fn may be new.
		caller := c.job
		c.visit(fn, len(c.stack))
		c.job = caller
	}
	return fn.Body
}

// optimise takes a group through inlining and escape analysis.
func (c *compiler) optimise(group []*node) {
	for _, n := range group {
		n.state = optimising
	}
	recursive := group[0].job.Recursive
	for _, n := range slices.Backward(group) {
		c.runEarlyStages(n.job)
		recursive = recursive || n.job.Recursive
	}
	c.analyseEscapes(group, recursive)

	// What cannot be inlined is sure to need code.
	var needCode []*ir.Symbol
	for _, n := range group {
		if fn := n.job.F.Sym; fn.Body == nil {
			needCode = append(needCode, fn)
		} else {
			c.keepBody(n.job)
		}
	}
	for _, fn := range needCode {
		c.demand(fn)
	}
}

// runEarlyStages inlines into a function, and then offers it for inlining if it is fit.
func (c *compiler) runEarlyStages(job *opt.Job) {
	c.job = job
	job.Run(opt.Early)
	// A call that has just been resolved may close a cycle.
	for callee := range callees(job.F) {
		n := c.visit(callee, len(c.stack))
		if n.unfinished() {
			job.Recursive = true
		}
	}
	c.job = job
	job.Run(opt.Recursion)
	if !job.Recursive && opt.Inlinable(job.F) {
		job.F.Sym.Body = job.F
	}
}

// analyseEscapes decides where the objects of a group go. The answers are kept beside
// each function, since in a copy that is inlined they may be different.
func (c *compiler) analyseEscapes(group []*node, recursive bool) {
	funcs := make([]*ir.Func, len(group))
	for i, n := range group {
		funcs[i] = n.job.F
	}
	c.job = group[0].job
	c.job.Enter(opt.Escape)
	for i, result := range escape.Analyze(funcs, recursive) {
		group[i].objects = result.Objects()
		group[i].state = analysed
		if c.Observer.Analysed != nil {
			c.Observer.Analysed(funcs[i], result)
		}
		result.Release()
	}
}

// maxPooled is how many bodies are kept for inlining as they are. The rest are
// copied into less memory, which a small program does not have time for. A package that
// is compiled apart is taken to be one of a large program.
const maxPooled = 100

// keepBody keeps the function of job for as long as it may be inlined.
func (c *compiler) keepBody(job *opt.Job) {
	f := job.F
	if len(c.pooled) < maxPooled && c.imports == nil {
		c.pooled = append(c.pooled, f)
		return
	}
	job.F = f.Freeze()
	f.Sym.Body = job.F
	f.Release()
}

// demand sees to it that root, and whatever it calls, gets code.
func (c *compiler) demand(root *ir.Symbol) {
	for work := []*ir.Symbol{root}; len(work) > 0; {
		fn := work[len(work)-1]
		work = work[:len(work)-1]
		if !isOwn(fn) {
			continue
		}
		n := c.visit(fn, len(c.stack))
		switch n.state {
		case visiting, optimising:
			c.postponed = append(c.postponed, fn)
		case analysed:
			work = slices.AppendSeq(work, callees(n.job.F))
			c.back.add(n.job, n.objects)
			n.job = nil
			n.objects = nil
			n.state = submitted
		}
	}
}

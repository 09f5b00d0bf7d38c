package compile

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/opt"
)

// A node is a function in the call graph.
type node struct {
	job        *opt.Job // nil once the back end has the only copy
	objects    []ir.Object
	index, low int // in compiler.stack
	state      state
}

type state uint8

const (
	visiting state = iota // its group is not complete
	working               // its group is being optimised
	waiting               // for a call that is not inlined
	emitted
)

// callees yields the functions of the program that f calls or makes closures of.
func callees(f *ir.Func) func(yield func(*ir.Symbol) bool) {
	return func(yield func(*ir.Symbol) bool) {
		for v := range f.All {
			if (v.Op == ir.OpCall || v.Op == ir.OpClosure) && v.Sym.Flags&ir.Loaded != 0 && !yield(v.Sym) {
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
	c.job, c.at = nil, fn
	n := &node{job: &opt.Job{Config: &c.passes, F: c.lowered.Lower(fn)}, index: len(c.stack), low: len(c.stack)}
	c.nodes[fn], c.stack, c.job = n, append(c.stack, n), n.job
	n.job.Run(opt.SSA)
	for callee := range callees(n.job.F) {
		if m := c.visit(callee, base); m.state == visiting && m.index >= base {
			n.low, n.job.Recursive = min(n.low, m.low), true
		}
	}
	if n.low == n.index {
		c.optimise(slices.Clone(c.stack[n.index:]))
		c.stack = c.stack[:n.index]
	}
	return n
}

// body returns what may be inlined for fn.
func (c *compiler) body(fn *ir.Symbol) *ir.Func {
	if fn.Flags&ir.Loaded != 0 {
		job := c.job
		c.visit(fn, len(c.stack))
		c.job = job
	}
	return fn.Body
}

// maxPooled is how many bodies are kept for inlining as they are. The rest are
// copied into less memory, which a small program does not have time for.
const maxPooled = 100

func (c *compiler) optimise(group []*node) {
	funcs := make([]*ir.Func, len(group))
	for _, n := range group {
		n.state = working
	}
	recursive := group[0].job.Recursive
	for i, n := range slices.Backward(group) {
		c.job, funcs[i] = n.job, n.job.F
		n.job.Run(opt.Early)
		// A call that has just been resolved may close a cycle.
		for callee := range callees(funcs[i]) {
			if c.visit(callee, len(c.stack)).state <= working {
				n.job.Recursive, recursive = true, true
			}
		}
		c.job = n.job
		n.job.Run(opt.Recursion)
		if !n.job.Recursive && opt.Inlinable(funcs[i]) {
			funcs[i].Sym.Body = funcs[i]
		}
	}
	c.job = group[0].job
	c.job.Enter(opt.Escape)
	for i, result := range escape.Analyze(funcs, recursive) {
		group[i].objects, group[i].state = result.Objects(), waiting
		if c.Observer.Analysed != nil {
			c.Observer.Analysed(funcs[i], result)
		}
		result.Release()
	}
	var certain []*ir.Symbol
	for _, n := range group {
		if f := n.job.F; f.Sym.Body == nil {
			certain = append(certain, f.Sym)
		} else if len(c.pooled) < maxPooled {
			c.pooled = append(c.pooled, f)
		} else {
			n.job.F = f.Freeze()
			f.Sym.Body = n.job.F
			f.Release()
		}
	}
	for _, fn := range certain {
		c.demand(fn)
	}
}

// demand sees to it that fn, and whatever it calls, gets code.
func (c *compiler) demand(fn *ir.Symbol) {
	for work := []*ir.Symbol{fn}; len(work) > 0; {
		fn, work = work[len(work)-1], work[:len(work)-1]
		if fn.Flags&ir.Loaded == 0 {
			continue
		}
		switch n := c.visit(fn, len(c.stack)); n.state {
		case visiting, working:
			c.postponed = append(c.postponed, fn)
		case waiting:
			work = slices.AppendSeq(work, callees(n.job.F))
			c.back.add(n.job, n.objects)
			n.job, n.objects, n.state = nil, nil, emitted
		}
	}
}

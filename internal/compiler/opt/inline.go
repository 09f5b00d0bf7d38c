package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// The largest bodies that are inlined, as Cost counts them.
const (
	coldBudget    = 12 // no more than the call itself
	plainBudget   = 50
	loopBudget    = 140 // for a call in a loop
	closureBudget = 900 // for a closure that is called where it is made, and for a function that is given one

	maxCaller = 4000 // past this, only coldBudget applies
)

// Cost estimates the size of f's code.
func Cost(f *ir.Func) (n int) {
	for v := range f.All {
		switch {
		case v.Op.Arrives(), v.Op == ir.OpPhi, v.Op == ir.OpJump, v.Op == ir.OpReturn, v.Op == ir.OpNilCheck:
		case v.Op.IsCall() || v.Op.Allocates():
			n += 4 + len(v.Args)
		default:
			n++
		}
	}
	return n
}

// Inlinable reports whether any call of f could be inlined, and records its cost. F has been through Early.
func Inlinable(f *ir.Func) bool {
	f.Cost = Cost(f)
	if f.NoInline || hasLargeTables(f) {
		return false
	}
	return f.Cost <= loopBudget || f.Cost <= closureBudget && (len(f.Captures) > 0 || callsParameter(f))
}

// hasLargeTables reports whether f's tables are out of proportion to its code.
// Inlining copies them whole, and they keep an entry for each inlined call even if
// it has left no code. Along a chain of calls they would otherwise grow without end.
func hasLargeTables(f *ir.Func) bool {
	const allowance, perValue = 48, 2
	return len(f.Sites)+len(f.Objects) > allowance+perValue*f.Cost
}

// callsParameter reports whether f calls a function that it is given or has captured.
func callsParameter(f *ir.Func) bool {
	for v := range f.All {
		if v.Op == ir.OpCallClosure && (v.Args[0].Op == ir.OpParam || v.Args[0].Op == ir.OpCapture) {
			return true
		}
	}
	return false
}

// isKnownFunc reports whether v is a funcval whose code is known.
func isKnownFunc(v *ir.Value) bool {
	return v.Op == ir.OpClosure || v.Op == ir.OpAddr && v.Sym.Flags&ir.Funcval != 0
}

// inline replaces calls with the bodies of their callees, which have had their
// own calls inlined already. The calls that this exposes wait for the next round.
func (j *Job) inline() bool {
	f, cfg := j.F, j.F.CFG()
	chosen := make(map[*ir.Value]*ir.Func)
	size := -1
	for v := range f.All {
		fn := v.Sym
		if v.Op == ir.OpCallClosure && v.Args[0].Op == ir.OpClosure {
			fn = v.Args[0].Sym
		} else if v.Op != ir.OpCall {
			continue
		}
		body := j.Body(fn)
		if body == nil || !compatible(v.Sig, body.Sig) || j.mayNameItself(v, body) {
			continue
		}
		if size < 0 {
			size = Cost(f)
		}
		budget := plainBudget
		switch {
		case v.Block.Cold || v.Block.Control.Op == ir.OpExit || size > maxCaller:
			budget = coldBudget
		case v.Op == ir.OpCallClosure, slices.ContainsFunc(v.Args, isKnownFunc) && callsParameter(body):
			budget = closureBudget
		case cfg.Loop(v.Block) != nil || f.Wrapper:
			budget = loopBudget
		}
		if body.Cost <= budget {
			chosen[v], size = body, size+body.Cost
		}
	}
	return inlineCalls(f, chosen)
}

// inlineRecursion replaces a small function's calls of itself with its body, which
// saves half of the calls, and all of those that only find the base case.
func (j *Job) inlineRecursion() bool {
	const maxCalls = 2
	f := j.F
	if f.NoInline || Cost(f) > plainBudget {
		return false
	}
	chosen, body := make(map[*ir.Value]*ir.Func), f.Clone()
	defer body.Release()
	for v := range f.All {
		if v.Op == ir.OpCall && v.Sym == f.Sym && compatible(v.Sig, f.Sig) && !v.Block.Cold {
			chosen[v] = body
		}
	}
	return len(chosen) <= maxCalls && inlineCalls(f, chosen)
}

// inlineCalls replaces each of some calls with the body that is given for it.
func inlineCalls(f *ir.Func, chosen map[*ir.Value]*ir.Func) bool {
	if len(chosen) == 0 {
		return false
	}
	var call *ir.Value
	var results []*ir.Value
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		switch {
		case v.Op.IsCall() && chosen[v] != nil:
			call, results = v, inlineCall(b, v, chosen[v])
		case v.Op == ir.OpResult && v.Args[0] == call:
			v.Replace(results[v.Index])
		case !v.IsControl():
			b.Append(v)
		}
	})
	f.Compact()
	return true
}

// mayNameItself reports whether a call may reach runtime.panicwrap, which takes
// its message from the name of the physical function that it is called from.
func (j *Job) mayNameItself(call *ir.Value, body *ir.Func) bool {
	calls := func(v *ir.Value) bool { return v.Sym == j.helper(abi.PanicWrap) }
	return body.Wrapper && slices.ContainsFunc(body.Entry().Values, calls) && !notNil(call.CallArgs()[0])
}

// compatible reports whether a call passes what the callee takes. Only unsafe
// code and go:linkname can make one that does not.
func compatible(call, callee *ir.Signature) bool {
	alike := func(p, q ir.Piece) bool { return p.Type == q.Type && p.Block == q.Block }
	return call == callee || slices.EqualFunc(call.In, callee.In, alike) && slices.EqualFunc(call.Out, callee.Out, alike)
}

// inlineCall copies body to where b stands, and returns its results.
func inlineCall(b *ir.Builder, call *ir.Value, body *ir.Func) []*ir.Value {
	f := b.F
	block := func(p ir.Piece) *ir.Value { return b.Alloc(ir.Object{Type: p.Block, Placement: ir.Declared}) }
	args := slices.Clone(call.CallArgs())
	for i, p := range body.Sig.In {
		if p.Block != nil {
			own := block(p)
			b.Move(p.Block, own, args[i])
			args[i] = own
		}
	}
	results := make([]*ir.Value, len(body.Sig.Out))
	for i, p := range body.Sig.Out {
		if p.Block != nil {
			results[i] = block(p)
		}
	}

	f.Inlined = append(f.Inlined, ir.Inlined{Name: body.Sym.Name, StartLine: body.StartLine, Wrapper: body.Wrapper, Call: call.Pos})
	blocks := body.CopyInto(f, int32(len(f.Inlined)-1))
	for _, v := range blocks[0].Values {
		if v.Op == ir.OpParam {
			v.Replace(args[v.Index])
		} else if v.Op == ir.OpCapture {
			v.Replace(call.Args[0].Args[v.Index])
		}
	}
	cold, after := b.Block.Cold, f.NewBlock()
	b.Jump(blocks[0])
	returned := make([][]*ir.Value, len(results))
	for _, b.Block = range blocks {
		ret := b.Block.Control
		if b.Block.Cold = b.Block.Cold || cold; ret.Op != ir.OpReturn {
			continue
		}
		for i, p := range body.Sig.Out {
			if returned[i] = append(returned[i], ret.Args[i]); p.Block != nil {
				b.Move(p.Block, results[i], ret.Args[i])
			}
		}
		b.Jump(after)
	}
	b.Block, after.Cold = after, cold
	for i, p := range body.Sig.Out {
		if p.Block == nil {
			results[i] = b.Emit(ir.OpPhi, p.Type, returned[i]...)
		}
	}
	return results
}

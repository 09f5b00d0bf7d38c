package opt

import (
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// The largest bodies that are inlined, as Cost counts them.
const (
	coldBudget    = 12  // for a call that rarely runs: no more than the call itself
	plainBudget   = 50  // for an ordinary call
	loopBudget    = 140 // for a call in a loop or in a wrapper, or one whose new object is not given away
	closureBudget = 900 // for a closure that is called where it is made, and for a function that is given one

	maxCaller = 4000 // in a caller that has grown past this, only coldBudget applies
)

// Cost estimates the size of f's code.
func Cost(f *ir.Func) (n int) {
	const callCost = 4 // besides the arguments
	for v := range f.All {
		switch {
		case v.Op.Arrives(), v.Op == ir.OpPhi, v.Op == ir.OpJump, v.Op == ir.OpReturn, v.Op == ir.OpNilCheck:
			// These mostly leave no instruction behind.
		case v.Op.IsCall() || v.Op.Allocates():
			n += callCost + len(v.Args)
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
	if f.Cost <= loopBudget {
		return true
	}
	return f.Cost <= closureBudget && (len(f.Captures) > 0 || callsParameter(f))
}

// mayBecomeInlinable reports whether the function is a closure, or so small that
// removing what is redundant in it may decide whether it is inlined.
func (j *Job) mayBecomeInlinable() bool {
	return Cost(j.F) <= 2*plainBudget || len(j.F.Captures) > 0
}

func (j *Job) isRecursive() bool { return j.Recursive }

// hasLargeTables reports whether f's tables are out of proportion to its code.
// Inlining copies them whole, and they keep an entry for each inlined call even if
// it has left no code. Along a chain of calls they would otherwise grow without end.
func hasLargeTables(f *ir.Func) bool {
	const allowance, perValue = 48, 2
	return len(f.Sites)+len(f.Objects) > allowance+perValue*f.Cost
}

// callsParameter reports whether f calls a function that it is given or has captured.
func callsParameter(f *ir.Func) bool {
	return anyValue(f, func(v *ir.Value) bool {
		return v.Op == ir.OpCallClosure && (v.Args[0].Op == ir.OpParam || v.Args[0].Op == ir.OpCapture)
	})
}

// returnsNewObject reports whether f returns the address of an object that it makes.
func returnsNewObject(f *ir.Func) bool {
	isNew := func(v *ir.Value) bool { return v.Op.Allocates() }
	return anyValue(f, func(v *ir.Value) bool { return v.Op == ir.OpReturn && slices.ContainsFunc(v.Args, isNew) })
}

// isKnownFunc reports whether v is a funcval whose code is known.
func isKnownFunc(v *ir.Value) bool {
	return v.Op == ir.OpClosure || v.Op == ir.OpAddr && v.Sym.Flags&ir.Funcval != 0
}

// inline replaces calls with the bodies of their callees, which have had their
// own calls inlined already. The calls that this exposes wait for the next round.
//
//	b1: v = call abs, x              b1: jump b2
//	    w = result #0, v      =>     b2: branch x < 0 -> b3, b4
//	                                 b3: n = neg x; jump b5
//	                                 b4: jump b5
//	                                 b5: w = phi n, x
func (j *Job) inline() bool {
	f := j.F
	cfg := f.CFG()
	chosen := make(map[*ir.Value]*ir.Func)
	givenAway := sync.OnceValue(func() map[*ir.Value]bool { return escape.CallsGivenAway(f) })
	size := -1 // of f with the bodies chosen so far; measured when it is first needed
	for v := range f.All {
		callee := knownCallee(v)
		if callee == nil {
			continue
		}
		body := j.Body(callee)
		if body == nil || !compatible(v.Sig, body.Sig) || j.mayReachPanicWrap(v, body) {
			continue
		}
		if size < 0 {
			size = Cost(f)
		}
		budget := inlineBudget(cfg, v, body, size)
		if budget == plainBudget && body.Cost > budget && returnsNewObject(body) && !givenAway()[v] {
			budget = loopBudget // The object may then stay in the frame.
		}
		if body.Cost <= budget {
			chosen[v] = body
			size += body.Cost
		}
	}
	return inlineCalls(f, chosen)
}

// knownCallee returns the function that v calls, or nil if v is no call or that is not known.
func knownCallee(v *ir.Value) *ir.Symbol {
	switch {
	case v.Op == ir.OpCall:
		return v.Sym
	case v.Op == ir.OpCallClosure && v.Args[0].Op == ir.OpClosure:
		return v.Args[0].Sym
	}
	return nil
}

// inlineBudget returns the most that body may cost for it to replace call.
func inlineBudget(cfg *ir.CFG, call *ir.Value, body *ir.Func, callerSize int) int {
	b := call.Block
	switch {
	case b.Cold || b.Control.Op == ir.OpExit || callerSize > maxCaller:
		return coldBudget
	case call.Op == ir.OpCallClosure:
		return closureBudget
	case slices.ContainsFunc(call.Args, isKnownFunc) && callsParameter(body):
		return closureBudget // the next round can inline the argument too
	case cfg.Loop(b) != nil:
		return loopBudget
	case b.Func.Wrapper:
		return wrapperBudget(b.Func, call)
	}
	return plainBudget
}

// wrapperBudget is inlineBudget for a call in a wrapper. That is usually reached through an
// itab, so to inline its method saves one of two calls. But a type may have a hundred
// wrappers that never run, most of them for promoted methods. So those get no more than any
// caller does, and no method is made larger than it is by itself.
func wrapperBudget(wrapper *ir.Func, call *ir.Value) int {
	isInlined := wrapper.Sites[call.Pos.Site].Frame >= 0
	if isInlined || wrapper.Promotes {
		return plainBudget
	}
	return loopBudget
}

// inlineRecursion replaces a small function's calls of itself with its body, which
// saves half of the calls, and all of those that only find the base case.
func (j *Job) inlineRecursion() bool {
	const maxCalls = 2
	f := j.F
	if f.NoInline || Cost(f) > plainBudget {
		return false
	}
	body := f.Clone() // as f is about to change
	defer body.Release()
	chosen := make(map[*ir.Value]*ir.Func)
	for v := range f.All {
		if v.Op == ir.OpCall && v.Sym == f.Sym && compatible(v.Sig, f.Sig) && !v.Block.Cold {
			chosen[v] = body
		}
	}
	if len(chosen) > maxCalls {
		return false
	}
	return inlineCalls(f, chosen)
}

// mayReachPanicWrap reports whether a call may reach runtime.panicwrap, which takes
// its message from the name of the physical function that it is called from.
func (j *Job) mayReachPanicWrap(call *ir.Value, body *ir.Func) bool {
	isPanicWrap := func(v *ir.Value) bool { return v.Sym == j.helper(abi.PanicWrap) }
	if !body.Wrapper || !slices.ContainsFunc(body.Entry().Values, isPanicWrap) {
		return false
	}
	receiver := call.CallArgs()[0]
	return !notNil(receiver)
}

// compatible reports whether a call passes what the callee takes. Only unsafe
// code and go:linkname can make one that does not.
func compatible(call, callee *ir.Signature) bool {
	if call == callee {
		return true
	}
	alike := func(p, q ir.Piece) bool { return p.Type == q.Type && p.Block == q.Block }
	return slices.EqualFunc(call.In, callee.In, alike) && slices.EqualFunc(call.Out, callee.Out, alike)
}

// inlineCalls replaces each of some calls with the body that is given for it, and
// reports whether there were any.
func inlineCalls(f *ir.Func, chosen map[*ir.Value]*ir.Func) bool {
	if len(chosen) == 0 {
		return false
	}
	// Results directly follow their call, so only the last call is remembered.
	var call *ir.Value
	var results []*ir.Value
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		switch {
		case v.Op.IsCall() && chosen[v] != nil:
			call = v
			results = inlineCall(b, v, chosen[v])
		case v.Op == ir.OpResult && v.Args[0] == call:
			v.Replace(results[v.Index])
		case !v.IsControl():
			b.Append(v)
		}
	})
	f.Compact()
	return true
}

// inlineCall copies body to where b stands, and returns its results. It leaves b in
// the block that comes after the copy.
func inlineCall(b *ir.Builder, call *ir.Value, body *ir.Func) []*ir.Value {
	// A call would have copied each piece that is passed in memory. Here each gets a temporary.
	newTemporary := func(p ir.Piece) *ir.Value { return b.Alloc(ir.Object{Type: p.Block, Placement: ir.Declared}) }
	args := slices.Clone(call.CallArgs())
	for i, p := range body.Sig.In {
		if p.Block != nil {
			own := newTemporary(p)
			b.Move(p.Block, own, args[i])
			args[i] = own
		}
	}
	results := make([]*ir.Value, len(body.Sig.Out))
	for i, p := range body.Sig.Out {
		if p.Block != nil {
			results[i] = newTemporary(p)
		}
	}

	f := b.F
	frame := int32(len(f.Inlined))
	f.Inlined = append(f.Inlined, ir.Inlined{
		Name:      body.Sym.Name,
		StartLine: body.StartLine,
		Wrapper:   body.Wrapper,
		Call:      call.Pos,
	})
	blocks := body.CopyInto(f, frame)
	for _, v := range blocks[0].Values {
		switch v.Op {
		case ir.OpParam:
			v.Replace(args[v.Index])
		case ir.OpCapture:
			closure := call.Args[0]
			v.Replace(closure.Args[v.Index])
		}
	}
	spliceBody(b, blocks, body.Sig.Out, results)
	return results
}

// spliceBody jumps to the first of blocks, and turns their returns into jumps to a new
// block, where it leaves b. Results has the temporaries for the block pieces of out,
// and gets a phi for each scalar.
func spliceBody(b *ir.Builder, blocks []*ir.Block, out []ir.Piece, results []*ir.Value) {
	cold := b.Block.Cold
	after := b.F.NewBlock()
	after.Cold = cold
	b.Jump(blocks[0])

	returned := make([][]*ir.Value, len(out)) // for each piece, its value at each return
	for _, block := range blocks {
		block.Cold = block.Cold || cold
		ret := block.Control
		if ret.Op != ir.OpReturn {
			continue
		}
		b.Block = block
		for i, p := range out {
			returned[i] = append(returned[i], ret.Args[i])
			if p.Block != nil {
				b.Move(p.Block, results[i], ret.Args[i])
			}
		}
		b.Jump(after)
	}

	b.Block = after
	for i, p := range out {
		if p.Block == nil {
			results[i] = b.Emit(ir.OpPhi, p.Type, returned[i]...)
		}
	}
}

package intrinsic

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// expanded is what an Expander returns when it has succeeded.
func expanded(results ...*ir.Value) ([]*ir.Value, bool) { return results, true }

// scalar returns argument i, which is a scalar.
func (c Call) scalar(i int) *ir.Value { return c.Args[i].Scalar() }

// withFastPath expands the common case of a call, and makes the real call in any other. The function
// fast returns the results, and may jump to slow as long as it has had no effect.
//
//	      fast
//	      goto done
//	slow: call
//	done: results = phi(fast's, call's)
func (c Call) withFastPath(b *irgen.Builder, fast func(slow *ir.Block) []*ir.Value) ([]*ir.Value, bool) {
	return c.withPath(b, b.ColdBlock(), fast)
}

// withPath is withFastPath with a given block for the real call, which need not be rare.
func (c Call) withPath(b *irgen.Builder, slow *ir.Block, fast func(slow *ir.Block) []*ir.Value) ([]*ir.Value, bool) {
	call := func() []*ir.Value { return irgen.Flatten(nil, c.Emit()) }
	return b.Join(fast(slow), slow, call), true
}

// keepAlive is runtime.KeepAlive. A real call keeps its argument alive just as well, but spills every register.
func keepAlive(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	b.Emit(ir.OpKeepAlive, ir.Void, call.Args[0].Data())
	return expanded()
}

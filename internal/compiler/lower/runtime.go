package lower

import (
	"sync"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// Runtime returns the symbols of the runtime's helpers, which all programs share. A helper
// keeps nothing that it is given, except as noted here. Where it copies a value to the heap,
// the code that calls it says so with an Escape.
var Runtime = sync.OnceValue(func() *emit.Runtime {
	r := &emit.Runtime{
		WriteBarrier: &ir.Symbol{Kind: object.Runtime, Name: object.WriteBarrierFlag},
		ThreadLocal:  &ir.Symbol{Kind: object.Runtime, Name: object.ThreadLocal},
	}
	for h := range abi.NumHelpers {
		r.Helpers[h] = &ir.Symbol{Kind: object.Runtime, Name: h.String(), Flags: ir.Runtime | ir.Leaf, Leaks: []ir.Leak{}}
	}
	mark := func(flags ir.SymbolFlags, helpers ...abi.Helper) {
		for _, h := range helpers {
			r.Helpers[h].Flags |= flags
		}
	}
	mark(ir.NoWrite|ir.Fresh, abi.Mallocgc, abi.MakeSlice, abi.GrowSlice, abi.MakeMap, abi.MakeMapSmall, abi.MakeChan,
		abi.ConvT16, abi.ConvT32, abi.ConvT64, abi.ConvTString, abi.ConvTSlice)
	mark(ir.NoWrite, abi.Rand, abi.Memequal, abi.CmpString, abi.EfaceEq, abi.IfaceEq, abi.DecodeRune, abi.Complex128Div,
		abi.MapAccess, abi.MapAccess32, abi.MapAccess64, abi.MapAccessStr)
	r.Helpers[abi.DeferReturn].Flags &^= ir.Leaf

	returned, copied := ir.Leak{Result: ir.Itself, Results: 1}, ir.Leak{Heap: ir.Contents}
	for h, leaks := range map[abi.Helper][]ir.Leak{
		// A result may be the buffer. That of a concatenation may also be the only operand that
		// is not empty, but if that is on the stack and there is no buffer, the runtime copies it.
		abi.ConcatString2: {returned}, abi.ConcatString3: {returned}, abi.ConcatStrings: {returned},
		abi.IntString: {returned}, abi.BytesToString: {returned}, abi.RunesToString: {returned},
		abi.StringToBytes: {returned}, abi.StringToRunes: {returned},
		abi.TypedSliceCopy: {3: copied},
	} {
		r.Helpers[h].Leaks = leaks
	}
	return r
})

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
	r.Helpers[abi.DeferReturn].Flags &^= ir.Leaf // it calls what was deferred

	mark := func(flags ir.SymbolFlags, helpers ...abi.Helper) {
		for _, h := range helpers {
			r.Helpers[h].Flags |= flags
		}
	}
	// These only allocate.
	mark(ir.NoWrite|ir.Fresh,
		abi.Mallocgc, abi.MakeSlice, abi.GrowSlice, abi.MakeMap, abi.MakeMapSmall, abi.MakeChan,
		abi.ConvT16, abi.ConvT32, abi.ConvT64, abi.ConvTString, abi.ConvTSlice)
	// These write nothing that compiled code can see.
	mark(ir.NoWrite,
		abi.Rand, abi.Memhash, abi.Memequal, abi.CmpString, abi.EfaceEq, abi.IfaceEq, abi.DecodeRune, abi.Complex128Div,
		abi.MapAccess, abi.MapAccess32, abi.MapAccess64, abi.MapAccessStr)

	// These may return the buffer that is their first argument. A concatenation may also return the only
	// operand that is not empty, but if that is on the stack and there is no buffer, the runtime copies it.
	takeBuffer := []abi.Helper{
		abi.ConcatString2, abi.ConcatString3, abi.ConcatStrings, abi.ConcatBytes,
		abi.IntString, abi.BytesToString, abi.RunesToString, abi.StringToBytes, abi.StringToRunes,
	}
	for _, h := range takeBuffer {
		r.Helpers[h].Leaks = []ir.Leak{{Result: ir.Itself, Results: 1}}
	}

	// These only read the bytes at the given arguments.
	onlyRead := ir.Leak{OnlyRead: true}
	r.Helpers[abi.Memmove].Leaks = []ir.Leak{1: onlyRead}
	r.Helpers[abi.Memequal].Leaks = []ir.Leak{0: onlyRead, 1: onlyRead}
	r.Helpers[abi.CmpString].Leaks = []ir.Leak{0: onlyRead, 2: onlyRead}
	r.Helpers[abi.BytesToString].Leaks = append(r.Helpers[abi.BytesToString].Leaks, onlyRead)

	// typedslicecopy(type, dst, n, src, n) may copy the elements at src to the heap.
	const src = 3
	r.Helpers[abi.TypedSliceCopy].Leaks = []ir.Leak{src: {Heap: ir.Contents}}
	return r
})

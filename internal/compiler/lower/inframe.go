package lower

import (
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// Many functions of the standard library have a variant that can leave a result in the
// caller's frame; see package inframe. Escape analysis decides which of the two is called:
//
//	r = csv.NewReader(in)    room = an object in the frame, or nil if r escapes
//	                         if room != nil { r = variant(room, sp, in) }
//	                         else { r = csv.NewReader(in) }

// frameVariant returns the variant of fn, a function of the host that has type typ, or nil if it has none.
func (p *Program) frameVariant(linkerName string, fn *ir.Symbol, typ *concrete.Type) *ir.Symbol {
	if !p.Intrinsics || !p.process.HasFrameVariant(linkerName) {
		return nil
	}
	var room, caller ir.Leak
	results := typ.Results()
	moved := slices.IndexFunc(results, takesRoom)
	room.AddResults(ir.Itself, countPieces(results[:moved]), results[moved].NumPieces())

	// It keeps of the arguments what the function does.
	arguments := fn.Leaks
	if arguments == nil {
		arguments = slices.Repeat([]ir.Leak{{Heap: ir.Itself}}, countPieces(typ.Params()))
	}
	variant := p.unit.External(object.FrameVariant, linkerName)
	variant.Leaks = append([]ir.Leak{room, caller}, arguments...)
	return variant
}

// takesRoom reports whether a variant moves a result of type t, if it is the first such.
func takesRoom(t *concrete.Type) bool {
	return t.Kind == reflect.Pointer || t.Kind == reflect.String || t.Kind == reflect.Slice
}

func countPieces(list []*concrete.Type) (n int) {
	for _, t := range list {
		n += t.NumPieces()
	}
	return n
}

// newRoom returns the room for a result of type t.
func (f *function) newRoom(t *concrete.Type) *ir.Value {
	name := "the new " + t.String()
	switch t.Kind {
	case reflect.String:
		return f.NewScratch(f.Basic(reflect.Uint8).Array(abi.TextRoom), name)
	case reflect.Slice:
		return f.NewScratch(f.Basic(reflect.Uint64).Array(abi.SliceRoom/abi.PtrSize), name)
	}
	return f.NewObject(t.Elem(), "the new "+t.Elem().String(), ir.Optional)
}

// callWithRoom calls c or its variant. All of its results are of split types.
func (f *function) callWithRoom(c callee, args []value) []value {
	results := c.typ.Results()
	pointer := f.Basic(reflect.UnsafePointer)
	room := f.newRoom(results[slices.IndexFunc(results, takesRoom)])
	escapes := f.NewBlock()
	f.JumpIf(ir.Eq, room, f.Nil(), escapes)

	// The stack pointer is no ir.Ptr, as nothing keeps it. It is read anew for each use.
	caller := f.ValueOf(f.Basic(reflect.Uintptr), f.F.Base(ir.OpOutArgs))
	params := append([]*concrete.Type{pointer, caller.Type}, c.typ.Params()...)
	variant := directCallee(f.p.Types.Func(params, results, false), c.variant)
	pieces := irgen.Flatten(nil, f.emitCall(variant, append([]value{f.ValueOf(pointer, room), caller}, args...)))
	onHeap := func() []*ir.Value { return irgen.Flatten(nil, f.emitCall(directCallee(c.typ, c.sym), args)) }
	return irgen.Unflatten(results, f.Join(pieces, escapes, onHeap))
}

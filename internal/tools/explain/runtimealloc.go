package explain

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/object/abi"
)

// noteRuntimeAllocations notes the memory that the runtime allocates for make, append
// and map literals, which escape analysis has no say in. Such an expression allocates
// if its line still calls the runtime's helper after optimisation.
func (e *explainer) noteRuntimeAllocations() {
	called := make(map[callKey]bool) // in any instance of the function
	for key := range e.callIndex.remaining {
		key.fn = ""
		called[key] = true
	}
	// Where there may be room in the frame, the object's own note tells it all.
	hasBuffer := make(map[token.Pos]bool)
	for _, o := range e.objectList {
		if o.buffer {
			hasBuffer[o.site.Pos] = true
		}
	}
	for cur := range e.syntax.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil)) {
		x := cur.Node().(ast.Expr)
		pos := openingBracket(x)
		if hasBuffer[pos] {
			continue
		}
		at := e.fset.Position(pos)
		l := line{file: at.Filename, number: int32(at.Line)}
		isCalled := func(h abi.Helper) bool {
			return called[callKey{line: l, op: ir.OpCall, callee: h.String()}]
		}
		helpers, text := e.runtimeAllocation(x)
		if slices.ContainsFunc(helpers, isCalled) {
			e.note(lower.Site{Pos: x.Pos()}, KindHeap, "%s", text)
		}
	}
}

// openingBracket returns the position that lowering gives to a call or a composite literal.
func openingBracket(x ast.Expr) token.Pos {
	if call, ok := x.(*ast.CallExpr); ok {
		return call.Lparen
	}
	return x.(*ast.CompositeLit).Lbrace
}

// runtimeAllocation returns the helpers that x may allocate with, and what to say if it does.
func (e *explainer) runtimeAllocation(x ast.Expr) ([]abi.Helper, string) {
	call, isCall := x.(*ast.CallExpr)
	if isCall && e.callsBuiltin(call, "append") {
		return []abi.Helper{abi.GrowSlice}, "append moves the elements to a larger array on the heap if there is no room"
	}
	if isCall && !e.callsBuiltin(call, "make") {
		return nil, ""
	}
	switch e.pkg.Info.TypeOf(x).Underlying().(type) {
	case *types.Map:
		return []abi.Helper{abi.MakeMap, abi.MakeMapSmall}, "the runtime makes the map on the heap"
	case *types.Chan:
		return []abi.Helper{abi.MakeChan}, "the runtime makes the channel on the heap"
	case *types.Slice, *types.Interface: // the latter is the constraint of a type parameter
		if isCall {
			return []abi.Helper{abi.MakeSlice}, "the slice's array goes to the heap, as its size is not a small constant"
		}
	}
	return nil, ""
}

func (e *explainer) callsBuiltin(call *ast.CallExpr, name string) bool {
	id, _ := ast.Unparen(call.Fun).(*ast.Ident)
	_, isBuiltin := e.pkg.Info.Uses[id].(*types.Builtin)
	return isBuiltin && id.Name == name
}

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

// A line is a position as the IR has it, in one function.
type line struct {
	in   string // the function's name
	file string
	n    int32
}

// A callKey identifies the calls of one function on a line, or its indirect calls of one kind.
type callKey struct {
	line
	op     ir.Op
	callee string
}

// remnants is what inlining has left of the calls in the source.
type remnants struct {
	calls   map[callKey]int   // that are still made
	inlined map[line][]string // the functions that are inlined there
	later   map[line][]lateInline
}

// A lateInline is a call that could be inlined only once its own function had
// been, since the caller knows more: which closure it passes, say.
type lateInline struct{ callee, in string }

func newRemnants() remnants {
	return remnants{make(map[callKey]int), make(map[line][]string), make(map[line][]lateInline)}
}

func (r remnants) add(f *ir.Func) {
	lineOf := func(pos ir.Pos) (l line, own bool) {
		site := f.Sites[pos.Site]
		if site.Frame < 0 {
			return line{f.Sym.Name, site.File, pos.Line}, true
		}
		return line{f.Inlined[site.Frame].Name, site.File, pos.Line}, false
	}
	for v := range f.All {
		if l, own := lineOf(v.Pos); own && v.Op == ir.OpCall {
			r.calls[callKey{l, v.Op, v.Sym.Name}]++
		} else if own && v.Op.IsCall() {
			r.calls[callKey{l, v.Op, ""}]++
		}
	}
	for _, in := range f.Inlined {
		switch l, own := lineOf(in.Call); {
		case own:
			r.inlined[l] = append(r.inlined[l], in.Name)
		case !slices.Contains(r.inlined[l], in.Name) && !slices.ContainsFunc(r.later[l], func(old lateInline) bool { return old.callee == in.Name }):
			r.later[l] = append(r.later[l], lateInline{in.Name, f.Sym.Name})
		}
	}
}

// inline reports whether any of the calls that key stands for was inlined. For
// indirect ones, that is so if a function has been inlined that no call names.
func (r remnants) inline(key callKey, written map[callKey]int) bool {
	return slices.ContainsFunc(r.inlined[key.line], func(name string) bool {
		return name == key.callee || key.callee == "" && written[callKey{key.line, ir.OpCall, name}] == 0
	})
}

func (e *explainer) lineOf(at lower.Site) line {
	pos := e.fset.Position(at.Pos)
	return line{at.In.Name, pos.Filename, int32(pos.Line)}
}

func (e *explainer) keyOf(c lower.Call) callKey {
	key := callKey{line: e.lineOf(c.Site), op: c.Op}
	if c.Op == ir.OpCall {
		key.callee = c.Sym.Name
	}
	return key
}

// noteRemnants notes what only the optimised functions show.
func (e *explainer) noteRemnants() {
	for _, c := range e.calls {
		l := e.lineOf(c.Site)
		for _, late := range e.remnants.later[l] {
			if c.Op != ir.OpCall || c.Sym.Name == late.callee {
				e.note(lower.Site{Pos: c.Pos}, KindInline, "where %s is inlined in %s, %s is inlined here too", e.local(l.in), e.local(late.in), e.local(late.callee))
			}
		}
	}
	e.noteRuntimeAllocations()
}

// noteRuntimeAllocations notes the memory that the runtime makes, which escape analysis has no say in.
func (e *explainer) noteRuntimeAllocations() {
	called := make(map[callKey]bool) // in any function
	for key := range e.remnants.calls {
		key.in = ""
		called[key] = true
	}
	// Where there may be room in the frame, the object's own note tells it all.
	told := make(map[token.Pos]bool)
	for _, o := range e.order {
		told[o.site.Pos] = told[o.site.Pos] || o.buffer
	}
	for cur := range e.syntax.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil)) {
		x := cur.Node().(ast.Expr)
		helpers, text := e.runtimeAllocation(x)
		at := e.fset.Position(opening(x))
		isCalled := func(h abi.Helper) bool {
			return called[callKey{line{"", at.Filename, int32(at.Line)}, ir.OpCall, h.String()}]
		}
		if !told[opening(x)] && slices.ContainsFunc(helpers, isCalled) {
			e.note(lower.Site{Pos: x.Pos()}, KindHeap, "%s", text)
		}
	}
}

// opening returns the position that lowering gives to a call or a composite literal.
func opening(x ast.Expr) token.Pos {
	if call, ok := x.(*ast.CallExpr); ok {
		return call.Lparen
	}
	return x.(*ast.CompositeLit).Lbrace
}

// runtimeAllocation returns the functions that x may allocate with, and what to say if it does.
func (e *explainer) runtimeAllocation(x ast.Expr) ([]abi.Helper, string) {
	if call, ok := x.(*ast.CallExpr); ok {
		id, _ := ast.Unparen(call.Fun).(*ast.Ident)
		if builtin, _ := e.pkg.Info.Uses[id].(*types.Builtin); builtin == nil || id.Name != "make" && id.Name != "append" {
			return nil, ""
		} else if id.Name == "append" {
			return []abi.Helper{abi.GrowSlice}, "append moves the elements to a larger array on the heap if there is no room"
		}
	}
	switch _, isLiteral := x.(*ast.CompositeLit); e.pkg.Info.TypeOf(x).Underlying().(type) {
	case *types.Map:
		return []abi.Helper{abi.MakeMap, abi.MakeMapSmall}, "the runtime makes the map on the heap"
	case *types.Chan:
		return []abi.Helper{abi.MakeChan}, "the runtime makes the channel on the heap"
	case *types.Slice, *types.Interface: // the constraint of a type parameter
		if !isLiteral {
			return []abi.Helper{abi.MakeSlice}, "the slice's array goes to the heap, as its size is not a small constant"
		}
	}
	return nil, ""
}

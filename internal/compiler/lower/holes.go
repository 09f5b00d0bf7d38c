package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// A large literal that initialises a package-level variable is seldom static throughout: one
// call in a generated table spoils that. As in gc, what is static is written down all the same,
// and code fills the holes, in the order of the source:
//
//	var ops = []op{{"add", 1}, {"sub", cost()}}    ops:    &static, 2, 2
//	                                               static: "add", 1, "sub", 0
//	                                               init:   static[1].cost = cost()

// minHoled is how many elements a literal must have to be written with holes. A smaller one
// gains little, and is better off on the heap, where it is freed once the variable changes.
const minHoled = 16

// A holeFiller emits the code for the holes in the data of one package.
type holeFiller struct {
	refs map[*ir.Symbol]*dataRef // of the data that have had a hole

	// pointees has the pointer variables whose values are static, with what they point to. To
	// read one is static too, until the initialisers first run code that might assign to it.
	pointees map[*types.Var]*ir.Symbol
	hasRun   bool
}

func newHoleFiller() *holeFiller {
	return &holeFiller{refs: make(map[*ir.Symbol]*dataRef), pointees: make(map[*types.Var]*ir.Symbol)}
}

// isWorthHoles reports whether e is a large literal or the address of one.
func (f *function) isWorthHoles(e ast.Expr) bool {
	if f.dataLiteral(e) == nil {
		return false
	}
	elements := 0
	ast.Inspect(e, func(n ast.Node) bool {
		if lit, ok := n.(*ast.CompositeLit); ok {
			elements += len(lit.Elts)
		}
		_, isFunc := n.(*ast.FuncLit)
		return !isFunc && elements < minHoled
	})
	return elements >= minHoled
}

// dataLiteral returns the struct, array or slice literal that e is, or whose address it takes, or nil.
func (s *scope) dataLiteral(e ast.Expr) *ast.CompositeLit {
	e = ast.Unparen(e)
	if address, ok := e.(*ast.UnaryExpr); ok && address.Op == token.AND {
		e = ast.Unparen(address.X)
	}
	lit, ok := e.(*ast.CompositeLit)
	if !ok || s.literalType(lit).Kind == reflect.Map {
		return nil
	}
	return lit
}

// noteStatic records that the variable obj starts out as the datum says.
func (h *holeFiller) noteStatic(obj *types.Var, t *concrete.Type, datum *ir.Symbol) {
	if t.Kind == reflect.Pointer && len(datum.Data.Refs) == 1 {
		h.pointees[obj] = datum.Data.Refs[0].Sym
	}
}

// noteCode records that e is evaluated by code. Only through a call, or a goroutine that
// one has started, can a variable change.
func (h *holeFiller) noteCode(s *scope, e ast.Expr) {
	if h.hasRun {
		return
	}
	ast.Inspect(e, func(n ast.Node) bool {
		call, isCall := n.(*ast.CallExpr)
		h.hasRun = h.hasRun || isCall && !s.info.Types[call.Fun].IsType()
		_, isFunc := n.(*ast.FuncLit)
		return !isFunc && !h.hasRun
	})
}

// putHole gives c the value of e, if that is neither static nor a literal, and reports whether it was such.
func (w staticWriter) putHole(c cell, e ast.Expr) bool {
	f, h := w.f, w.holes
	if h == nil || f.dataLiteral(e) != nil || f.isStatic(e, c.typ, true) {
		return false
	}
	pointee := h.pointees[f.loadedGlobal(e)]
	if pointee != nil && !h.hasRun && c.typ.Kind == reflect.Pointer {
		c.pointTo(pointee)
		return true
	}

	x := w.evaluate(e, c.typ)
	ref := h.refs[c.sym]
	if ref == nil {
		ref = f.p.policy.reference(c.sym)
		h.refs[c.sym] = ref
	}
	f.StoreValue(irgen.Memory(c.typ, ref.address(&f.Builder)).Plus(c.offset), x)
	return true
}

// evaluate emits the code for one hole, as if that were a statement.
func (w staticWriter) evaluate(e ast.Expr, t *concrete.Type) value {
	f := w.f
	w.holes.noteCode(f.scope, e)
	f.at(e.Pos())
	f.splitLiteral(e)
	return f.valuesAs([]ast.Expr{e}, []*concrete.Type{t})[0]
}

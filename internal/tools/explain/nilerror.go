package explain

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// noteNilErrors warns where a function may return a nil pointer as an error,
// which its caller will find unequal to nil.
func (e *explainer) noteNilErrors() {
	n := &nilness{
		info:    e.pkg.Info,
		decls:   make(map[types.Object]inspector.Cursor),
		visited: make(map[assignment]bool),
	}
	for cur := range e.syntax.Preorder((*ast.FuncDecl)(nil)) {
		name := cur.Node().(*ast.FuncDecl).Name
		n.decls[n.info.Defs[name]] = cur
	}
	errorType := types.Universe.Lookup("error").Type()
	for ret := range e.syntax.Preorder((*ast.ReturnStmt)(nil)) {
		results := n.signature(enclosingFunc(ret)).Results()
		for i := range results.Len() {
			if !types.Identical(results.At(i).Type(), errorType) {
				continue
			}
			clear(n.visited)
			if pointer := n.returned(ret, i); pointer != nil {
				e.noteNilError(ret.Node().Pos(), pointer)
			}
		}
	}
}

func (e *explainer) noteNilError(pos token.Pos, pointer types.Type) {
	name := types.TypeString(pointer, types.RelativeTo(e.pkg.Types))
	n := e.note(lower.Site{Pos: pos}, KindWarning, "this may return a nil %s as an error, which is then not equal to nil", name)
	n.Details = []string{"the interface has a type even if the pointer is nil; for success, return nil itself"}
	n.diagram = drawTypedNil(name)
}

func drawTypedNil(pointer string) *diagram.Diagram {
	d := new(diagram.Diagram)
	words := d.Box("error", diagram.Anywhere)
	tab := d.Box("itab", diagram.Anywhere)
	words.Arrow(tab, "itab", "not nil")
	words.Row("data", "nil")
	tab.Row("inter", "error")
	tab.Row("type", pointer)
	return d
}

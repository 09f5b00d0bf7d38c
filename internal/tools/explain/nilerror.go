package explain

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// noteNilErrors warns where a function may return a nil pointer as an error,
// which its caller will find unequal to nil.
func (e *explainer) noteNilErrors() {
	n := &nilness{info: e.pkg.Info, decls: make(map[types.Object]inspector.Cursor), asked: make(map[question]bool)}
	for cur := range e.syntax.Preorder((*ast.FuncDecl)(nil)) {
		n.decls[n.info.Defs[cur.Node().(*ast.FuncDecl).Name]] = cur
	}
	errorType := types.Universe.Lookup("error").Type()
	for cur := range e.syntax.Preorder((*ast.ReturnStmt)(nil)) {
		results := n.signature(function(cur)).Results()
		for i := range results.Len() {
			if !types.Identical(results.At(i).Type(), errorType) {
				continue
			}
			clear(n.asked)
			if pointer := n.returned(cur, i); pointer != nil {
				name := types.TypeString(pointer, types.RelativeTo(e.pkg.Types))
				note := e.note(lower.Site{Pos: cur.Node().Pos()}, KindWarning, "this may return a nil %s as an error, which is then not equal to nil", name)
				note.Details = []string{"the interface has a type even if the pointer is nil; for success, return nil itself"}
				note.diagram = drawTypedNil(name)
			}
		}
	}
}

func drawTypedNil(pointer string) *diagram.Diagram {
	d := new(diagram.Diagram)
	words, tab := d.Box("error", diagram.Anywhere), d.Box("itab", diagram.Anywhere)
	words.Arrow(tab, "itab", "not nil")
	words.Row("data", "nil")
	tab.Row("inter", "error")
	tab.Row("type", pointer)
	return d
}

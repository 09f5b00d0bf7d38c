package journal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// An edit replaces a range of a text.
type edit struct {
	start, end token.Pos
	text       string
}

// newClause gives an empty switch a place for statements.
const newClause = "default: "

// useUnused returns a file in which Go does not object to the variables and labels that
// are declared at the given offsets. A variable gets a "_ = x", and a label goes.
func useUnused(text string, offsets []int) (string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	var edits []edit
	for _, offset := range offsets {
		pos := file.FileStart + token.Pos(offset)
		path, _ := astutil.PathEnclosingInterval(file, pos, pos+1)
		if name, ok := path[0].(*ast.Ident); ok {
			edits = append(edits, use(name, path[1:]))
		}
	}

	// Going backwards keeps the earlier positions valid.
	slices.SortStableFunc(edits, func(x, y edit) int { return int(x.start - y.start) })
	edits = slices.Compact(edits)
	for i, e := range slices.Backward(edits) {
		if i > 0 && edits[i-1].start == e.start {
			e.text = ";" + strings.TrimPrefix(e.text, newClause) // a switch needs only one
		}
		text = text[:e.start-file.FileStart] + e.text + text[e.end-file.FileStart:]
	}
	return text, nil
}

// use returns the edit for one name. The nodes around it are in path, the innermost first.
func use(name *ast.Ident, path []ast.Node) edit {
	if label, ok := path[0].(*ast.LabeledStmt); ok {
		return edit{start: name.Pos(), end: label.Colon + 1}
	}
	stmt := "_ = " + name.Name
	after := func(opener token.Pos) edit { return edit{start: opener + 1, end: opener + 1, text: stmt + ";"} }
	inFirstClause := func(body *ast.BlockStmt) edit {
		if len(body.List) == 0 {
			return edit{start: body.Rbrace, end: body.Rbrace, text: newClause + stmt}
		}
		return after(body.List[0].(*ast.CaseClause).Colon)
	}

	// A variable that a header declares is used in the body, and any other after its declaration.
	i := slices.IndexFunc(path, func(n ast.Node) bool {
		_, isStmt := n.(ast.Stmt)
		return isStmt
	})
	declaration := path[i]
	if loop, ok := declaration.(*ast.RangeStmt); ok {
		return after(loop.Body.Lbrace)
	}
	switch parent := path[i+1].(type) {
	case *ast.IfStmt:
		return after(parent.Body.Lbrace)
	case *ast.ForStmt:
		return after(parent.Body.Lbrace)
	case *ast.SwitchStmt:
		return inFirstClause(parent.Body)
	case *ast.TypeSwitchStmt:
		return inFirstClause(parent.Body)
	case *ast.CommClause:
		if parent.Comm == declaration {
			return after(parent.Colon)
		}
	}
	return edit{start: declaration.End(), end: declaration.End(), text: ";" + stmt}
}

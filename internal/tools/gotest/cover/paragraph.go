package cover

import (
	"go/ast"
	"go/token"
	"go/version"
	"slices"

	"github.com/graftgo/graft/internal/source/modules"
)

// From Go 1.27, a line with nothing but comments and braces belongs to no block, unless it
// lies within a statement. Blocks are then also placed without regard to line directives.
var hasParagraphs = version.Compare(modules.Latest(), "go1.27") >= 0

// paragraphs splits the run of some statements at the lines that have no code. If there
// is no code at all, what remains is an empty run at its start.
func (f *file) paragraphs(whole run, statements []ast.Stmt) (runs []run) {
	lineOf := func(pos token.Pos) int { return f.lines.PositionFor(pos, false).Line }
	lastLine := 0 // that has code
	for t := range f.tokens(whole.start, whole.end) {
		if t.kind == token.LBRACE || t.kind == token.RBRACE {
			continue
		}
		surrounds := func(s ast.Stmt) bool { return s.Pos() < t.start && t.start < s.End() }
		followsGap := lineOf(t.start) > lastLine+1
		if runs == nil || followsGap && !slices.ContainsFunc(statements, surrounds) {
			runs = append(runs, run{start: t.start})
		}

		// So far, the paragraph takes in the whole of the token's last line.
		lastLine = lineOf(t.end)
		current := &runs[len(runs)-1]
		current.end = whole.end
		if lastLine < lineOf(whole.end) {
			current.end = f.lines.LineStart(lastLine + 1)
		}
	}
	if runs == nil {
		return []run{{start: whole.start, end: whole.start}}
	}
	for i, r := range runs {
		for _, s := range statements {
			if r.start <= s.Pos() && s.Pos() < r.end {
				runs[i].statements++
			}
		}
	}
	return runs
}

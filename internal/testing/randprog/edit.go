package randprog

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A program is source text that has been parsed and checked.
type program struct {
	text   []byte
	fset   *token.FileSet
	lines  *token.File
	file   *ast.File
	info   *types.Info
	errors []types.Error
	marks  map[int]*ast.Comment // the keep comments, by line
}

// A checker holds on to imported packages, which cost more to load than a program does to check.
type checker struct{ importer types.Importer }

func newChecker() *checker { return &checker{importer.Default()} }

// parse returns a program without its types, or nil if text does not parse.
func parse(text []byte) *program {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "random.go", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	p := &program{text: text, fset: fset, lines: fset.File(file.Pos()), file: file, marks: map[int]*ast.Comment{}}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if comment.Text == strings.TrimSpace(keep) || comment.Text == strings.TrimSpace(keepHeader) {
				p.marks[p.lines.Line(comment.Pos())] = comment
			}
		}
	}
	return p
}

// check returns nil if text does not parse.
func (c *checker) check(text []byte) *program {
	p := parse(text)
	if p == nil {
		return nil
	}
	p.info = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	config := types.Config{Importer: c.importer, Error: func(err error) { p.errors = append(p.errors, err.(types.Error)) }}
	config.Check("main", p.fset, []*ast.File{p.file}, p.info) // p.errors has the outcome
	return p
}

// kept reports whether n starts on a line that ends in a keep comment.
func (p *program) kept(n ast.Node) bool {
	mark := p.marks[p.lines.Line(n.Pos())]
	return mark != nil && mark.Text[1] == '/'
}

// inKeptHeader reports whether n is part of a loop header that is marked to keep.
func (p *program) inKeptHeader(n ast.Node) bool {
	mark := p.marks[p.lines.Line(n.End())]
	return mark != nil && n.End() <= mark.Pos()
}

// An edit replaces a range of a program's text.
type edit struct {
	from, to token.Pos
	text     string
}

func (p *program) slice(from, to token.Pos) []byte {
	return p.text[p.lines.Offset(from):p.lines.Offset(to)]
}

// remove deletes n with its comments, and the line too if nothing else is on it.
func (p *program) remove(n ast.Node) edit {
	e := edit{from: n.Pos(), to: n.End()}
	switch n := n.(type) {
	case *ast.FuncDecl:
		if n.Doc != nil {
			e.from = n.Doc.Pos()
		}
	case *ast.GenDecl:
		if n.Doc != nil {
			e.from = n.Doc.Pos()
		}
	}
	rest, _, found := bytes.Cut(p.text[p.lines.Offset(e.to):], []byte("\n"))
	if trimmed := bytes.TrimSpace(rest); found && (len(trimmed) == 0 || bytes.HasPrefix(trimmed, []byte("//"))) {
		e.to += token.Pos(len(rest) + 1)
	}
	return e
}

// apply returns the edited text. An edit that overlaps an earlier one is dropped.
func (p *program) apply(edits []edit) []byte {
	var text []byte
	at := p.file.FileStart
	for _, e := range slices.SortedStableFunc(slices.Values(edits), func(a, b edit) int { return cmp.Compare(a.from, b.from) }) {
		if e.from >= at {
			text = append(append(text, p.slice(at, e.from)...), e.text...)
			at = e.to
		}
	}
	return append(text, p.slice(at, p.file.FileEnd)...)
}

// enclosing returns the nodes around pos, innermost first.
func (p *program) enclosing(pos token.Pos) (path []ast.Node) {
	ast.Inspect(p.file, func(n ast.Node) bool {
		inside := n != nil && n.Pos() <= pos && pos < n.End()
		if inside {
			path = append(path, n)
		}
		return inside
	})
	slices.Reverse(path)
	return path
}

// repair follows an edit through: uses of what is gone are deleted, and names that have lost their last use
// are blanked. It returns nil if the program has any other kind of error.
func (c *checker) repair(text []byte) *program {
	for {
		p := c.check(text)
		if p == nil || len(p.errors) == 0 {
			return p
		}
		var edits []edit
		for _, err := range p.errors {
			if e, ok := p.fix(err); ok {
				edits = append(edits, e)
			}
		}
		if len(edits) == 0 {
			return nil
		}
		text = p.apply(edits)
	}
}

// fix returns an edit that removes the error. It tells errors apart by their text, as go/types exports no
// codes; a change of wording would make the shrinker weaker, not wrong.
func (p *program) fix(err types.Error) (edit, bool) {
	path := p.enclosing(err.Pos)
	if len(path) < 2 {
		return edit{}, false
	}
	switch msg := err.Msg; {
	case strings.Contains(msg, "imported and not used"):
		if decl := path[2].(*ast.GenDecl); len(decl.Specs) == 1 {
			return p.remove(decl), true
		}
		return p.remove(path[1]), true
	case strings.HasPrefix(msg, "label ") && strings.HasSuffix(msg, "not used"):
		if l, ok := path[1].(*ast.LabeledStmt); ok {
			return edit{l.Pos(), l.Colon + 1, ""}, true
		}
	case strings.Contains(msg, "declared and not used"):
		if a, ok := path[1].(*ast.AssignStmt); ok && isTypeSwitchGuard(a) {
			return edit{a.Pos(), a.Rhs[0].Pos(), ""}, true
		}
		return edit{path[0].Pos(), path[0].End(), "_"}, true
	case strings.HasPrefix(msg, "no new variables"):
		return edit{err.Pos, err.Pos + token.Pos(len(":=")), "="}, bytes.HasPrefix(p.slice(err.Pos, p.file.FileEnd), []byte(":="))
	case strings.HasPrefix(msg, "undefined: "):
		for i, n := range path[:len(path)-1] {
			if stmt, ok := n.(ast.Stmt); ok && slices.Contains(statements(path[i+1]), stmt) && !p.kept(stmt) {
				return p.remove(stmt), true
			}
		}
	}
	return edit{}, false
}

func isTypeSwitchGuard(a *ast.AssignStmt) bool {
	assert, ok := a.Rhs[0].(*ast.TypeAssertExpr)
	return ok && assert.Type == nil
}

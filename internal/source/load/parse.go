package load

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/source/typesize"
)

// A source is one Go file on its way through the loader.
type source struct {
	name string // in the loader's tree
	text []byte // dropped once parsed
	pos  *token.File
	ast  *ast.File
	errs ErrorList

	// These come from surveyFile.
	nodes int
	index typesize.File
}

func (s *source) isTest() bool { return strings.HasSuffix(s.name, "_test.go") }

// read reads a Go file. A #! line becomes a comment, so that no line moves.
func (l *loader) read(name string) (*source, error) {
	text, err := l.tree.ReadText(name)
	if bytes.HasPrefix(text, []byte("#!")) {
		copy(text, "//")
	}
	return &source{name: name, text: text}, err
}

// parse parses files side by side. It gives them their positions first, so
// that those do not depend on which finishes when.
func (l *loader) parse(files []*source) {
	for _, s := range files {
		s.pos = l.prog.Fset.AddFile(filepath.ToSlash(s.name), -1, len(s.text))
		l.prog.files = append(l.prog.files, s.pos)
		l.size += len(s.text)
	}
	work := make(chan *source, len(files))
	for _, s := range files {
		work <- s
	}
	close(work)
	drain := func() {
		for s := range work {
			if l.ctx.Err() == nil {
				l.parseFile(s)
			}
		}
	}
	var wg sync.WaitGroup
	for range min(len(files), runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(drain)
	}
	drain()
	wg.Wait()
}

// unnamed is what the parser is told that a file is called. With a directory in
// the name it would resolve the names in line directives, which gc leaves alone.
const unnamed = "\x00"

func (l *loader) parseFile(s *source) {
	// Comments matter only as directives and as the output of examples.
	mode := parser.SkipObjectResolution
	if s.isTest() || hasDirectives(s.text) {
		mode |= parser.ParseComments
	}

	// The parser insists on adding the file itself, so it gets a set of its own
	// whose next position is the one reserved in the real set.
	scratch := token.NewFileSet()
	if base := s.pos.Base(); base > scratch.Base() {
		scratch.AddFile("", base-1, 0)
	}
	file, err := parser.ParseFile(scratch, unnamed, s.text, mode)
	s.ast = file
	s.copyLines(scratch.File(file.FileStart))

	if list, ok := err.(scanner.ErrorList); ok {
		list.RemoveMultiples()
		for _, e := range list {
			s.errs = append(s.errs, l.prog.Errorf(s.pos.Pos(e.Pos.Offset), "%s", syntaxMessage(e.Msg)))
		}
	}
	s.text = nil
	if s.errs == nil {
		l.surveyFile(s)
	}
}

func hasDirectives(text []byte) bool {
	return bytes.Contains(text, []byte("//go:")) ||
		bytes.Contains(text, []byte("//line ")) ||
		bytes.Contains(text, []byte("/*line "))
}

// copyLines gives s the line table and the line directives that the parser
// recorded in from.
func (s *source) copyLines(from *token.File) {
	s.pos.SetLines(from.Lines())
	for _, group := range s.ast.Comments {
		for _, c := range group.List {
			if !strings.HasPrefix(c.Text[2:], "line ") {
				continue
			}
			// A comment's text has lost its carriage returns; find its true end.
			closer := "\n"
			if c.Text[1] == '*' {
				closer = "*/"
			}
			start := from.Offset(c.Pos())
			n := bytes.Index(s.text[start:], []byte(closer))
			if n < 0 {
				continue
			}
			end := start + n + len(closer)
			p := from.Position(from.Pos(end))
			switch p.Filename {
			case unnamed:
				p.Filename = s.pos.Name()
			case "":
				p.Filename = "??"
			}
			s.pos.AddLineColumnInfo(end, filepath.ToSlash(p.Filename), p.Line, p.Column)
		}
	}
}

// syntaxMessage brings a message of go/parser close to what gc's own parser
// says of the same mistake.
func syntaxMessage(msg string) string {
	for prefix, gc := range map[string]string{
		"string literal not terminated":     "newline in string",
		"raw string literal not terminated": "string not terminated",
		"rune literal not terminated":       "newline in rune literal",
		"expected declaration":              "syntax error: non-declaration statement outside function body",
		"exceeded max nesting depth":        tooDeep,
		"expected 'package'":                msg, // the go command reports this one, with go/parser
	} {
		if strings.HasPrefix(msg, prefix) {
			return gc
		}
	}
	if where, ok := strings.CutPrefix(msg, "missing ',' before newline in "); ok {
		closer := ")"
		if where == "composite literal" {
			closer = "}"
		}
		return "syntax error: unexpected newline in " + where + "; possibly missing comma or " + closer
	}
	m := regexp.MustCompile(`^expected (.+?), found (.+)$`).FindStringSubmatch(msg)
	if m == nil {
		return "syntax error: " + msg
	}
	want, found := strings.Trim(m[1], "'"), strings.Trim(m[2], "'")
	switch {
	case found == "EOF" || found == "newline":
	case token.IsKeyword(found):
		found = "keyword " + found
	case token.IsIdentifier(found):
		found = "name " + found
	case found == m[2]:
		found = "literal " + found
	}
	switch want {
	case ";":
		return "syntax error: unexpected " + found + " at end of statement"
	case "operand":
		want = "expression"
	case "IDENT":
		want = "name"
	}
	return "syntax error: unexpected " + found + ", expected " + want
}

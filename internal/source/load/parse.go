package load

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/source/typesize"
)

// A source is one Go file on its way through the loader.
type source struct {
	name string // in the loader's tree
	text []byte // dropped once parsed, unless it may have to be parsed again
	pos  *token.File
	ast  *ast.File
	errs ErrorList

	// These come from surveyFile.
	nodes int
	index typesize.File
}

func (s *source) isTest() bool { return strings.HasSuffix(s.name, "_test.go") }

// read reads a Go file.
func (l *loader) read(name string) (*source, error) {
	text, err := l.tree.ReadText(name)
	return newSource(name, text), err
}

// newSource takes over text. A #! line becomes a comment, so that no line moves.
func newSource(name string, text []byte) *source {
	if bytes.HasPrefix(text, []byte("#!")) {
		copy(text, "//")
	}
	return &source{name: name, text: text}
}

// parse parses files side by side. It gives them their positions first, so
// that those do not depend on which finishes when.
func (l *loader) parse(files []*source) {
	for _, s := range files {
		if s.pos == nil {
			s.pos = l.prog.addFile(filepath.ToSlash(s.name), len(s.text))
			l.size.Add(int64(len(s.text)))
		}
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
	// This goroutine is one of the workers, so a single file starts no other.
	var wg sync.WaitGroup
	for range min(len(files), runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(drain)
	}
	drain()
	wg.Wait()
}

// placeholderName is what the parser is told that a file is called. Given a name with a
// directory, it would resolve the names in line directives against that, and gc does not.
const placeholderName = "\x00"

// parseFile sets s.ast, and s.errs if the file has mistakes.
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
	file, err := parser.ParseFile(scratch, placeholderName, s.text, mode)
	s.ast = file
	s.copyLines(scratch.File(file.FileStart))

	if list, ok := err.(scanner.ErrorList); ok {
		list.RemoveMultiples()
		for _, e := range list {
			s.errs = append(s.errs, l.prog.Errorf(s.pos.Pos(e.Pos.Offset), "%s", syntaxMessage(e.Msg)))
		}
	}
	if l.cfg.Store == nil {
		s.text = nil
	}
	if s.errs == nil {
		l.surveyFile(s)
	}
}

// hasDirectives reports whether text may have a //go:, a //graft: or a line directive.
func hasDirectives(text []byte) bool {
	return bytes.Contains(text, []byte("//go:")) ||
		bytes.Contains(text, []byte("//graft:")) ||
		hasLineDirectives(text)
}

func hasLineDirectives(text []byte) bool {
	return bytes.Contains(text, []byte("//line ")) || bytes.Contains(text, []byte("/*line "))
}

// copyLines gives s the line table and the line directives that the parser
// recorded in from.
func (s *source) copyLines(from *token.File) {
	s.pos.SetLines(from.Lines())
	for _, group := range s.ast.Comments {
		for _, c := range group.List {
			if strings.HasPrefix(c.Text[len("//"):], "line ") {
				s.copyLineDirective(from, c)
			}
		}
	}
}

// copyLineDirective copies what the directive c says. A token.File does not list its
// directives, so this asks for the position of the first byte that c applies to.
func (s *source) copyLineDirective(from *token.File, c *ast.Comment) {
	// A comment's text has lost its carriage returns, so look for its end in the file.
	closer := "\n"
	if strings.HasPrefix(c.Text, "/*") {
		closer = "*/"
	}
	start := from.Offset(c.Pos())
	length := bytes.Index(s.text[start:], []byte(closer))
	if length < 0 {
		return
	}
	end := start + length + len(closer)

	p := from.Position(from.Pos(end))
	switch p.Filename {
	case placeholderName:
		p.Filename = s.pos.Name()
	case "":
		p.Filename = "??" // as in gc
	}
	s.pos.AddLineColumnInfo(end, filepath.ToSlash(p.Filename), p.Line, p.Column)
}

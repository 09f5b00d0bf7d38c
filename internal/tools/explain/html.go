package explain

import (
	_ "embed"
	"go/scanner"
	"go/token"
	"html/template"
	"io"
	"slices"
	"strings"
)

//go:embed page.html
var pageTemplate string

// The types below are what the template sees.

type page struct {
	*Report
	Counts   []count
	Sections []*section
}

// A count says how many notes of a kind there are.
type count struct {
	Kind Kind
	N    int
}

// A section is a declaration with its notes, or a run of declarations that have none.
type section struct {
	File  string // the file's name, in its first section only
	Lines []sourceLine
	Cards []card
}

type sourceLine struct {
	N     int
	Spans []span
	Cards []card
}

// A span is some source, and its class for colouring.
type span struct{ Class, Text string }

// A card is a note as the page shows it.
type card struct {
	*Note
	ID   int
	SVG  template.HTML
	Open bool // the diagram shows at first
}

// WriteHTML writes a page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := &page{Report: r}
	counts := make(map[Kind]int)
	id := 0
	for _, file := range r.Files {
		lines := highlight(file.lines)
		for _, n := range file.Notes {
			id++
			counts[n.Kind]++
			line := &lines[n.Line-1]
			line.Cards = append(line.Cards, newCard(n, id))
		}
		p.Sections = append(p.Sections, file.sections(lines)...)
	}
	for _, kind := range Kinds {
		if counts[kind] > 0 {
			p.Counts = append(p.Counts, count{kind, counts[kind]})
		}
	}
	return t.Execute(w, p)
}

func newCard(n *Note, id int) card {
	c := card{Note: n, ID: id}
	if n.diagram != nil {
		c.SVG = template.HTML(n.diagram.SVG()) // it escapes all its text
		// Every call of fmt.Println has conversions to any, and they look alike.
		// So of the conversions, only those that involve an itab start out open.
		c.Open = n.Kind != KindConversion || n.diagram.Boxes[1].Title == "itab"
	}
	return c
}

// sections cuts the lines of f before each declaration, and joins the neighbours that
// have no notes.
func (f *File) sections(lines []sourceLine) (all []*section) {
	start := 1
	for _, end := range append(slices.Clone(f.decls), len(lines)+1) {
		// The capacity is cut too, so that joining cannot write into lines.
		s := &section{Lines: lines[start-1 : end-1 : end-1]}
		for _, line := range s.Lines {
			s.Cards = append(s.Cards, line.Cards...)
		}
		last := len(all) - 1
		if last >= 0 && s.Cards == nil && all[last].Cards == nil {
			all[last].Lines = append(all[last].Lines, s.Lines...)
		} else {
			all = append(all, s)
		}
		start = end
	}
	all[0].File = f.Name
	return all
}

// highlight cuts source into spans for syntax colouring.
func highlight(text []string) []sourceLine {
	lines := []sourceLine{{N: 1}}
	add := func(class, text string) {
		for i, part := range strings.Split(text, "\n") {
			if i > 0 {
				lines = append(lines, sourceLine{N: len(lines) + 1})
			}
			if part != "" {
				line := &lines[len(lines)-1]
				line.Spans = append(line.Spans, span{class, part})
			}
		}
	}
	source := strings.Join(text, "\n")
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	done := 0 // the source before this offset has been added
	for {
		pos, tok, lit := s.Scan()
		if tok == token.EOF {
			break
		}
		class := classOf(tok)
		start := file.Offset(pos)
		if class == "" || start < done {
			continue
		}
		add("", source[done:start])
		done = start + len(lit)
		add(class, source[start:done])
	}
	add("", source[done:])
	return lines
}

// classOf returns the CSS class that page.html has for a token, or "" for plain text.
func classOf(tok token.Token) string {
	switch {
	case tok == token.COMMENT:
		return "c"
	case tok.IsKeyword():
		return "k"
	case tok.IsLiteral() && tok != token.IDENT:
		return "l"
	}
	return ""
}

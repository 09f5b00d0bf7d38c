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

type count struct {
	Kind Kind
	N    int
}

// A section is a declaration with its notes, or a run of declarations that have none.
type section struct {
	File  string // if it is the file's first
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
	counts, id := make(map[Kind]int), 0
	for _, file := range r.Files {
		lines := colour(file.lines)
		for _, n := range file.Notes {
			id++
			counts[n.Kind]++
			lines[n.Line-1].Cards = append(lines[n.Line-1].Cards, newCard(n, id))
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
		c.Open = n.Kind != KindConversion || n.diagram.Boxes[1].Title == "itab"
	}
	return c
}

func (f *File) sections(lines []sourceLine) (all []*section) {
	start := 1
	for _, end := range append(slices.Clone(f.decls), len(lines)+1) {
		s := &section{Lines: lines[start-1 : end-1 : end-1]}
		for _, line := range s.Lines {
			s.Cards = append(s.Cards, line.Cards...)
		}
		if last := len(all) - 1; last >= 0 && s.Cards == nil && all[last].Cards == nil {
			all[last].Lines = append(all[last].Lines, s.Lines...)
		} else {
			all = append(all, s)
		}
		start = end
	}
	all[0].File = f.Name
	return all
}

// colour cuts source into spans.
func colour(text []string) []sourceLine {
	lines := []sourceLine{{N: 1}}
	add := func(class, text string) {
		for i, part := range strings.Split(text, "\n") {
			if i > 0 {
				lines = append(lines, sourceLine{N: len(lines) + 1})
			}
			if line := &lines[len(lines)-1]; part != "" {
				line.Spans = append(line.Spans, span{class, part})
			}
		}
	}
	source := strings.Join(text, "\n")
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	done := 0
	for pos, tok, lit := s.Scan(); tok != token.EOF; pos, tok, lit = s.Scan() {
		class := ""
		switch {
		case tok == token.COMMENT:
			class = "c"
		case tok.IsKeyword():
			class = "k"
		case tok.IsLiteral() && tok != token.IDENT:
			class = "l"
		}
		if start := file.Offset(pos); class != "" && start >= done {
			add("", source[done:start])
			done = start + len(lit)
			add(class, source[start:done])
		}
	}
	add("", source[done:])
	return lines
}

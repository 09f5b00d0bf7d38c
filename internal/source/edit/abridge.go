package edit

import "bytes"

// Most of a large file is functions that an edit has not touched, and to parse them again would
// take longer than all else. So the parser is given the file with only the line breaks of their bodies:
//
//	func a() int {            func a() int {
//		return 1        ->
//	}                         }

// An Abridgement is the text of a file without the bodies of some functions.
type Abridgement struct {
	Text []byte
	cuts map[span]*Decl // the old declaration for each function that has lost its body
}

// A span is a range of offsets in the text of an Abridgement.
type span struct{ start, end int }

// Abridge cuts the bodies of those of the old declarations that text still has. They must be in their order.
func Abridge(text []byte, old []*Decl) *Abridgement {
	a := &Abridgement{cuts: make(map[span]*Decl)}
	for _, d := range old {
		fn := d.Func()
		if fn == nil || fn.Body == nil {
			continue
		}
		before, after, found := bytes.Cut(text, d.text)
		if !found {
			continue
		}
		a.Text = append(a.Text, before...)
		start := len(a.Text)
		bodyStart := fn.Body.Lbrace + 1 - fn.Pos()
		lineBreaks := bytes.Count(d.text[bodyStart:], []byte("\n"))
		a.Text = append(a.Text, d.text[:bodyStart]...)
		a.Text = append(a.Text, bytes.Repeat([]byte("\n"), lineBreaks)...)
		a.Text = append(a.Text, '}')
		a.cuts[span{start, len(a.Text)}] = d
		text = after
	}
	a.Text = append(a.Text, text...)
	return a
}

// Restore is given the declarations of a's text, and returns those that have lost their bodies. They get their
// own text back, so that they can be compared, but must not be checked or compiled.
//
// It fails if a cut was not from a function after all, but from a comment or a string, whose end it may have taken.
func (a *Abridgement) Restore(decls []*Decl) (bodiless []*Decl, ok bool) {
	for _, d := range decls {
		if old := a.cuts[span{d.lines.Offset(d.Node.Pos()), d.lines.Offset(d.Node.End())}]; old != nil {
			d.text = old.text
			bodiless = append(bodiless, d)
		}
	}
	return bodiless, len(bodiless) == len(a.cuts)
}

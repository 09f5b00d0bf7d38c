// Package script reads and edits the lines in which a script names its modules:
//
//	#!/usr/bin/env graft
//	//graft:require example.com/m v1.2.3 // a comment may follow
//	package main
//
// It works on the bytes of the file as it was saved. An edit changes only those lines.
package script

import (
	"bytes"
	"fmt"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

const (
	prefix        = "//graft:"
	directive     = prefix + "require"
	byteOrderMark = "\uFEFF"
)

// A Line is one requirement. Its version may be a query, such as "latest".
type Line struct {
	module.Version
	Pos token.Position // of the comment
}

// Errorf returns an error at the position of l.
func (l Line) Errorf(format string, args ...any) error {
	return &scanner.Error{Pos: l.Pos, Msg: fmt.Sprintf(format, args...)}
}

// A File is the text of a script, and the requirements in it.
type File struct {
	Text  []byte
	Lines []Line
}

// Parse finds the requirements in the text of the named file. An error is a *scanner.Error.
// Mistakes in the Go source are left for the compiler to report.
func Parse(name string, text []byte) (*File, error) {
	f := &File{Text: text}
	source := Source(text)
	positions := token.NewFileSet().AddFile(name, -1, len(source))
	var s scanner.Scanner
	s.Init(positions, source, nil, scanner.ScanComments)
	inHeader := true
	for {
		pos, tok, comment := s.Scan()
		switch {
		case tok == token.EOF:
			return f, nil
		case tok != token.COMMENT:
			inHeader = false
		case strings.HasPrefix(comment, prefix):
			line := Line{Pos: positions.PositionFor(pos, false)}
			if err := f.add(line, comment, inHeader); err != nil {
				return nil, err
			}
		}
	}
}

// MayHaveDirective is a quick test that reports false only if Parse would find nothing in text.
func MayHaveDirective(text []byte) bool { return bytes.Contains(text, []byte(prefix)) }

// Source returns text as Go can read it: a #! line is a comment, and no byte has moved.
func Source(text []byte) []byte {
	source := bytes.Clone(text)
	first := bytes.TrimPrefix(source, []byte(byteOrderMark))
	if bytes.HasPrefix(first, []byte("#!")) {
		copy(first, "//")
	}
	return source
}

// add takes in a comment that starts with the prefix, at the position of line.
func (f *File) add(line Line, comment string, inHeader bool) error {
	words := strings.Fields(comment)
	isRemark := func(word string) bool { return strings.HasPrefix(word, "//") }
	if i := slices.IndexFunc(words[1:], isRemark); i >= 0 {
		words = words[:i+1]
	}
	switch {
	case words[0] != directive && !inHeader:
		return nil
	case words[0] != directive:
		return line.Errorf("unknown directive %s; the only one is %s", words[0], directive)
	case !inHeader:
		return line.Errorf("misplaced %s: it belongs above the package clause", directive)
	case len(words) != 3:
		return line.Errorf("usage: %s PATH VERSION", directive)
	}
	line.Version = module.Version{Path: words[1], Version: words[2]}
	if err := module.CheckPath(line.Path); err != nil {
		return line.Errorf("%v", err)
	}
	if first, ok := f.find(line.Path); ok {
		return line.Errorf("repeated %s for %s; the first is on line %d", directive, line.Path, first.Pos.Line)
	}
	f.Lines = append(f.Lines, line)
	return nil
}

func (f *File) find(path string) (Line, bool) {
	i := slices.IndexFunc(f.Lines, func(l Line) bool { return l.Path == path })
	if i < 0 {
		return Line{}, false
	}
	return f.Lines[i], true
}

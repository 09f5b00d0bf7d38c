package lineedit

import (
	"go/scanner"
	"go/token"
	"go/types"
	"strings"
)

// These are among the terminal's own eight colours, so that they suit its background.
const (
	green   = "\x1b[32m"
	yellow  = "\x1b[33m"
	magenta = "\x1b[35m"
	cyan    = "\x1b[36m"
	faint   = "\x1b[2m"
	plain   = "\x1b[0m"
)

// colour returns Go text, which need not be whole, with its tokens in colour.
// It writes newline, which stays plain, in place of each "\n".
func colour(text, newline string) string {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, scanner.ScanComments)

	var out strings.Builder
	done := 0
	previous := token.ILLEGAL
	for pos, tok, literal := s.Scan(); tok != token.EOF; pos, tok, literal = s.Scan() {
		style := styleOf(previous, tok, literal)
		previous = tok
		start := file.Offset(pos)
		if style == "" || start < done || !strings.HasPrefix(text[start:], literal) {
			continue
		}
		out.WriteString(strings.ReplaceAll(text[done:start], "\n", newline))
		out.WriteString(style + strings.ReplaceAll(literal, "\n", plain+newline+style) + plain)
		done = start + len(literal)
	}
	return out.String() + strings.ReplaceAll(text[done:], "\n", newline)
}

func styleOf(previous, tok token.Token, literal string) string {
	switch {
	case tok.IsKeyword():
		return magenta
	case tok == token.STRING || tok == token.CHAR:
		return green
	case tok == token.INT || tok == token.FLOAT || tok == token.IMAG:
		return yellow
	case tok == token.COMMENT:
		return faint
	case tok == token.IDENT && previous != token.PERIOD && types.Universe.Lookup(literal) != nil:
		return cyan
	}
	return ""
}

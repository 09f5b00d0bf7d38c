package repl

import (
	"fmt"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/graftgo/graft/internal/source/load"
)

// A span is some text, with the place where the user wrote it.
type span struct {
	text      string
	file      string
	line, col int
}

// whole returns all the text of an input.
func whole(in Input) span {
	text := strings.TrimPrefix(in.Text, "\uFEFF")
	if rest, ok := strings.CutPrefix(text, "#!"); ok {
		text = "//" + rest
	}
	// The name goes into comments.
	return span{text, strings.NewReplacer("*/", "*?", "\n", "?", "\r", "?").Replace(in.Name), 1, 1}
}

// from returns s without its first n bytes.
func (s span) from(n int) span {
	skipped := s.text[:n]
	if last := strings.LastIndexByte(skipped, '\n'); last >= 0 {
		s.line, s.col = s.line+strings.Count(skipped, "\n"), n-last
	} else {
		s.col += n
	}
	s.text = s.text[n:]
	return s
}

// upTo returns the first n bytes of s.
func (s span) upTo(n int) span {
	s.text = s.text[:n]
	return s
}

// mark returns a line directive that puts what follows it where s starts.
func (s span) mark() string { return fmt.Sprintf("/*line %s:%d:%d*/", s.file, s.line, s.col) }

// source returns s for use in a generated file, where it keeps its positions.
func (s span) source() string { return s.mark() + s.text }

func (s span) errorf(format string, args ...any) error {
	pos := token.Position{Filename: s.file, Line: s.line, Column: s.col}
	return load.ErrorList{{Pos: pos, Msg: fmt.Sprintf(format, args...)}}
}

// A lexeme is a token and its place.
type lexeme struct {
	tok    token.Token
	offset int
	depth  int // of the brackets around it
}

// A scan is the tokens of an input.
type scan struct {
	lexemes []lexeme
	open    bool // more lines could complete it
	broken  bool // the parser will object, whatever follows
	stray   int  // the index of a bracket that closes nothing, or -1
}

var closers = map[token.Token]token.Token{token.LPAREN: token.RPAREN, token.LBRACK: token.RBRACK, token.LBRACE: token.RBRACE}

func scanText(text string) scan {
	result := scan{stray: -1}
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), func(_ token.Position, msg string) {
		if msg == "comment not terminated" || msg == "raw string literal not terminated" {
			result.open = true
		} else {
			result.broken = true
		}
	}, 0)
	var awaited []token.Token
	for last := token.SEMICOLON; ; {
		pos, tok, _ := s.Scan()
		switch tok {
		case token.EOF:
			// The scanner supplies a semicolon wherever a statement can end.
			result.open = result.open || len(awaited) > 0 || last != token.SEMICOLON
			return result
		case token.RPAREN, token.RBRACK, token.RBRACE:
			if len(awaited) == 0 && !result.broken {
				result.stray = len(result.lexemes)
			}
			if len(awaited) == 0 || awaited[len(awaited)-1] != tok {
				result.broken = true
			} else {
				awaited = awaited[:len(awaited)-1]
			}
		}
		result.lexemes = append(result.lexemes, lexeme{tok, file.Offset(pos), len(awaited)})
		if closer, ok := closers[tok]; ok {
			awaited = append(awaited, closer)
		}
		last = tok
	}
}

// Incomplete reports whether text is the start of an input that needs more lines.
func Incomplete(text string) bool {
	s := scanText(whole(Input{Text: text}).text)
	// A directive belongs to the declaration below it.
	awaitsDecl := s.lexemes == nil && strings.HasPrefix(text, "//go:") && !strings.HasPrefix(text, "//go:build")
	return s.open && !s.broken || awaitsDecl
}

// A chunk is what the parser can take at once: a declaration or a package clause,
// or else some statements. It starts with the comments that come before it.
type chunk struct {
	span
	keyword token.Token // ILLEGAL for statements
}

// split cuts an input into chunks.
func split(all span) ([]chunk, error) {
	s := scanText(all.text)
	if s.stray >= 0 {
		stray := s.lexemes[s.stray]
		return nil, all.from(stray.offset).errorf("syntax error: unexpected %s", stray.tok)
	} else if s.open && !s.broken {
		return nil, all.from(len(strings.TrimRight(all.text, " \t\r\n"))).errorf("syntax error: unexpected EOF")
	}
	var chunks []chunk
	rest, start := all, 0 // rest begins at that offset
	cut := func(end int, keyword token.Token) {
		chunks = append(chunks, chunk{rest.upTo(end - start), keyword})
		rest, start = rest.from(end-start), end
	}
	for lexemes := s.lexemes; len(lexemes) > 0; {
		keyword, n := declKeyword(lexemes), 0
		// A semicolon in the header of a statement is never followed by a declaration.
		for n < len(lexemes) && !(lexemes[n].tok == token.SEMICOLON && lexemes[n].depth == 0 &&
			(keyword != token.ILLEGAL || declKeyword(lexemes[n+1:]) != token.ILLEGAL)) {
			n++
		}
		if n == len(lexemes) {
			cut(len(all.text), keyword)
			break
		}
		cut(min(lexemes[n].offset+1, len(all.text)), keyword)
		lexemes = lexemes[n+1:]
	}
	return chunks, nil
}

// declKeyword returns the keyword of the declaration that lexemes start with, or ILLEGAL.
func declKeyword(lexemes []lexeme) token.Token {
	at := func(i int) token.Token {
		if i < len(lexemes) {
			return lexemes[i].tok
		}
		return token.EOF
	}
	// after returns the index that follows the brackets which open at i.
	after := func(i int) int {
		for i++; i < len(lexemes) && lexemes[i].depth > 0; {
			i++
		}
		return i + 1
	}
	switch at(0) {
	case token.PACKAGE, token.IMPORT, token.CONST, token.TYPE, token.VAR:
		return at(0)
	case token.FUNC:
		if at(1) == token.IDENT {
			return token.FUNC
		}
		// "func (t T) M(" starts a method, and "func(t T) R {" a literal.
		if name := after(1); at(name) == token.IDENT {
			if at(name+1) == token.LPAREN || at(name+1) == token.LBRACK && at(after(name+1)) == token.LPAREN {
				return token.FUNC
			}
		}
	}
	return token.ILLEGAL
}

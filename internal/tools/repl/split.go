package repl

// This file cuts an input into chunks. Go's parser takes either declarations or
// statements, so the cut has to be made before parsing, from the tokens alone.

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

// inputSpan returns all the text of an input, without a byte order mark, and with a
// "#!" line made into a comment.
func inputSpan(in Input) span {
	text := strings.TrimPrefix(in.Text, "\uFEFF")
	if rest, ok := strings.CutPrefix(text, "#!"); ok {
		text = "//" + rest
	}
	// The name goes into line directives, and must not end or break one.
	file := strings.NewReplacer("*/", "*?", "\n", "?", "\r", "?").Replace(in.Name)
	return span{text: text, file: file, line: 1, col: 1}
}

// from returns s without its first n bytes.
func (s span) from(n int) span {
	skipped := s.text[:n]
	if last := strings.LastIndexByte(skipped, '\n'); last >= 0 {
		s.line += strings.Count(skipped, "\n")
		s.col = n - last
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

// lineDirective returns a line directive that puts what follows it where s starts.
func (s span) lineDirective() string { return fmt.Sprintf("/*line %s:%d:%d*/", s.file, s.line, s.col) }

// source returns s for use in a generated file, where it keeps its positions.
func (s span) source() string { return s.lineDirective() + s.text }

// errorf returns an error at the start of s.
func (s span) errorf(format string, args ...any) error {
	pos := token.Position{Filename: s.file, Line: s.line, Column: s.col}
	return load.ErrorList{{Pos: pos, Msg: fmt.Sprintf(format, args...)}}
}

// A lexeme is a token and its place.
type lexeme struct {
	tok    token.Token
	offset int
	depth  int // how many pairs of brackets are around it; a bracket is outside its own pair
}

// A scan is the tokens of an input, and what they tell about its syntax.
type scan struct {
	lexemes    []lexeme
	unfinished bool // it ends in the middle of something
	broken     bool // the parser will object, whatever follows
	stray      int  // the index of a bracket that closes nothing, or -1
}

// needsMore reports whether more lines are needed, and could complete the input.
func (s scan) needsMore() bool { return s.unfinished && !s.broken }

// closers maps each opening bracket to the one that closes it.
var closers = map[token.Token]token.Token{
	token.LPAREN: token.RPAREN,
	token.LBRACK: token.RBRACK,
	token.LBRACE: token.RBRACE,
}

func isCloser(tok token.Token) bool {
	return tok == token.RPAREN || tok == token.RBRACK || tok == token.RBRACE
}

func scanText(text string) scan {
	result := scan{stray: -1}
	onError := func(_ token.Position, msg string) {
		// Only these two kinds of token may go on in the next line.
		if msg == "comment not terminated" || msg == "raw string literal not terminated" {
			result.unfinished = true
		} else {
			result.broken = true
		}
	}
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), onError, 0)

	var awaited []token.Token // the closers of the open brackets, the innermost last
	last := token.SEMICOLON
	for {
		pos, tok, _ := s.Scan()
		if tok == token.EOF {
			break
		}
		if isCloser(tok) {
			if len(awaited) == 0 && !result.broken {
				result.stray = len(result.lexemes)
			}
			if len(awaited) > 0 && awaited[len(awaited)-1] == tok {
				awaited = awaited[:len(awaited)-1]
			} else {
				result.broken = true
			}
		}
		result.lexemes = append(result.lexemes, lexeme{tok: tok, offset: file.Offset(pos), depth: len(awaited)})
		if closer, ok := closers[tok]; ok {
			awaited = append(awaited, closer)
		}
		last = tok
	}
	// The scanner supplies a semicolon wherever a statement can end.
	if len(awaited) > 0 || last != token.SEMICOLON {
		result.unfinished = true
	}
	return result
}

// Incomplete reports whether text is the start of an input that needs more lines.
func Incomplete(text string) bool {
	s := scanText(inputSpan(Input{Text: text}).text)
	// A directive belongs to the declaration below it.
	awaitsDecl := s.lexemes == nil && strings.HasPrefix(text, "//go:") && !strings.HasPrefix(text, "//go:build")
	return s.needsMore() || awaitsDecl
}

// Parses reports whether text is a whole input without syntax errors.
func Parses(text string) bool {
	_, err := parse(inputSpan(Input{Name: "input", Text: text}))
	return err == nil
}

// noKeyword stands for the keyword of a declaration where there is a statement instead.
const noKeyword = token.ILLEGAL

// A chunk is what the parser can take at once: a declaration or a package clause,
// or else some statements. It starts with the comments that come before it.
type chunk struct {
	span
	keyword token.Token // noKeyword for statements
}

// split cuts an input into chunks.
func split(input span) ([]chunk, error) {
	// The parser sees statements inside a made-up function, whose braces would pair
	// up with the user's. So unbalanced brackets are reported here.
	s := scanText(input.text)
	if s.stray >= 0 {
		stray := s.lexemes[s.stray]
		return nil, input.from(stray.offset).errorf("syntax error: unexpected %s", stray.tok)
	}
	if s.needsMore() {
		end := len(strings.TrimRight(input.text, " \t\r\n"))
		return nil, input.from(end).errorf("syntax error: unexpected EOF")
	}

	var chunks []chunk
	rest := input
	start := 0 // the offset of rest in input
	for lexemes := s.lexemes; len(lexemes) > 0; {
		keyword := declKeyword(lexemes)
		end := len(input.text)
		if semicolon := chunkEnd(lexemes, keyword); semicolon >= 0 {
			// A semicolon that the scanner has supplied may lie past the text.
			end = min(lexemes[semicolon].offset+1, end)
			lexemes = lexemes[semicolon+1:]
		} else {
			lexemes = nil
		}
		chunks = append(chunks, chunk{span: rest.upTo(end - start), keyword: keyword})
		rest = rest.from(end - start)
		start = end
	}
	return chunks, nil
}

// chunkEnd returns the index of the semicolon that ends the chunk which lexemes start
// with, or -1 if it takes them all. A declaration ends at its first semicolon outside
// brackets. Statements go on until a declaration comes, and so are never cut at a
// semicolon in the header of an if, for or switch.
func chunkEnd(lexemes []lexeme, keyword token.Token) int {
	for i, l := range lexemes {
		if l.tok != token.SEMICOLON || l.depth > 0 {
			continue
		}
		if keyword != noKeyword || declKeyword(lexemes[i+1:]) != noKeyword {
			return i
		}
	}
	return -1
}

// declKeyword returns the keyword of the declaration that lexemes start with, or noKeyword.
func declKeyword(lexemes []lexeme) token.Token {
	first := tokenAt(lexemes, 0)
	switch first {
	case token.PACKAGE, token.IMPORT, token.CONST, token.TYPE, token.VAR:
		return first
	case token.FUNC:
		if tokenAt(lexemes, 1) == token.IDENT || startsMethod(lexemes) {
			return token.FUNC
		}
	}
	return noKeyword
}

// startsMethod tells the start of a method, "func (t T) M(", from that of a function
// literal, "func(t T) R {".
func startsMethod(lexemes []lexeme) bool {
	name := skipBrackets(lexemes, 1)
	if tokenAt(lexemes, name) != token.IDENT {
		return false
	}
	next := name + 1
	if tokenAt(lexemes, next) == token.LBRACK {
		next = skipBrackets(lexemes, next) // M's type parameters, or R's type arguments
	}
	return tokenAt(lexemes, next) == token.LPAREN
}

func tokenAt(lexemes []lexeme, i int) token.Token {
	if i >= len(lexemes) {
		return token.EOF
	}
	return lexemes[i].tok
}

// skipBrackets returns the index that follows the outermost brackets which open at i.
func skipBrackets(lexemes []lexeme, i int) int {
	i++
	for i < len(lexemes) && lexemes[i].depth > 0 {
		i++
	}
	return i + 1
}

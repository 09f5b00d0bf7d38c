package asm

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Token is a word, a number or a sign.
type Token struct {
	Kind TokenKind
	// Spaced says that a blank comes before the token. That tells the parameters
	// of a macro from a body that begins with a parenthesis.
	Spaced bool
	// Text is as written, except that in a name · has become a dot and ∕ a slash.
	Text string
}

// A TokenKind is the class of a token.
type TokenKind uint8

const (
	End     TokenKind = iota // of an operand or a file
	Name                     // "V0.B16" is two names with a dot between them
	Int                      // 42, 0x2a
	Float                    // 1.5, 1e9
	Char                     // 'a'
	String                   // with its quotes
	Sign                     // one character, or one of << >> -> @>
	newline                  // ends a statement
)

// String describes t for an error message.
func (t Token) String() string {
	switch t.Kind {
	case End:
		return "end of operand"
	case newline:
		return "end of line"
	}
	return t.Text
}

// is reports whether t is the given sign.
func (t Token) is(sign string) bool { return t.Kind == Sign && t.Text == sign }

// A lexer splits a file into tokens, and drops its comments.
type lexer struct {
	rest string
	pos  Pos  // of the last token
	due  bool // the last token was a newline, which still belongs to the line that it ends
}

func newLexer(name, text string) *lexer {
	const byteOrderMark = "\uFEFF"
	return &lexer{rest: strings.TrimPrefix(text, byteOrderMark) + "\n", pos: Pos{File: name, Line: 1}}
}

func (l *lexer) next() Token {
	if l.due {
		l.pos.Line++
		l.due = false
	}
	spaced := l.skipBlanks()
	if l.rest == "" {
		return Token{Kind: End}
	}
	kind, length := l.measure()
	t := Token{Kind: kind, Spaced: spaced, Text: l.rest[:length]}
	l.rest = l.rest[length:]
	switch kind {
	case newline:
		l.due = true
	case Name:
		t.Text = strings.ReplaceAll(t.Text, "·", ".")
		t.Text = strings.ReplaceAll(t.Text, "∕", "/")
	}
	return t
}

// skipBlanks passes over spaces and comments, and reports whether there were any.
func (l *lexer) skipBlanks() bool {
	before := len(l.rest)
	for l.rest != "" {
		switch c := l.rest[0]; {
		case c == ' ' || c == '\t' || c == '\r':
			l.rest = l.rest[1:]
		case strings.HasPrefix(l.rest, "//"):
			l.rest = l.rest[strings.IndexByte(l.rest, '\n'):]
		case strings.HasPrefix(l.rest, "/*"):
			comment, rest, closed := strings.Cut(l.rest[2:], "*/")
			if !closed {
				l.pos.Failf("comment not terminated")
			}
			l.pos.Line += int32(strings.Count(comment, "\n"))
			l.rest = rest
		default:
			return len(l.rest) < before
		}
	}
	return false
}

// measure returns the kind and the length of the token that comes next. It may
// look one byte ahead without a check, because the text ends in a newline.
func (l *lexer) measure() (TokenKind, int) {
	text := l.rest
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case first == '\n':
		return newline, 1
	case isDigit(text[0]) || first == '.' && isDigit(text[1]):
		return measureNumber(text)
	case isLetter(first):
		return Name, strings.IndexFunc(text, func(r rune) bool { return !isLetter(r) && !unicode.IsDigit(r) })
	case first == '"':
		return String, l.measureQuoted("string")
	case first == '\'':
		return Char, l.measureQuoted("character")
	case !unicode.IsPrint(first) || first >= utf8.RuneSelf:
		l.pos.Failf("invalid character %q", text[:size])
	}
	switch text[:2] {
	case "<<", ">>", "->", "@>":
		return Sign, 2
	}
	return Sign, 1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(r rune) bool { return r == '_' || r == '·' || r == '∕' || unicode.IsLetter(r) }

// measureNumber follows Go's syntax of numbers. Whether the digits make sense
// is decided when the number is used.
func measureNumber(text string) (TokenKind, int) {
	digits, exponent, n := "0123456789_", "eE", 0
	if text[0] == '0' && strings.IndexByte("xXbBoO", text[1]) >= 0 {
		digits, exponent, n = "0123456789_abcdefABCDEF", "pP", 2
	}
	skip := func(set string) {
		for strings.IndexByte(set, text[n]) >= 0 {
			n++
		}
	}
	kind := Int
	skip(digits)
	if text[n] == '.' {
		kind = Float
		n++
		skip(digits)
	}
	if strings.IndexByte(exponent, text[n]) >= 0 {
		kind = Float
		n++
		if text[n] == '+' || text[n] == '-' {
			n++
		}
		skip("0123456789")
	}
	return kind, n
}

func (l *lexer) measureQuoted(what string) int {
	text := l.rest
	for n := 1; text[n] != '\n'; n++ {
		switch {
		case text[n] == text[0]:
			return n + 1
		case text[n] == '\\' && text[n+1] != '\n':
			n++
		}
	}
	l.pos.Failf("%s not terminated", what)
	return 0
}

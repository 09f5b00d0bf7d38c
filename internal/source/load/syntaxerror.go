package load

import (
	"go/token"
	"regexp"
	"strings"
)

// gcMessages gives gc's wording for some messages of go/parser, by how those start.
var gcMessages = []struct{ prefix, gc string }{
	{"string literal not terminated", "newline in string"},
	{"raw string literal not terminated", "string not terminated"},
	{"rune literal not terminated", "newline in rune literal"},
	{"expected declaration", "syntax error: non-declaration statement outside function body"},
	{"exceeded max nesting depth", tooDeep},
}

// syntaxMessage brings a message of go/parser close to what gc's own parser
// says of the same mistake.
func syntaxMessage(msg string) string {
	for _, m := range gcMessages {
		if strings.HasPrefix(msg, m.prefix) {
			return m.gc
		}
	}
	if strings.HasPrefix(msg, "expected 'package'") {
		return msg // the go command reports this one, and it uses go/parser too
	}
	if where, ok := strings.CutPrefix(msg, "missing ',' before newline in "); ok {
		closer := ")"
		if where == "composite literal" {
			closer = "}"
		}
		return "syntax error: unexpected newline in " + where + "; possibly missing comma or " + closer
	}

	// This is compiled here, so that a program without mistakes does not pay for it.
	match := regexp.MustCompile(`^expected (.+?), found (.+)$`).FindStringSubmatch(msg)
	if match == nil {
		return "syntax error: " + msg
	}
	want := strings.Trim(match[1], "'")
	found := describeToken(match[2])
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

// describeToken returns what gc calls a token that go/parser shows as given.
func describeToken(shown string) string {
	text := strings.Trim(shown, "'")
	switch {
	case text == "EOF" || text == "newline":
		return text
	case token.IsKeyword(text):
		return "keyword " + text
	case token.IsIdentifier(text):
		return "name " + text
	case text == shown: // go/parser quotes punctuation, but not literals
		return "literal " + text
	}
	return text
}

package asm

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
)

// The bounds stop a macro or a header that includes itself, and one that doubles
// at each level. The largest real files expand to about a million tokens.
const (
	maxNesting = 100
	maxTokens  = 1 << 24
)

// A macro is what #define makes.
type macro struct {
	isFunc bool // it has parentheses, even if nothing is between them
	params []string
	body   []Token
}

// A preprocessor yields the tokens of a file with its directives carried out and
// its macros expanded. As in the toolchain's cmd/asm/internal/lex, an expansion
// is put back in front of the input and read again, and there is no #if.
type preprocessor struct {
	include Includer
	macros  map[string]*macro

	files      []*lexer  // the file and the headers that are open, innermost last
	expansions [][]Token // what is left of each macro that is being read, innermost last
	conditions []bool    // for each open #ifdef: whether its branch is taken
	midLine    bool      // a directive cannot begin here
	expanded   int       // tokens so far
}

// pos returns the position of the last token.
func (p *preprocessor) pos() Pos { return p.files[len(p.files)-1].pos }

// raw returns the next token as it stands.
func (p *preprocessor) raw() Token {
	for n := len(p.expansions); n > 0; n-- {
		if rest := p.expansions[n-1]; len(rest) > 0 {
			// An expansion stays open until the token after its last is read,
			// so that a macro that ends in its own name counts as nesting.
			p.expansions[n-1] = rest[1:]
			return rest[0]
		}
		p.expansions = p.expansions[:n-1]
	}
	for {
		t := p.files[len(p.files)-1].next()
		if t.Kind != End || len(p.files) == 1 {
			return t
		}
		p.files = p.files[:len(p.files)-1]
	}
}

// next returns the next token of the program.
func (p *preprocessor) next() Token {
	for {
		t := p.raw()
		switch {
		case t.Kind == End:
			if len(p.conditions) > 0 {
				p.pos().Failf("unclosed #ifdef or #ifndef")
			}
			return t
		case t.is("#") && !p.midLine:
			p.directive()
			continue
		case !p.enabled():
			p.midLine = t.Kind != newline
			continue
		case t.Kind == Name && p.expand(t.Text):
			continue
		}
		p.midLine = t.Kind != newline
		return t
	}
}

// enabled reports whether the current line lies outside every branch that is not taken.
func (p *preprocessor) enabled() bool { return !slices.Contains(p.conditions, false) }

// directive carries out the line that follows a #.
func (p *preprocessor) directive() {
	verb := p.raw()
	switch verb.Text {
	case "ifdef", "ifndef":
		if len(p.conditions) >= maxNesting {
			p.pos().Failf("#%s is nested more than %d deep", verb, maxNesting)
		}
		defined := p.macros[p.macroName(verb)] != nil
		p.conditions = append(p.conditions, defined == (verb.Text == "ifdef"))
	case "else":
		last := p.openCondition(verb)
		p.conditions[last] = !p.conditions[last]
	case "endif":
		p.conditions = p.conditions[:p.openCondition(verb)]
	default:
		if p.enabled() {
			p.unconditional(verb)
		} else {
			p.midLine = verb.Kind != newline
		}
		return
	}
	p.endOfLine(verb)
}

// unconditional carries out a directive that counts only in a branch that is taken.
func (p *preprocessor) unconditional(verb Token) {
	switch verb.Text {
	case "define":
		p.define(p.macroName(verb))
	case "undef":
		name := p.macroName(verb)
		if p.macros[name] == nil {
			p.pos().Failf("#undef for undefined macro %s", name)
		}
		delete(p.macros, name)
		p.endOfLine(verb)
	case "include":
		name := p.quoted(verb)
		p.endOfLine(verb)
		p.open(name)
	case "line":
		p.renumber(verb)
	case "pragma":
		for t := p.raw(); t.Kind != newline && t.Kind != End; {
			t = p.raw()
		}
	default:
		p.pos().Failf("unknown preprocessor directive #%s", verb)
	}
}

func (p *preprocessor) openCondition(verb Token) int {
	if len(p.conditions) == 0 {
		p.pos().Failf("unmatched #%s", verb)
	}
	return len(p.conditions) - 1
}

func (p *preprocessor) macroName(verb Token) string {
	t := p.raw()
	if t.Kind != Name {
		p.pos().Failf("expected a name after #%s, found %s", verb, t)
	}
	return t.Text
}

func (p *preprocessor) quoted(verb Token) string {
	t := p.raw()
	text, err := strconv.Unquote(t.Text)
	if t.Kind != String || err != nil {
		p.pos().Failf("expected a file name in quotes after #%s, found %s", verb, t)
	}
	return text
}

func (p *preprocessor) endOfLine(verb Token) {
	if t := p.raw(); t.Kind != newline {
		p.pos().Failf("unexpected %s after #%s", t, verb)
	}
}

// renumber carries out #line 12 "name".
func (p *preprocessor) renumber(verb Token) {
	t := p.raw()
	line, err := strconv.ParseInt(t.Text, 10, 31)
	if err != nil || line < 1 {
		p.pos().Failf("expected a line number after #line, found %s", t)
	}
	name := p.quoted(verb)
	p.endOfLine(verb)
	// The lexer has yet to count the newline that it has just read.
	p.files[len(p.files)-1].pos = Pos{File: name, Line: int32(line) - 1}
}

// open goes on reading in a header. The package's own hides the toolchain's.
func (p *preprocessor) open(name string) {
	if len(p.files) >= maxNesting {
		p.pos().Failf("#include is nested more than %d deep", maxNesting)
	}
	path, text, err := p.include(name)
	if standard, ok := standardHeader(name); ok && errors.Is(err, fs.ErrNotExist) {
		path, text, err = name, standard, nil
	}
	if err != nil {
		p.pos().Failf("#include: %v", err)
	}
	p.count(len(text))
	p.files = append(p.files, newLexer(path, text))
}

// define reads the rest of a #define.
func (p *preprocessor) define(name string) {
	if p.macros[name] != nil {
		p.pos().Failf("redefinition of macro %s", name)
	}
	m := new(macro)
	t := p.raw()
	if t.is("(") && !t.Spaced {
		m.isFunc = true
		m.params = p.parameters(name)
		t = p.raw()
	}
	for ; t.Kind != newline && t.Kind != End; t = p.raw() {
		// A backslash keeps the newline after it, which then ends a statement of the body.
		if t.is(`\`) {
			t = p.raw()
			if t.Kind != newline && !t.is(`\`) {
				p.pos().Failf(`only \ or a newline can follow \ in the definition of %s`, name)
			}
		}
		m.body = append(m.body, t)
	}
	p.macros[name] = m
}

func (p *preprocessor) parameters(name string) []string {
	var params []string
	for t := p.raw(); !t.is(")"); {
		if t.Kind != Name {
			p.pos().Failf("unexpected %s among the parameters of %s", t, name)
		}
		if slices.Contains(params, t.Text) {
			p.pos().Failf("duplicate parameter %s of %s", t, name)
		}
		params = append(params, t.Text)
		t = p.raw()
		if t.is(",") {
			t = p.raw()
		} else if !t.is(")") {
			p.pos().Failf("unexpected %s among the parameters of %s", t, name)
		}
	}
	return params
}

// expand puts the body of the named macro in front of the input. It reports
// false if the name is not a use of a macro.
func (p *preprocessor) expand(name string) bool {
	m := p.macros[name]
	if m == nil {
		return false
	}
	if !m.isFunc {
		p.push(name, m.body)
		return true
	}
	after := p.raw()
	if !after.is("(") {
		p.push(name, []Token{after})
		return false
	}
	args := p.arguments(name)
	if len(m.params) == 0 && len(args) == 1 && len(args[0]) == 0 {
		args = nil
	}
	if len(args) != len(m.params) {
		p.pos().Failf("macro %s takes %d arguments, not %d", name, len(m.params), len(args))
	}
	body := make([]Token, 0, len(m.body))
	for _, t := range m.body {
		if i := slices.Index(m.params, t.Text); i >= 0 {
			p.count(len(args[i]))
			body = append(body, args[i]...)
		} else {
			body = append(body, t)
		}
	}
	p.push(name, body)
	return true
}

// arguments reads up to the parenthesis that ends the use of a macro.
func (p *preprocessor) arguments(name string) [][]Token {
	var args [][]Token
	var arg []Token
	for depth := 0; ; {
		t := p.raw()
		switch {
		case t.Kind == newline || t.Kind == End:
			p.pos().Failf("the arguments of macro %s are not closed", name)
		case depth == 0 && t.is(")"):
			return append(args, arg)
		case depth == 0 && t.is(","):
			args = append(args, arg)
			arg = nil
			continue
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
		arg = append(arg, t)
	}
}

func (p *preprocessor) push(name string, tokens []Token) {
	if len(p.expansions) >= maxNesting {
		p.pos().Failf("macro %s is recursive, or nested more than %d deep", name, maxNesting)
	}
	p.count(1 + len(tokens))
	p.expansions = append(p.expansions, tokens)
}

// count adds to the size of the expanded file.
func (p *preprocessor) count(tokens int) {
	p.expanded += tokens
	if p.expanded > maxTokens {
		p.pos().Failf("macros and headers expand to more than %d tokens", maxTokens)
	}
}

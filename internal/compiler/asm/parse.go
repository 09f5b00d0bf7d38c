package asm

import (
	"io/fs"
	"slices"
)

// A Config says how to assemble the files of one package.
type Config struct {
	ISA ISA
	// Prefix begins the names of the package's symbols: ·f stands for Prefix.f.
	Prefix string
	// Defines are the macros that have the value 1 from the start, such as GOOS_linux.
	Defines []string
	// Include may be nil, for a package that has no headers of its own.
	Include Includer
}

// An Includer reads a header. If the error is fs.ErrNotExist, the toolchain's headers are tried.
type Includer func(name string) (path, text string, err error)

// maxErrors is how many mistakes are reported for one file.
const maxErrors = 10

// Assemble assembles a file. The error is an [ErrorList].
func Assemble(cfg *Config, name, text string) (*Object, error) {
	p := newParser(cfg, name, text)
	// A mistake of the preprocessor's or of syntax ends the file, as there is no
	// telling where the next statement begins.
	p.attempt(p.file)
	if p.errors != nil {
		return nil, p.errors
	}
	return &p.object, nil
}

// A parser splits the input into statements, and collects them into functions and data.
type parser struct {
	cfg    *Config
	input  *preprocessor
	object Object
	errors ErrorList

	function *function // since the last TEXT
	texts    map[Symbol]*Text
	data     map[Symbol]*datum

	// The operands of all statements share these, which saves two allocations for each.
	tokens   []Token
	operands []Operand
}

func newParser(cfg *Config, name, text string) *parser {
	input := &preprocessor{include: cfg.Include, macros: make(map[string]*macro), files: []*lexer{newLexer(name, text)}}
	if input.include == nil {
		input.include = func(name string) (string, string, error) {
			return "", "", &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
	}
	for _, name := range cfg.Defines {
		input.macros[name] = &macro{body: []Token{{Kind: Int, Text: "1"}}}
	}
	return &parser{cfg: cfg, input: input, texts: make(map[Symbol]*Text), data: make(map[Symbol]*datum)}
}

// attempt runs step, and records the mistake that ends it, if one does.
func (p *parser) attempt(step func()) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			p.errors = append(p.errors, cause)
		default:
			panic(cause)
		}
	}()
	step()
}

func (p *parser) file() {
	for len(p.errors) < maxErrors {
		s, ok := p.statement()
		if !ok {
			p.endFunction()
			p.endData()
			return
		}
		if s.Op == "TEXT" {
			p.endFunction()
		}
		p.attempt(func() { p.dispatch(s) })
	}
}

func (p *parser) dispatch(s Statement) {
	switch s.Op {
	case "TEXT":
		p.beginFunction(s)
	case "DATA":
		p.fillDatum(s)
	case "GLOBL":
		p.declareDatum(s)
	case "PCDATA":
		p.current(s.Pos, s.Op).pcdata(s)
	case "FUNCDATA":
		p.current(s.Pos, s.Op).funcdata(s)
	default:
		f := p.current(s.Pos, s.Op)
		f.Body = append(f.Body, s)
	}
}

func endsStatement(t Token) bool { return t.Kind == newline || t.Kind == End || t.is(";") }

// statement reads the next statement, and defines the labels before it.
//
//	{label ":"} name {"." suffix} [operand {"," operand}]
func (p *parser) statement() (s Statement, ok bool) {
	var t Token
	for {
		name := p.input.next()
		if name.Kind == End {
			return s, false
		}
		if endsStatement(name) {
			continue
		}
		s.Pos, s.Op = p.input.pos(), name.Text
		if name.Kind != Name {
			s.Failf("expected an instruction or a label, found %s", name)
		}
		t = p.input.next()
		if !t.is(":") {
			break
		}
		p.attempt(func() { p.current(s.Pos, "label "+s.Op).label(s.Pos, s.Op) })
	}
	for t.is(".") {
		suffix := p.input.next()
		if suffix.Kind != Name {
			s.Failf("expected a suffix of %s, found %s", s.Op, suffix)
		}
		s.Suffixes = append(s.Suffixes, suffix.Text)
		t = p.input.next()
	}
	s.Operands = p.splitOperands(s.Pos, t)
	return s, true
}

// splitOperands reads the rest of a statement, from its token t on.
func (p *parser) splitOperands(pos Pos, t Token) []Operand {
	const chunk, usual = 1024, 64
	if cap(p.tokens) < usual {
		p.tokens = make([]Token, 0, chunk)
	}
	if cap(p.operands) < usual {
		p.operands = make([]Operand, 0, chunk)
	}
	operands := p.operands
	for !endsStatement(t) {
		tokens, depth := p.tokens, 0
		for ; !endsStatement(t) && (depth > 0 || !t.is(",")); t = p.input.next() {
			if t.is("(") || t.is("[") {
				depth++
			} else if t.is(")") || t.is("]") {
				depth--
			}
			tokens = append(tokens, t)
		}
		if len(tokens) == 0 {
			pos.Failf("missing operand")
		}
		p.tokens = tokens[len(tokens):]
		operands = append(operands, Operand{Tokens: slices.Clip(tokens), pos: pos, prefix: p.cfg.Prefix})
		if t.is(",") {
			t = p.input.next()
			if endsStatement(t) {
				pos.Failf("missing operand")
			}
		}
	}
	p.operands = operands[len(operands):]
	return slices.Clip(operands)
}

// wantOperands checks that s has from least to most operands.
func wantOperands(s Statement, least, most int, usage string) {
	if n := len(s.Operands); n < least || n > most {
		s.Failf("usage: %s %s", s.Op, usage)
	}
}

// address reads name+offset(SB).
func (o *Operand) address() (sym Symbol, offset int64) {
	sym, offset = o.Symbol()
	o.Expect("(")
	o.Expect("SB")
	o.Expect(")")
	return sym, offset
}

// definedSymbol reads the whole first operand of a TEXT or a GLOBL.
func (o *Operand) definedSymbol() Symbol {
	sym, offset := o.address()
	o.Done()
	if offset != 0 {
		o.Failf("the definition of %s cannot have an offset", sym)
	}
	return sym
}

// immediate reads the whole of an operand such as $8.
func (o *Operand) immediate() int64 {
	o.Expect("$")
	value := o.Int()
	o.Done()
	return value
}

// flagsOf returns the flags of a TEXT or a GLOBL, which may have none.
func flagsOf(s Statement) Flags {
	if len(s.Operands) < 3 {
		return 0
	}
	o := &s.Operands[1]
	for _, t := range o.Tokens {
		if t.Kind == Name {
			s.Failf(`flag %s is not defined; the usual ones need #include "textflag.h"`, t)
		}
	}
	flags := o.Int()
	o.Done()
	return Flags(flags)
}

// Parser stresses a tokenizer and a recursive-descent parser that build and walk a syntax tree.
package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

type kind uint8

const (
	end kind = iota
	number
	name
	symbol
)

type token struct {
	kind kind
	text string
	line int
}

type lexer struct {
	src       string
	pos, line int
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }

func (l *lexer) skip(while func(byte) bool) {
	for l.pos < len(l.src) && while(l.src[l.pos]) {
		l.pos++
	}
}

func (l *lexer) next() token {
	for l.pos < len(l.src) {
		start, c := l.pos, l.src[l.pos]
		l.pos++
		switch {
		case c == '\n':
			l.line++
		case c == ' ':
		case c == '#':
			l.skip(func(c byte) bool { return c != '\n' })
		case isDigit(c):
			l.skip(isDigit)
			return token{number, l.src[start:l.pos], l.line}
		case isLetter(c):
			l.skip(func(c byte) bool { return isLetter(c) || isDigit(c) })
			return token{name, l.src[start:l.pos], l.line}
		default:
			return token{symbol, l.src[start:l.pos], l.line}
		}
	}
	return token{kind: end, line: l.line}
}

type node interface{ weigh() int }

type (
	literal  int
	variable string
	binary   struct {
		op   byte
		x, y node
	}
	call struct {
		name string
		args []node
	}
)

func (n literal) weigh() int  { return int(n) }
func (n variable) weigh() int { return len(n) }
func (n *binary) weigh() int  { return (n.x.weigh()*int(n.op) + n.y.weigh()) % 1000003 }

func (n *call) weigh() int {
	w := len(n.name)
	for _, arg := range n.args {
		w += arg.weigh()
	}
	return w
}

type syntaxError struct{ at token }

func (e syntaxError) Error() string {
	return fmt.Sprintf("line %d: unexpected %q", e.at.line, e.at.text)
}

type parser struct {
	lexer
	tok token
}

func (p *parser) accept(text string) bool {
	if p.tok.text != text {
		return false
	}
	p.tok = p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(syntaxError{p.tok})
	}
}

func precedence(t token) int {
	switch t.text {
	case "<", ">":
		return 1
	case "+", "-":
		return 2
	case "*", "/":
		return 3
	}
	return 0
}

func (p *parser) expr(above int) node {
	x := p.operand()
	for precedence(p.tok) > above {
		op := p.tok
		p.tok = p.next()
		x = &binary{op.text[0], x, p.expr(precedence(op))}
	}
	return x
}

func (p *parser) operand() node {
	if p.accept("(") {
		defer p.expect(")")
		return p.expr(0)
	}
	t := p.tok
	p.tok = p.next()
	switch {
	case t.kind == number:
		n, _ := strconv.Atoi(t.text)
		return literal(n)
	case t.kind != name:
		panic(syntaxError{t})
	case !p.accept("("):
		return variable(t.text)
	}
	c := &call{name: t.text}
	for !p.accept(")") {
		c.args = append(c.args, p.expr(0))
		p.accept(",")
	}
	return c
}

func parse(src string) (list []node, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = r.(syntaxError)
		}
	}()
	p := parser{lexer: lexer{src: src, line: 1}}
	for p.tok = p.next(); p.tok.kind != end; p.expect(";") {
		list = append(list, p.expr(0))
	}
	return list, nil
}

func generate(b *strings.Builder, seed *uint32, depth int) {
	*seed = *seed*1664525 + 1013904223
	r := int(*seed >> 12)
	switch {
	case depth == 0 && r%2 == 0:
		b.WriteString(strconv.Itoa(r % 5000))
	case depth == 0:
		b.WriteString([]string{"price", "tax_rate", "n", "Total2"}[r/2%4])
	default:
		form := [][3]string{{"", " + ", ""}, {"", "*", ""}, {"(", " - ", ")"}, {"max(", ", ", ")"}, {"", " < ", ""}}[r%5]
		b.WriteString(form[0])
		generate(b, seed, depth-1)
		b.WriteString(form[1])
		generate(b, seed, r/5%depth)
		b.WriteString(form[2])
	}
}

func main() {
	var b strings.Builder
	seed := uint32(1)
	for range 200 {
		generate(&b, &seed, 5)
		b.WriteString("; # a formula\n")
	}
	sum := 0
	for i := range 10 * scale() {
		src := b.String()
		if i%10 == 0 {
			src += "1 + ;"
		}
		list, err := parse(src)
		if err != nil {
			sum += len(err.Error())
		}
		for _, n := range list {
			sum += n.weigh()
		}
	}
	fmt.Println("parser", sum)
}

// scale returns the amount of work to do, in percent.
func scale() int {
	if len(os.Args) < 2 {
		return 100
	}
	n, err := strconv.Atoi(os.Args[1])
	if err != nil || n < 0 {
		fmt.Fprintln(os.Stderr, "scale must be a non-negative integer")
		os.Exit(2)
	}
	return n
}

package asm

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An Operand is the tokens between two commas of a statement, with a cursor.
// Commas inside parentheses or brackets do not count. Copy an Operand to go
// back to an earlier token.
type Operand struct {
	Tokens []Token // those not yet read

	pos    Pos
	prefix string // of the package's symbols
	depth  int    // of the expression that is being read
}

// Failf reports a mistake in the operand's statement. It does not return.
func (o *Operand) Failf(format string, args ...any) { o.pos.Failf(format, args...) }

// String returns what is left of the operand, for an error message.
func (o *Operand) String() string {
	var text strings.Builder
	for _, t := range o.Tokens {
		text.WriteString(t.Text)
	}
	return text.String()
}

// Peek returns the token that is n after the next, which has kind End if there is none.
func (o *Operand) Peek(n int) Token {
	if n >= len(o.Tokens) {
		return Token{}
	}
	return o.Tokens[n]
}

// Next reads a token.
func (o *Operand) Next() Token {
	t := o.Peek(0)
	if t.Kind != End {
		o.Tokens = o.Tokens[1:]
	}
	return t
}

// Accept reads the next token if it has the given text, and reports whether it did.
func (o *Operand) Accept(text string) bool {
	if len(o.Tokens) == 0 || o.Tokens[0].Text != text {
		return false
	}
	o.Tokens = o.Tokens[1:]
	return true
}

// Expect reads a token that must have the given text.
func (o *Operand) Expect(text string) {
	if !o.Accept(text) {
		o.Failf("expected %s, found %s", text, o.Peek(0))
	}
}

// Done checks that the whole operand has been read.
func (o *Operand) Done() {
	if len(o.Tokens) > 0 {
		o.Failf("unexpected %s at the end of an operand", o.String())
	}
}

// Symbol reads a name, a <> and an offset, of which the last two may be missing:
// the part of table<>+8(SB) or of x+0(FP) that comes before the parenthesis.
func (o *Operand) Symbol() (sym Symbol, offset int64) {
	t := o.Next()
	if t.Kind != Name {
		o.Failf("expected a name, found %s", t)
	}
	sym.Name = t.Text
	if strings.HasPrefix(sym.Name, ".") {
		sym.Name = o.prefix + sym.Name
	}
	if o.Accept("<") {
		if o.Peek(0).Kind == Name {
			o.Failf("only the runtime may select an ABI, as %s<%s> does", sym, o.Peek(0))
		}
		o.Expect(">")
		sym.Static = true
	}
	if next := o.Peek(0); next.is("+") || next.is("-") {
		offset = o.Int()
	}
	return sym, offset
}

// IsFloat reports whether what is left has a floating-point number in it.
func (o *Operand) IsFloat() bool {
	return slices.ContainsFunc(o.Tokens, func(t Token) bool { return t.Kind == Float })
}

// Float reads a floating-point number, with any signs and parentheses around it.
func (o *Operand) Float() float64 {
	sign, open := 1.0, 0
	for {
		switch t := o.Next(); {
		case t.is("("):
			open++
		case t.is("-"):
			sign = -sign
		case t.is("+"):
		default:
			value, err := strconv.ParseFloat(t.Text, 64)
			if t.Kind != Float || err != nil {
				o.Failf("expected a floating-point number, found %s", t)
			}
			for range open {
				o.Expect(")")
			}
			return sign * value
		}
	}
}

// Quoted reads a string constant.
func (o *Operand) Quoted() string {
	t := o.Next()
	text, err := strconv.Unquote(t.Text)
	if t.Kind != String || err != nil {
		o.Failf("expected a string, found %s", t)
	}
	return text
}

// Int reads a constant expression. It has Go's precedence, and wraps around at 64 bits.
func (o *Operand) Int() int64 { return int64(o.sum()) }

func (o *Operand) sum() uint64 {
	value := o.product()
	for {
		switch {
		case o.Accept("+"):
			value += o.product()
		case o.Accept("-"):
			value -= o.product()
		case o.Accept("|"):
			value |= o.product()
		case o.Accept("^"):
			value ^= o.product()
		default:
			return value
		}
	}
}

// maxDepth bounds the nesting of an expression, and so the recursion that reads it.
const maxDepth = 1000

func (o *Operand) enter() {
	o.depth++
	if o.depth > maxDepth {
		o.Failf("expression is nested more than %d deep", maxDepth)
	}
}

func (o *Operand) leave() { o.depth-- }

// product follows the toolchain in two oddities: a left shift ends the product,
// and the count of a right shift is all the rest of it.
func (o *Operand) product() uint64 {
	o.enter()
	defer o.leave()
	value := o.factor()
	for {
		switch {
		case o.Accept("*"):
			value *= o.factor()
		case o.Accept("&"):
			value &= o.factor()
		case o.Accept("/"):
			value = o.unsigned(value, "dividend") / o.divisor()
		case o.Accept("%"):
			value = o.unsigned(value, "dividend") % o.divisor()
		case o.Accept("<<"):
			return value << o.unsigned(o.factor(), "shift count")
		case o.Accept(">>"):
			value = o.unsigned(value, "shifted value") >> o.unsigned(o.product(), "shift count")
		default:
			return value
		}
	}
}

// unsigned refuses a value whose result would depend on whether it has a sign.
func (o *Operand) unsigned(value uint64, role string) uint64 {
	if int64(value) < 0 {
		o.Failf("%s %d is negative, or has its high bit set", role, int64(value))
	}
	return value
}

func (o *Operand) divisor() uint64 {
	value := o.factor()
	if value == 0 {
		o.Failf("division by zero")
	}
	return value
}

func (o *Operand) factor() uint64 {
	o.enter()
	defer o.leave()
	t := o.Next()
	switch {
	case t.Kind == Int:
		value, err := strconv.ParseUint(t.Text, 0, 64)
		if err != nil {
			o.Failf("%s is not an integer of 64 bits", t)
		}
		return value
	case t.Kind == Char:
		text, err := strconv.Unquote(t.Text)
		if err != nil || !utf8.ValidString(text) || text == "" {
			o.Failf("invalid character constant %s", t)
		}
		return uint64([]rune(text)[0])
	case t.is("+"):
		return o.factor()
	case t.is("-"):
		return -o.factor()
	case t.is("~"):
		return ^o.factor()
	case t.is("("):
		value := o.sum()
		o.Expect(")")
		return value
	}
	o.Failf("unexpected %s in a constant expression", t)
	return 0
}

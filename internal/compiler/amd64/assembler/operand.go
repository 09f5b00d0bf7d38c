package assembler

import (
	"math"
	"slices"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// An operand is a register, a constant, a place in memory or the target of a jump.
type operand struct {
	kind kind
	// reg is the register itself, the first of a range, or the base of an address.
	reg register
	// value is a constant, the bits of a float64, or the displacement of an address.
	value int64

	// The rest of an address: segment:value(reg)(index*scale), from an origin.
	index   register
	scale   uint8
	segment register
	origin  origin
	symbol  asm.Symbol // if the origin is one

	label label // a target that is no symbol
}

// An origin is what an address is measured from, if only the layout or the linker knows where that is.
type origin uint8

const (
	noOrigin      origin = iota
	symbolOrigin         // name(SB)
	threadOrigin         // (TLS)
	literalOrigin        // the value is the bits of a constant that is kept after the code
)

func registerOperand(r register) operand { return operand{kind: r.kind, reg: r} }

func constantOperand(value int64) operand { return operand{kind: constant, value: value} }

func memoryOperand(base register, offset int64) operand {
	return operand{kind: memory, reg: base, value: offset}
}

// parseOperands parses the operands of the current statement. The result is
// valid until the next call.
func (a *assembler) parseOperands() []operand {
	a.operands = a.operands[:0]
	for _, source := range a.statement.Operands {
		// SHLQ CX, hi:lo is an old way to write SHLQ CX, lo, hi.
		colon := slices.IndexFunc(source.Tokens, func(t asm.Token) bool { return t.Text == ":" })
		if colon >= 0 {
			second := source
			second.Tokens = source.Tokens[colon+1:]
			a.operands = append(a.operands, a.parseOperand(second))
			source.Tokens = source.Tokens[:colon]
		}
		a.operands = append(a.operands, a.parseOperand(source))
	}
	return a.operands
}

func (a *assembler) parseOperand(source asm.Operand) operand {
	var x operand
	switch {
	case source.Accept("$"):
		x = a.parseImmediate(&source)
	case source.Accept("["):
		x = parseRange(&source)
	default:
		// A star marks an indirect jump, and changes nothing about the operand.
		source.Accept("*")
		if r, ok := registerNamed(source.Peek(0).Text); ok {
			source.Next()
			x = registerOperand(r)
		} else {
			x = a.parseAddress(&source)
		}
	}
	source.Done()
	return x
}

// parseImmediate parses what follows a dollar sign.
func (a *assembler) parseImmediate(source *asm.Operand) operand {
	if source.IsFloat() {
		return operand{kind: floatConstant, value: int64(math.Float64bits(source.Float()))}
	}
	x := a.parseAddress(source)
	if x.isAbsolute() {
		return constantOperand(x.value)
	}
	if x.kind != memory {
		source.Failf("an address with a vector of indices cannot be taken")
	}
	x.kind = address
	return x
}

// isAbsolute reports whether x is an address that is nothing but a number.
func (x *operand) isAbsolute() bool {
	return *x == operand{kind: memory, value: x.value}
}

// parseRange parses the rest of a range such as [Z4-Z7].
func parseRange(source *asm.Operand) operand {
	first := parseRegister(source)
	source.Expect("-")
	last := parseRegister(source)
	source.Expect("]")
	if first.kind&(xmm|zmm) == 0 || last != (register{first.kind, first.number + 3}) {
		source.Failf("a range must be four X or Z registers in a row, such as [Z4-Z7]")
	}
	if first.kind == xmm {
		return operand{kind: xmmRange, reg: first}
	}
	return operand{kind: zmmRange, reg: first}
}

func parseRegister(source *asm.Operand) register {
	t := source.Next()
	r, ok := registerNamed(t.Text)
	switch {
	case t.Text == "FP", t.Text == "SB":
		source.Failf("%s must follow a name, as in x+8(%[1]s)", t)
	case !ok:
		source.Failf("expected a register, found %s", t)
	}
	return r
}

// parseAddress parses a memory operand:
//
//	name+offset(SB|FP|SP) [(index*scale)]
//	[offset] [(base)] [(index*scale)]
func (a *assembler) parseAddress(source *asm.Operand) operand {
	x := operand{kind: memory}
	switch {
	case source.Peek(0).Kind == asm.Name:
		x = a.parseNamed(source)
	case source.Peek(0).Text == "(" && source.Peek(1).Kind == asm.Name:
		// Without an offset.
	default:
		x.value = source.Int()
	}

	hasBase := source.Peek(0).Text == "(" && source.Peek(2).Text != "*"
	if hasBase && x.isAbsolute() {
		source.Expect("(")
		a.setBase(&x, parseRegister(source))
		source.Expect(")")
	}
	if source.Accept("(") {
		a.parseIndex(&x, source)
		source.Expect(")")
	}
	return x
}

// parseNamed parses the part of an address that has a name and a pseudo-register.
func (a *assembler) parseNamed(source *asm.Operand) operand {
	symbol, offset := source.Symbol()
	if !source.Accept("(") {
		a.failf("%s is no register or macro, and a symbol needs (SB), (FP) or (SP) after it", symbol)
	}
	pseudo := source.Next()
	source.Expect(")")
	switch pseudo.Text {
	case "SB":
		return operand{kind: memory, origin: symbolOrigin, symbol: symbol, value: offset}
	case "FP":
		return memoryOperand(regSP, offset+a.frame.argumentsOffset())
	case "SP":
		return memoryOperand(regSP, offset+a.frame.localsOffset())
	}
	a.failf("%s is no macro, and a symbol needs (SB), (FP) or (SP) after it, not (%s)", symbol, pseudo)
	return operand{}
}

func (a *assembler) setBase(x *operand, base register) {
	switch base.kind {
	case general:
		x.reg = base
	case segment:
		x.segment = base
	case tls:
		*x = a.threadLocal(x.value)
	default:
		a.failf("the base of an address must be a general register: %s", a.source())
	}
}

// parseIndex parses index*scale, and adds it to the address x.
func (a *assembler) parseIndex(x *operand, source *asm.Operand) {
	index := parseRegister(source)
	var scale int64
	if source.Accept("*") {
		scale = source.Int()
	}
	switch {
	case x.origin != noOrigin:
		a.failf("a symbol or TLS cannot be indexed; load its address with LEAQ first: %s", a.source())
	case index.kind == segment:
		x.segment = index
	case index.kind == tls:
		a.indexByTLS(x)
	case index.kind&(general|vectors) == 0, index == regSP:
		a.failf("this register cannot be an index: %s", a.source())
	case scale != 1 && scale != 2 && scale != 4 && scale != 8:
		a.failf("an index needs a scale of 1, 2, 4 or 8: %s", a.source())
	default:
		x.index, x.scale = index, uint8(scale)
	}
	switch index.kind {
	case xmm:
		x.kind = memoryByXMM
	case ymm:
		x.kind = memoryByYMM
	case zmm:
		x.kind = memoryByZMM
	}
}

// parseTarget parses the operand of the jump or the call that is statement i.
func (a *assembler) parseTarget(source asm.Operand, i int) operand {
	first := source.Peek(0)
	_, isRegister := registerNamed(first.Text)
	if len(source.Tokens) == 1 && first.Kind == asm.Name && !isRegister {
		at, ok := a.fn.Labels[first.Text]
		if !ok {
			a.failf("undefined label %s", first.Text)
		}
		return operand{kind: target, label: statementLabel(at)}
	}
	if n := len(source.Tokens); n >= 3 && source.Peek(n-2).Text == "PC" {
		return operand{kind: target, label: a.parseRelative(source, i)}
	}
	x := a.parseOperand(source)
	if x.kind == memory && x.origin == symbolOrigin && first.Text != "*" {
		x.kind = target
	}
	return x
}

// parseRelative parses n(PC), which counts statements from statement i.
func (a *assembler) parseRelative(source asm.Operand, i int) label {
	var distance int64
	if source.Peek(1).Text != "PC" {
		distance = source.Int()
	}
	source.Expect("(")
	source.Expect("PC")
	source.Expect(")")
	source.Done()

	at := int64(i) + distance
	if at < -1 || at >= int64(len(a.fn.Body)) {
		a.failf("%d(PC) lies outside the function", distance)
	}
	if at == -1 {
		return entryLabel // the TEXT line
	}
	return statementLabel(int(at))
}

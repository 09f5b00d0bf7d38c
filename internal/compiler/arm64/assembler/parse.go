package assembler

import (
	"math"
	"slices"
	"strconv"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// maxOperands is the most that any instruction has.
const maxOperands = 4

func parseSuffixes(op opcode, suffixes []string) writeback {
	switch {
	case len(suffixes) == 0:
		return noWriteback
	case !op.indexes:
		fail("the instruction takes no suffix")
	case len(suffixes) > 1:
		fail("the instruction takes only one suffix")
	case suffixes[0] == "P":
		return postIndex
	case suffixes[0] != "W":
		fail("unknown suffix .%s", suffixes[0])
	}
	return preIndex
}

func (a *assembler) parseOperands(sources []asm.Operand) []operand {
	if len(sources) > maxOperands {
		fail("too many operands")
	}
	operands := a.operands[:len(sources)]
	for i, source := range sources {
		o := &operands[i]
		*o = operand{position: uint8(i + 1)}
		a.parser = parser{Operand: source, frame: &a.frame, o: o}
		a.parser.operand()
		a.parser.Done()
	}
	return operands
}

// A parser reads one operand into o. It has its own copy of the cursor, so a statement can be read again.
type parser struct {
	asm.Operand
	frame *frame
	o     *operand
}

func (p *parser) operand() {
	switch {
	case p.Accept("$"):
		p.immediate()
	case p.Accept("["):
		p.list()
	case p.atRegister() || p.Accept("*"): // as in CALL *R1
		p.registerOperand()
	case p.Peek(0).Kind == asm.Name && p.Peek(1).Kind == asm.End:
		p.o.kind, p.o.name = identifier, p.Next().Text
	default:
		p.place()
	}
}

// immediate reads what follows a dollar sign: a number, or a place whose address is meant.
func (p *parser) immediate() {
	o := p.o
	if p.IsFloat() {
		o.kind, o.value = float, int64(math.Float64bits(p.Float()))
		return
	}
	if p.Peek(0).Kind != asm.Name && !p.atBase() {
		start := p.Operand
		o.kind, o.value = integer, p.Int()
		if p.Peek(0).Kind == asm.End {
			return
		}
		p.Operand = start // the number is an offset
	}
	p.place()
	switch o.kind {
	case memory:
		o.kind = address
	case global:
		o.kind = globalAddress
	default:
		o.fail("cannot take the address of %s", kindNames[o.kind])
	}
}

// atBase reports whether a parenthesis comes next that holds a register, and not an expression.
func (p *parser) atBase() bool { return p.Peek(0).Text == "(" && p.Peek(1).Kind == asm.Name }

// place reads the forms that end in registers in parentheses:
//
//	name+8(SB)   name+8(FP)   name-8(SP)   2(PC)   8(R1)   (R1)(R2)   (R1, R2)
func (p *parser) place() {
	o := p.o
	named := p.Peek(0).Kind == asm.Name
	o.value = 0
	if named {
		o.symbol, o.value = p.Symbol()
	} else if !p.atBase() {
		o.value = p.Int()
	}
	if !p.Accept("(") {
		if named {
			p.undefined(o.symbol.Name)
		}
		o.fail("want a register in parentheses after the offset, or $ before a constant")
	}

	switch base := p.Peek(0).Text; {
	case base == "PC" && !named:
		p.Next()
		o.kind = relative
	case base == "SB" || base == "FP" || base == "SP":
		if !named {
			o.fail("an offset from %s needs a name, as in x+8(%s)", base, base)
		}
		p.Next()
		p.pseudoRegister(base)
	case named:
		p.undefined(o.symbol.Name)
	case p.Peek(0).Kind == asm.Name && !p.atRegister():
		p.undefined(base)
	default:
		p.realRegisters()
		return
	}
	p.Expect(")")
}

// undefined reports a name that stands where a number should. Most likely a header was meant to define it.
func (p *parser) undefined(name string) {
	p.o.fail("%s is not defined as a macro, is no register, and is not followed by (SB), (FP) or (SP)", name)
}

// pseudoRegister completes an operand whose base is SB, FP or SP.
func (p *parser) pseudoRegister(name string) {
	o := p.o
	o.kind, o.reg, o.pseudo = memory, r31, true
	switch name {
	case "SB":
		o.kind = global
	case "FP":
		o.value += p.frame.arguments()
	case "SP":
		o.value += p.frame.locals()
	}
}

// realRegisters reads the rest of a pair, or of an address whose base is a real register.
func (p *parser) realRegisters() {
	o := p.o
	first, reg := p.register()
	o.reg = reg
	if p.Accept(",") {
		p.pair(first)
		return
	}
	p.Expect(")")
	if first != general && first != stackPointer {
		o.fail("the base of an address cannot be %s", kindNames[first])
	}
	o.kind = memory
	if p.Accept("(") {
		p.index()
	}
}

func (p *parser) pair(first kind) {
	o := p.o
	second, reg := p.register()
	o.second = reg
	p.Expect(")")
	isGeneral := func(k kind) bool { return k == general || k == zero }
	switch {
	case o.value != 0:
		o.fail("a pair of registers can have no offset")
	case isGeneral(first) && isGeneral(second):
		o.kind = generalPair
	case first == floating && second == floating:
		o.kind = floatingPair
	default:
		o.fail("a pair has two general registers or two F registers")
	}
}

// index reads the second register of an address: R2), R2<<3), R2.UXTW) or R2.SXTW<<3).
func (p *parser) index() {
	o := p.o
	if o.value != 0 {
		o.fail("an address cannot have both an offset and an index")
	}
	k, reg := p.register()
	if k != general && k != zero {
		o.fail("an index cannot be %s", kindNames[k])
	}
	o.kind, o.second, o.extend = indexed, reg, uxtx
	if p.Accept(".") {
		o.extend = p.extension()
		if o.extend != uxtw && o.extend != sxtw && o.extend != sxtx {
			o.fail("an index can be extended only by UXTW, SXTW or SXTX")
		}
	}
	if p.Accept("<<") {
		o.value = p.shiftCount()
	} else if p.Accept("*") {
		p.Expect("1") // the only scale
	}
	p.Expect(")")
}

// atRegister reports whether a register comes next.
func (p *parser) atRegister() bool {
	name := p.Peek(0).Text
	if _, _, ok := registerNamed(name); ok {
		return true
	}
	return (name == "R" || name == "F" || name == "V") && p.Peek(1).Text == "("
}

// register reads the name of a register. Macros can compute one, as R(10).
func (p *parser) register() (kind, register) {
	t := p.Next()
	name := t.Text
	if len(name) == 1 && p.Accept("(") {
		name += strconv.FormatInt(p.Int(), 10)
		p.Expect(")")
	}
	k, reg, ok := registerNamed(name)
	if !ok {
		p.o.fail("want a register, have %s", asm.Token{Kind: t.Kind, Text: name})
	}
	// Two registers have other names, so that nobody uses them by mistake.
	switch t.Text {
	case "R18":
		p.o.fail("R18 belongs to the operating system, and is written R18_PLATFORM")
	case "R28":
		p.o.fail("R28 holds the goroutine, and is written g")
	}
	return k, reg
}

func registerNamed(name string) (k kind, reg register, ok bool) {
	switch name {
	case "ZR":
		return zero, r31, true
	case "RSP":
		return stackPointer, r31, true
	case "LR":
		return general, lr, true
	case "g":
		return general, g, true
	case "R18_PLATFORM":
		return general, 18, true
	}
	if len(name) < 2 || len(name) > 3 || len(name) == 3 && name[1] == '0' {
		return 0, 0, false
	}
	for _, digit := range []byte(name[1:]) {
		if digit < '0' || digit > '9' {
			return 0, 0, false
		}
		reg = 10*reg + register(digit-'0')
	}
	switch name[0] {
	case 'R':
		return general, reg, reg < 31
	case 'F':
		return floating, reg, reg < 32
	case 'V':
		return scalar, reg, reg < 32
	}
	return 0, 0, false
}

// shiftSigns is in the order of the field.
var shiftSigns = []string{lsl: "<<", lsr: ">>", asr: "->", ror: "@>"}

// registerOperand reads a register with any shift, extension, arrangement or lane.
func (p *parser) registerOperand() {
	o := p.o
	o.kind, o.reg = p.register()
	switch {
	case p.Peek(0).Kind == asm.End:
	case o.kind == scalar:
		p.Expect(".")
		p.vectorOrLane()
	case o.kind != general && o.kind != zero:
		// Nothing may follow, which the caller checks.
	case p.Accept("."):
		o.kind, o.extend = extended, p.extension()
		if p.Accept("<<") {
			o.value = p.shiftCount()
		}
	case slices.Contains(shiftSigns, p.Peek(0).Text):
		o.kind, o.shift = shifted, shift(slices.Index(shiftSigns, p.Next().Text))
		o.value = p.shiftCount()
	}
}

func (p *parser) shiftCount() int64 {
	count := p.Int()
	if count < 0 || count > 63 {
		p.o.fail("shift %d is out of range 0 to 63", count)
	}
	return count
}

func (p *parser) extension() extension {
	t := p.Next()
	i := slices.Index([]string{"UXTB", "UXTH", "UXTW", "UXTX", "SXTB", "SXTH", "SXTW", "SXTX"}, t.Text)
	if i < 0 {
		p.o.fail("want an extension such as UXTW, have %s", t)
	}
	return extension(i)
}

// vectorOrLane reads what follows the dot after a V register: S4, or S[3].
func (p *parser) vectorOrLane() {
	o := p.o
	size := slices.Index([]string{"B", "H", "S", "D"}, p.Peek(0).Text)
	if size < 0 {
		o.kind, o.shape = vector, p.arrangement()
		return
	}
	p.Next()
	p.Expect("[")
	o.kind, o.shape, o.value = lane, arrangement(2*size+1), p.Int()
	p.Expect("]")
}

func (p *parser) arrangement() arrangement {
	t := p.Next()
	i := slices.Index(arrangementNames[:], t.Text)
	if i < 0 || t.Kind != asm.Name {
		p.o.fail("want an arrangement such as B16, have %s", t)
	}
	return arrangement(i)
}

// list reads the rest of [V30.S4, V31.S4, V0.S4].
func (p *parser) list() {
	o := p.o
	o.kind = list
	for {
		k, reg := p.register()
		if k != scalar {
			o.fail("a list holds only V registers")
		}
		p.Expect(".")
		shape := p.arrangement()
		switch {
		case shape == q1:
			o.fail("a list cannot have arrangement Q1")
		case o.value == 0:
			o.reg, o.shape = reg, shape
		case o.value == 4:
			o.fail("a list holds at most four registers")
		case shape != o.shape:
			o.fail("the registers of a list must have one arrangement")
		case reg != (o.reg+register(o.value))%32:
			o.fail("the registers of a list must be consecutive")
		}
		o.value++

		// A comma may follow the last register too.
		separated := p.Accept(",")
		if !separated || p.Peek(0).Text == "]" {
			p.Expect("]")
			return
		}
	}
}

package assembler

import (
	"math"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// This file puts data among the code: what the directives spell out, and the constants that only a load can put in an
// F or V register.

// opUndefined raises an exception on every processor.
const opUndefined = 0

// addDirectives adds the statements that are not instructions.
func (t table) addDirectives() {
	t.add("WORD", word, 0)
	t.add("DWORD", dword, 0)
	t.add("PCALIGN", alignCode, 0)
	t.add("PCALIGNMAX", alignCodeUpTo, 0)
	t.add("GETCALLERPC", callerPC, 0)
	t.add("NOP", func(*assembler, *instruction) {}, 0) // its operands are only for vet
}

// word encodes "WORD $c".
func word(a *assembler, in *instruction) { a.emit(in.one().between(math.MinInt32, math.MaxUint32)) }

// dword encodes "DWORD $c" and "DWORD name(SB)".
func dword(a *assembler, in *instruction) {
	o := in.one()
	if o.kind == global || o.kind == globalAddress {
		a.relocate(asm.Pointer, o.symbol, o.value)
		a.emitDoubleword(0)
		return
	}
	a.emitDoubleword(o.constant(wide))
}

func (a *assembler) emitDoubleword(c uint64) {
	a.emit(uint32(c))
	a.emit(uint32(c >> 32))
}

// alignCode encodes "PCALIGN $alignment".
func alignCode(a *assembler, in *instruction) { a.align(in.one().alignment(), opNop) }

// alignCodeUpTo encodes "PCALIGNMAX $alignment, $limit", which does nothing if it would take more bytes than the limit.
func alignCodeUpTo(a *assembler, in *instruction) {
	first, second := in.two()
	alignment := first.alignment()
	limit := int32(second.between(0, int64(alignment)-1))
	if -a.pc()&(alignment-1) <= limit {
		a.align(alignment, opNop)
	}
}

func (o *operand) alignment() int32 {
	n := o.between(8, 2048)
	if n&(n-1) != 0 {
		o.fail("%d is not a power of two", n)
	}
	return int32(n)
}

// align pads the code until its address is a multiple of alignment.
func (a *assembler) align(alignment int32, padding uint32) {
	a.code.Align = max(a.code.Align, int(alignment))
	for a.pc()%alignment != 0 {
		a.emit(padding)
	}
}

// A literal is a constant of 4, 8 or 16 bytes.
type literal struct {
	size      int64
	low, high uint64
}

// A literalUse is a load that still lacks the distance to its literal.
type literalUse struct {
	literal
	pc        int32
	statement int
}

// loadLiteral emits dst = the literal, which lies behind the function. If that is too far, it lies here.
func (a *assembler) loadLiteral(dst register, l literal) {
	const ldrLiteral = 0x1c000000
	op := ldrLiteral | uint32(l.size/8)<<30 | rd(dst)
	if a.far[a.current] {
		a.emit(op | 2<<5)
		a.emit(opB | uint32(1+l.size/4))
		a.emitLiteral(l)
		return
	}
	a.literals = append(a.literals, literalUse{literal: l, pc: a.pc(), statement: a.current})
	a.emit(op)
}

func (a *assembler) emitLiteral(l literal) {
	a.emit(uint32(l.low))
	if l.size >= 8 {
		a.emit(uint32(l.low >> 32))
	}
	if l.size == 16 {
		a.emitDoubleword(l.high)
	}
}

// placeLiterals emits each literal once, and completes the loads. If some do not reach, it marks their statements as
// far and reports false.
func (a *assembler) placeLiterals() bool {
	resolved := true
	placed := make(map[literal]int32)
	for _, use := range a.literals {
		pc, ok := placed[use.literal]
		if !ok {
			a.align(int32(use.size), opUndefined)
			pc = a.pc()
			placed[use.literal] = pc
			a.emitLiteral(use.literal)
		}
		distance := int64(pc-use.pc) / 4
		if fitsSigned(distance, int(conditionReach)) {
			a.patch(use.pc, uint32(distance)<<5)
		} else {
			a.far[use.statement], resolved = true, false
		}
	}
	return resolved
}

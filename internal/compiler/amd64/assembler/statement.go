package assembler

import (
	"math"
	"strings"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// assembleStatement assembles the current statement, which is number i of the body.
func (a *assembler) assembleStatement(i int) {
	op := a.statement.Op
	suffixes := a.parseSuffixes()
	if suffixes != (suffixSet{}) && !strings.HasPrefix(op, "V") {
		a.failf("%s takes no suffix", op)
	}
	switch {
	case op == "NOP":
		// It has no code. An operand only serves to quiet go vet.
		a.parseOperands()
	case op == "RET":
		a.ret(i)
	case op == "ADJSP":
		a.adjustSP(a.stackAdjustment())
	case op == "PCALIGN", op == "PCALIGNMAX":
		a.align()
	case op == "CALL", op == "XBEGIN", strings.HasPrefix(op, "J"), strings.HasPrefix(op, "LOOP"):
		a.branch(i)
	default:
		a.ordinary(instruction{op: op, suffixes: suffixes})
	}
}

// source returns the current statement, for an error message.
func (a *assembler) source() string {
	var operands []string
	for _, o := range a.statement.Operands {
		operands = append(operands, o.String())
	}
	op := strings.Join(append([]string{a.statement.Op}, a.statement.Suffixes...), ".")
	return strings.TrimSpace(op + " " + strings.Join(operands, ", "))
}

func (a *assembler) onlyConstant() int64 {
	operands := a.parseOperands()
	if len(operands) != 1 || operands[0].kind != constant {
		a.failf("%s takes one constant", a.statement.Op)
	}
	return operands[0].value
}

// stackAdjustment returns the n of ADJSP $n. The toolchain also takes ADJSP $n, SP.
func (a *assembler) stackAdjustment() int64 {
	if operands := a.statement.Operands; len(operands) == 2 && operands[1].String() == "SP" {
		a.statement.Operands = operands[:1]
	}
	return a.onlyConstant()
}

// align assembles PCALIGN $n, and PCALIGNMAX $n, $limit, which gives up if it would take more than limit bytes.
func (a *assembler) align() {
	var alignment, limit int64
	if a.statement.Op == "PCALIGN" {
		alignment = a.onlyConstant()
		limit = alignment - 1
	} else {
		operands := a.parseOperands()
		if len(operands) != 2 || operands[0].kind != constant || operands[1].kind != constant {
			a.failf("PCALIGNMAX takes two constants")
		}
		alignment, limit = operands[0].value, operands[1].value
	}
	if alignment < 8 || alignment > 2048 || alignment&(alignment-1) != 0 {
		a.failf("an alignment must be a power of two from 8 to 2048, not %d", alignment)
	}
	if limit < 0 || limit >= alignment {
		a.failf("the limit of PCALIGNMAX must be from 0 to %d, not %d", alignment-1, limit)
	}
	a.code.addGap(gap{pos: a.statement.Pos, alignment: int32(alignment), limit: int32(limit)})
}

// ret assembles RET, and RET name(SB) or RET AX, which leave the frame and jump.
func (a *assembler) ret(i int) {
	sources := a.statement.Operands
	if len(sources) == 0 {
		a.leave("RET")
		return
	}
	to := a.parseTarget(sources[0], i)
	toSymbol := to.kind == target && to.origin == symbolOrigin
	if len(sources) > 1 || !toSymbol && to.kind != general {
		a.failf("RET takes no operand, or a function or a register to jump to: %s", a.source())
	}
	a.leave("JMP", to)
}

// branch assembles a jump or a call.
func (a *assembler) branch(i int) {
	op, sources := a.statement.Op, a.statement.Operands
	a.formsOf(op)
	if len(sources) == 2 && op[0] == 'J' && op != "JMP" {
		// A conditional jump may begin with a hint, which has no effect.
		if hint := sources[0].String(); hint == "$0" || hint == "$1" {
			sources = sources[1:]
		}
	}
	if len(sources) != 1 {
		a.failf("%s takes one target", op)
	}
	to := a.parseTarget(sources[0], i)
	toSymbol := to.kind == target && to.origin == symbolOrigin
	switch {
	case toSymbol && op != "CALL" && op != "JMP":
		a.failf("%s can only jump to a label: %s", op, a.source())
	case to.kind == target && !toSymbol && op == "CALL":
		a.failf("CALL needs a function, not a label: %s", a.source())
	}
	a.emit(op, to)
}

// ordinary assembles a statement that is one instruction, after the rewrites that the toolchain makes.
func (a *assembler) ordinary(in instruction) {
	// An unknown instruction is a better explanation than whatever is wrong with its operands.
	a.formsOf(in.op)
	in.operands = a.parseOperands()
	a.noteStackPointer(&in)

	switch {
	case len(in.operands) == 2 && in.operands[0].kind == address:
		loadAddress(&in)
	case len(in.operands) > 0 && in.operands[0].kind == floatConstant:
		useLiteral(&in)
	case len(in.operands) == 3 && in.operands[2].isAbsolute():
		// The predicate of CMPPS and its kin may lack its dollar sign.
		if strings.HasPrefix(in.op, "CMP") {
			in.operands[2].kind = constant
		}
	case len(in.operands) == 2 && in.op == "MOVQ" && in.operands[1].kind == general:
		if a.loadTLS(in.operands[0], in.operands[1]) {
			return
		}
	}
	a.checkTLS(&in)
	a.encode(&in)
	a.moveSP(stackEffect(in.op))
}

// loadAddress turns MOVQ $x+8(FP), AX into LEAQ x+8(FP), AX.
func loadAddress(in *instruction) {
	switch in.op {
	case "MOVQ", "MOVD":
		in.op = "LEAQ"
	case "MOVL":
		in.op = "LEAL"
	case "MOVW":
		in.op = "LEAW"
	default:
		return
	}
	in.operands[0].kind = memory
}

// useLiteral puts a floating-point constant in memory, as no instruction has room for one.
func useLiteral(in *instruction) {
	bits := in.operands[0].value
	switch in.op {
	case "MOVSS", "MOVSD", "VMOVSS", "VMOVSD":
		to := in.operands[len(in.operands)-1]
		if bits == 0 && len(in.operands) == 2 && to.kind == xmm && to.reg.number < 16 {
			in.op = "XORPS"
			in.operands[0] = to
			return
		}
	}
	switch in.op {
	case "MOVSS", "VMOVSS", "ADDSS", "SUBSS", "MULSS", "DIVSS", "COMISS", "UCOMISS",
		"FMOVF", "FADDF", "FSUBF", "FSUBRF", "FMULF", "FDIVF", "FDIVRF", "FCOMF", "FCOMFP":
		single := float32(math.Float64frombits(uint64(bits)))
		bits = int64(math.Float32bits(single))
	case "MOVSD", "VMOVSD", "ADDSD", "SUBSD", "MULSD", "DIVSD", "COMISD", "UCOMISD",
		"FMOVD", "FADDD", "FSUBD", "FSUBRD", "FMULD", "FDIVD", "FDIVRD", "FCOMD", "FCOMDP":
	default:
		return
	}
	in.operands[0] = operand{kind: memory, origin: literalOrigin, value: bits}
}

// emit assembles a real instruction without suffixes.
func (a *assembler) emit(op string, operands ...operand) {
	if len(operands) != 1 || operands[0].kind != target {
		a.encode(&instruction{op: op, operands: operands})
		return
	}
	to := operands[0]
	short, long := a.jumpForms(op)
	if to.origin != symbolOrigin {
		a.code.addGap(gap{pos: a.statement.Pos, short: short, long: long, to: to.label, always: op == "JMP"})
		return
	}
	if op == "JMP" {
		// The toolchain jumps to the entry of a function, whatever offset is written.
		to.value = 0
	}
	a.checkOffset(to.value)
	a.code.addReloc(a.code.here(), asm.Call, to.symbol, to.value)
	a.code.put(long.opcode...)
	a.code.putInt(0, 4)
}

// jumpForms returns the forms of op that take a distance of one byte and of four. One may be nil.
func (a *assembler) jumpForms(op string) (short, long *form) {
	forms := a.formsOf(op)
	for i := range forms {
		switch forms[i].params[0] {
		case param{accepts: target, size: 1}:
			short = &forms[i]
		case param{accepts: target, size: 4}:
			long = &forms[i]
		}
	}
	return short, long
}

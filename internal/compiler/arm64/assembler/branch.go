package assembler

import "github.com/graftgo/graft/internal/compiler/asm"

const (
	opB     = 0x14000000
	opBl    = 0x94000000
	opBcond = 0x54000000
	opCbz   = 0x34000000
	opTbz   = 0x36000000
	opAdr   = 0x10000000
	opBr    = 0xd61f0000
	opBlr   = 0xd63f0000
	opRet   = 0xd65f0000

	ifNotZero = 1 << 24 // turns CBZ into CBNZ, and TBZ into TBNZ
)

// addBranches adds the instructions that name a place in the code.
func (t table) addBranches() {
	t.add("B", branch, opB)
	t.add("JMP", branch, opB)
	t.add("BL", branch, opBl)
	t.add("CALL", branch, opBl)
	t.add("RET", ret, 0)

	for c, name := range conditionNames[:always] {
		t.add("B"+name, branchOnFlags, opBcond|uint32(c))
	}
	t["BCS"], t["BCC"] = t["BHS"], t["BLO"]
	t.sized("CBZ", branchOnRegister, opCbz)
	t.sized("CBNZ", branchOnRegister, opCbz|ifNotZero)
	t.add("TBZ", branchOnBit, opTbz)
	t.add("TBNZ", branchOnBit, opTbz|ifNotZero)

	t.add("ADR", labelAddress, opAdr)
	t.add("ADRP", labelPage, opAdr)
}

// A label is the index of a statement, or one of these.
type label int

const (
	entry label = -1 // before the prologue
	grow  label = -2 // the call of morestack
)

// A reach is the number of bits in which an instruction holds the distance to its target, counted in instructions.
type reach int

const (
	bitReach       reach = 14
	conditionReach reach = 19
	branchReach    reach = 26
)

// A jump is an instruction that still lacks the distance to its target.
type jump struct {
	pc        int32
	statement int
	target    label
	reach     reach
	stretches bool // the statement has a longer form, which reaches further
}

// target returns the label that an operand names.
func (a *assembler) target(o *operand) label {
	if o.kind == relative {
		// The distance is counted in statements, of which the TEXT line is one.
		if o.value < int64(entry)-int64(a.current) || o.value >= int64(len(a.fn.Body)-a.current) {
			o.fail("%d(PC) is outside the function", o.value)
		}
		return label(a.current + int(o.value))
	}
	if o.kind != identifier {
		o.mismatch("a label")
	}
	i, ok := a.fn.Labels[o.name]
	if !ok {
		fail("undefined label %s", o.name)
	}
	return label(i)
}

// jump emits an instruction that has no longer form.
func (a *assembler) jump(op uint32, r reach, target label) {
	a.jumps = append(a.jumps, jump{pc: a.pc(), statement: a.current, target: target, reach: r})
	a.emit(op)
}

// jumpIf emits a conditional branch. A far one is the opposite branch around an unconditional one.
func (a *assembler) jumpIf(op, opposite uint32, r reach, target label) {
	if a.far[a.current] {
		a.emit(opposite | 2<<5)
		a.jump(opB, branchReach, target)
		return
	}
	a.jumps = append(a.jumps, jump{pc: a.pc(), statement: a.current, target: target, reach: r, stretches: true})
	a.emit(op)
}

func (a *assembler) jumpOnFlags(c condition, target label) {
	a.jumpIf(opBcond|uint32(c), opBcond|uint32(c^1), conditionReach, target)
}

// resolveJumps fills in the distances. If some do not fit, it marks their statements as far and reports false.
func (a *assembler) resolveJumps() bool {
	resolved := true
	for _, j := range a.jumps {
		distance := int64(a.offsetOf(j.target)-j.pc) / 4
		field := uint32(distance) & (1<<j.reach - 1)
		switch {
		case !fitsSigned(distance, int(j.reach)) && j.stretches:
			a.far[j.statement], resolved = true, false
		case !fitsSigned(distance, int(j.reach)):
			a.current = j.statement
			fail("the label is too far away")
		case j.reach == branchReach:
			a.patch(j.pc, field)
		default:
			a.patch(j.pc, field<<5)
		}
	}
	return resolved
}

func (a *assembler) offsetOf(l label) int32 {
	switch l {
	case entry:
		return 0
	case grow:
		return a.frame.growAt
	}
	return a.code.Starts[l]
}

// branch encodes a jump or a call, to a label, a symbol or the address in a register.
func branch(a *assembler, in *instruction) {
	indirect := uint32(opBr)
	if in.bits == opBl {
		indirect = opBlr
	}
	switch target := in.one(); target.kind {
	case global:
		a.branchToSymbol(in.bits, target)
	case general, memory:
		a.emit(indirect | rn(target.codeAddress()))
	default:
		a.jump(in.bits, branchReach, a.target(target))
	}
}

func (a *assembler) branchToSymbol(op uint32, target *operand) {
	if target.value%4 != 0 || !fitsSigned(target.value, 28) {
		target.fail("no instruction can lie at offset %d", target.value)
	}
	a.relocate(asm.Call, target.symbol, target.value)
	a.emit(op)
}

// codeAddress returns the register of an indirect branch, which may be written R1 or (R1).
func (o *operand) codeAddress() register {
	if o.kind != memory {
		return o.as(general)
	}
	if o.reg == r31 {
		o.fail("cannot branch to the stack")
	}
	return o.base()
}

// branchOnFlags encodes "OP label".
func branchOnFlags(a *assembler, in *instruction) {
	a.jumpOnFlags(condition(in.bits&15), a.target(in.one()))
}

// branchOnRegister encodes "OP Rt, label".
func branchOnRegister(a *assembler, in *instruction) {
	r, target := in.two()
	op := in.bits | rd(r.orZero())
	a.jumpIf(op, op^ifNotZero, conditionReach, a.target(target))
}

// branchOnBit encodes "OP $bit, Rt, label".
func branchOnBit(a *assembler, in *instruction) {
	bit, r, target := in.three()
	n := bit.between(0, 63)
	op := in.bits | n>>5<<31 | n&31<<19 | rd(r.orZero())
	a.jumpIf(op, op^ifNotZero, bitReach, a.target(target))
}

// labelAddress encodes "ADR label, Rd".
func labelAddress(a *assembler, in *instruction) {
	target, dst := in.two()
	if target.kind == relative {
		target.value = 0 // the toolchain ignores the distance, and programs get the address of the ADR itself
	}
	a.jump(in.bits|rd(dst.orZero()), conditionReach, a.target(target))
}

// labelPage encodes "ADRP label, Rd". The real instruction counts pages, whose bounds are not known here, so this
// rounds the label's address down.
func labelPage(a *assembler, in *instruction) {
	labelAddress(a, in)
	if dst := in.last(); dst.kind == general {
		page, _ := bitmask(wide, ^uint64(0xfff))
		a.emit(logicalImmediate | uint32(wide) | page | rn(dst.reg) | rd(dst.reg))
	}
}

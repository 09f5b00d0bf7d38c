package assembler

import "strings"

// An instruction is a real one, with its operands in Go's order.
type instruction struct {
	op       string
	suffixes suffixSet
	operands []operand
}

// A suffixSet holds the suffixes of an AVX-512 instruction.
type suffixSet struct {
	zeroing   bool  // .Z: elements that the mask leaves out become zero
	broadcast bool  // .BCST: the memory operand is one element, which is repeated
	sae       bool  // .SAE: exceptions are suppressed
	rounding  bool  // .RN_SAE and its kin: they are, and mode says how to round
	mode      uint8 // as it is encoded
}

// parseSuffixes parses the suffixes of the current statement.
func (a *assembler) parseSuffixes() (set suffixSet) {
	names := a.statement.Suffixes
	if n := len(names); n > 0 && names[n-1] == "Z" {
		set.zeroing = true
		names = names[:n-1]
	}
	switch strings.Join(names, ".") {
	case "":
	case "BCST":
		set.broadcast = true
	case "SAE":
		set.sae = true
	case "RN_SAE":
		set.rounding, set.mode = true, 0
	case "RD_SAE":
		set.rounding, set.mode = true, 1
	case "RU_SAE":
		set.rounding, set.mode = true, 2
	case "RZ_SAE":
		set.rounding, set.mode = true, 3
	default:
		a.failf("invalid suffixes in %s: there may be one of BCST, SAE, RN_SAE, RD_SAE, RU_SAE and RZ_SAE, and then Z", a.source())
	}
	return set
}

// formsOf returns the forms of an instruction that must exist.
func (a *assembler) formsOf(op string) []form {
	if op != a.lastOp {
		a.lastOp, a.lastForms = op, formsOf(op)
	}
	if a.lastForms == nil {
		a.failf("unrecognized instruction %q", op)
	}
	return a.lastForms
}

// match returns the first form that can encode in.
func (a *assembler) match(in *instruction) *form {
	needsEVEX := in.suffixes != suffixSet{}
	// What the last form to take these kinds of operand objected to.
	objection := "invalid operands"

	forms := a.formsOf(in.op)
	for i := range forms {
		f := &forms[i]
		if !f.takesKinds(in.operands) {
			continue
		}
		if needsEVEX && f.scheme != evex {
			objection = "only AVX-512 has suffixes"
			continue
		}
		objection = f.objectionTo(in.operands)
		if objection == "" {
			return f
		}
	}
	a.failf("%s: %s", objection, a.source())
	return nil
}

// takesKinds reports whether the operands are of the number and the kinds that f takes.
func (f *form) takesKinds(operands []operand) bool {
	if len(operands) != len(f.params) {
		return false
	}
	for i := range operands {
		p, x := &f.params[i], &operands[i]
		switch {
		case p.only == regCL && x.kind == general && x.reg == regCX:
			// The count of a shift may be written either way.
		case x.kind&p.accepts == 0:
			return false
		case p.only != register{} && x.reg != p.only:
			return false
		}
	}
	return true
}

// objectionTo says why f cannot encode operands of the right kinds. It returns "" if it can.
func (f *form) objectionTo(operands []operand) string {
	for i := range operands {
		p, x := &f.params[i], &operands[i]
		switch {
		case x.kind == constant && (x.value < p.min || x.value > p.max):
			return "the constant does not fit"
		case f.scheme != evex && max(x.reg.number, x.index.number) >= 16:
			return "only AVX-512 has registers above 15"
		case p.field == inMask && x.reg.number == 0:
			return "K0 cannot be a mask"
		}
	}
	return ""
}

// checkSuffixes checks that an EVEX form allows its suffixes.
func (a *assembler) checkSuffixes(e *encoding) {
	s, f := e.suffixes, e.form
	inMemory := e.rm != nil && e.rm.kind&anyMemory != 0
	var objection string
	switch {
	case s.zeroing && !f.zeroing:
		objection = "unsupported zeroing"
	case s.zeroing && e.mask == 0:
		objection = "zeroing needs a mask"
	case s.broadcast && !inMemory:
		objection = "broadcast needs a memory operand"
	case s.broadcast && f.broadcastUnit == 0:
		objection = "unsupported broadcast"
	case (s.rounding || s.sae) && inMemory:
		objection = "rounding and SAE cannot have a memory operand"
	case s.rounding && !f.rounding:
		objection = "unsupported rounding"
	case s.sae && !f.sae:
		objection = "unsupported SAE"
	default:
		return
	}
	a.failf("%s: %s", objection, a.source())
}

// checkGather refuses a gather that the processor would, because two of its registers are the same.
func (a *assembler) checkGather(in *instruction, e *encoding) {
	if in.operands[len(in.operands)-1].kind&vectors == 0 {
		return // a scatter or a prefetch
	}
	index, destination, mask := e.rm.index.number, e.reg, e.vvvv
	if index == destination {
		a.failf("the index and the destination must be different registers: %s", a.source())
	}
	if e.form.scheme == vex && (mask == index || mask == destination) {
		a.failf("the mask must be a register of its own: %s", a.source())
	}
}

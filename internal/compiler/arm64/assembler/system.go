package assembler

import "slices"

const (
	opHint = 0xd503201f
	opNop  = opHint
	opSys  = 0xd5080000
	opMsr  = 0xd5000000
	reads  = 1 << 21 // turns MSR into MRS, and SYS into SYSL
)

// addSystem adds exceptions, hints, barriers, prefetches, and access to the system's registers and caches.
func (t table) addSystem() {
	const exception = 0xd4000000
	t.add("SVC", raise, exception|1)
	t.add("HVC", raise, exception|2)
	t.add("SMC", raise, exception|3)
	t.add("BRK", raise, exception|1<<21)
	t.add("HLT", raise, exception|2<<21)
	t.add("DCPS1", raise, exception|5<<21|1)
	t.add("DCPS2", raise, exception|5<<21|2)
	t.add("DCPS3", raise, exception|5<<21|3)
	t.add("ERET", fixed, 0xd69f03e0)
	t.add("DRPS", fixed, 0xd6bf03e0)
	t.add("UNDEF", fixed, opUndefined)

	hints := [...]string{
		"NOOP", "YIELD", "WFE", "WFI", "SEV", "SEVL",
		12: "AUTIA1716", 14: "AUTIB1716", 25: "PACIASP", 27: "PACIBSP", 29: "AUTIASP", 31: "AUTIBSP",
	}
	for i, name := range hints {
		if name != "" {
			t.add(name, fixed, opHint|uint32(i)<<5)
		}
	}
	t.add("HINT", hint, opHint)
	t.add("BTI", branchTarget, opHint|32<<5)

	const barriers = 0xd503301f
	t.add("CLREX", clearExclusive, barriers|2<<5)
	t.add("DSB", barrier, barriers|4<<5)
	t.add("DMB", barrier, barriers|5<<5)
	t.add("ISB", barrier, barriers|6<<5)
	t.add("SB", fixed, barriers|7<<5)

	t.add("PRFM", prefetch, uint32(prefetchHint))
	t.add("RPRFM", prefetchRange, 0xf8a04818)

	t.add("MRS", readSystem, 0)
	t.add("MSR", writeSystem, 0)
	t.add("SYS", systemOperation, opSys)
	t.add("AT", systemOperation, opSys)
	t.add("IC", systemOperation, opSys)
	t.add("SYSL", systemOperation, opSys|reads)
	t.add("DC", maintain, opSys|cacheOperations<<12)
	t.add("TLBI", maintain, opSys|tlbOperations<<12)
}

// fixed encodes an instruction with no operands.
func fixed(a *assembler, in *instruction) {
	in.count(0, 0)
	a.emit(in.bits)
}

// optional returns the instruction's only operand, a constant from 0 to high, or the default if it has none.
func (in *instruction) optional(high int64, missing uint32) uint32 {
	in.count(0, 1)
	if len(in.args) == 0 {
		return missing
	}
	return in.args[0].between(0, high)
}

// raise encodes "OP [$code]".
func raise(a *assembler, in *instruction) { a.emit(in.bits | in.optional(0xffff, 0)<<5) }

// clearExclusive encodes "CLREX [$n]".
func clearExclusive(a *assembler, in *instruction) { a.emit(in.bits | in.optional(15, 15)<<8) }

// barrier encodes "OP $option".
func barrier(a *assembler, in *instruction) { a.emit(in.bits | in.one().between(0, 15)<<8) }

// hint encodes "HINT $n".
func hint(a *assembler, in *instruction) { a.emit(in.bits | in.one().between(0, 127)<<5) }

// choice returns the index of an identifier among names. An error calls them what.
func (o *operand) choice(what string, names []string) uint32 {
	i := slices.Index(names, o.name)
	if o.kind != identifier || i < 0 {
		o.mismatch(what)
	}
	return uint32(i)
}

// branchTarget encodes "BTI kind".
func branchTarget(a *assembler, in *instruction) {
	a.emit(in.bits | in.one().choice("C, J or JC", []string{1: "C", "J", "JC"})<<6)
}

var prefetchNames = []string{
	0: "PLDL1KEEP", "PLDL1STRM", "PLDL2KEEP", "PLDL2STRM", "PLDL3KEEP", "PLDL3STRM",
	8: "PLIL1KEEP", "PLIL1STRM", "PLIL2KEEP", "PLIL2STRM", "PLIL3KEEP", "PLIL3STRM",
	16: "PSTL1KEEP", "PSTL1STRM", "PSTL2KEEP", "PSTL2STRM", "PSTL3KEEP", "PSTL3STRM",
}

// prefetch encodes "PRFM offset(Rn), operation". It is a load with the operation in place of a register.
func prefetch(a *assembler, in *instruction) {
	place, operation := in.two()
	field := operation.numberOrChoice(31, prefetchNames)
	place.want(memory)
	if !a.accessDirectly(prefetchHint, register(field), place.reg, place.value) {
		place.fail("offset %d is out of range", place.value)
	}
}

// prefetchRange encodes "RPRFM (Rn), Rm, operation".
func prefetchRange(a *assembler, in *instruction) {
	place, extent, operation := in.three()
	n := operation.numberOrChoice(63, []string{0: "PLDKEEP", "PSTKEEP", 4: "PLDSTRM", "PSTSTRM"})
	a.emit(in.bits | rn(place.base()) | rm(extent.as(general)) | n>>5<<15 | n>>3&3<<12 | n&7)
}

func (o *operand) numberOrChoice(high int64, names []string) uint32 {
	if o.kind == integer {
		return o.between(0, high)
	}
	return o.choice("a prefetch operation", names)
}

// readSystem encodes "MRS name, Rt".
func readSystem(a *assembler, in *instruction) {
	src, dst := in.two()
	a.emit(opMsr | reads | src.systemRegister(readable) | rd(dst.orZero()))
}

// writeSystem encodes "MSR Rt, name", and "MSR $n, name" for a field of the processor's state.
func writeSystem(a *assembler, in *instruction) {
	src, dst := in.two()
	var field uint32
	switch dst.name {
	case "SPSel":
		field = systemFields(0, 0, 4, 0, 5)
	case "DIT":
		field = systemFields(0, 3, 4, 0, 2)
	case "DAIFSet":
		field = systemFields(0, 3, 4, 0, 6)
	case "DAIFClr":
		field = systemFields(0, 3, 4, 0, 7)
	}
	if _, isRegister := systemRegisters()[dst.name]; isRegister {
		src.zeroAsRegister()
	}
	if src.kind == integer && field != 0 {
		a.emit(opMsr | field | src.between(0, 15)<<8 | rd(r31))
		return
	}
	a.emit(opMsr | dst.systemRegister(writable) | rd(src.orZero()))
}

func (o *operand) systemRegister(need access) uint32 {
	r, ok := systemRegisters()[o.name]
	switch {
	case !ok:
		o.mismatch("a system register")
	case r.access&need == 0 && need == readable:
		o.fail("%s cannot be read", o.name)
	case r.access&need == 0:
		o.fail("%s cannot be written", o.name)
	}
	return r.fields
}

// systemOperation encodes "OP $fields[, Rt]", where the constant has the fields in their places.
func systemOperation(a *assembler, in *instruction) {
	in.count(1, 2)
	fields := &in.args[0]
	if fields.constant(wide)&^uint64(systemFields(0, 7, 15, 15, 7)) != 0 {
		fields.fail("%#x has bits outside the fields op1, CRn, CRm and op2", fields.value)
	}
	r := r31
	if len(in.args) == 2 {
		r = in.last().orZero()
	}
	a.emit(in.bits | uint32(fields.value) | rd(r))
}

// maintain encodes "DC operation, Rt" and "TLBI operation[, Rt]".
func maintain(a *assembler, in *instruction) {
	in.count(1, 2)
	name := &in.args[0]
	const crn = 15 << 12
	fields, ok := maintenanceOperations()[name.name]
	if !ok || fields&crn != in.bits&crn {
		name.mismatch("one of the instruction's operations")
	}
	if affectsAll(name.name) {
		in.count(1, 1)
		a.emit(in.bits | fields | rd(r31))
		return
	}
	_, r := in.two()
	a.emit(in.bits | fields | rd(r.orZero()))
}

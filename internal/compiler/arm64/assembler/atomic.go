package assembler

// addAtomics adds the exclusive, ordered and atomic accesses. None of them takes an offset.
func (t table) addAtomics() {
	const (
		exclusive = 0x08000000
		ordered   = 1 << 15 // acquires if it loads, and releases if it stores
		pair      = 1 << 21
		loads     = 1 << 22
		plain     = 1 << 23 // not exclusive
		noStatus  = 31 << 16
		noSecond  = 31 << 10
	)
	for size, suffix := range [...]string{"B", "H", "W", ""} {
		op := exclusive | uint32(size)<<30
		t.add("LDXR"+suffix, loadOrdered, op|loads|noStatus|noSecond)
		t.add("LDAXR"+suffix, loadOrdered, op|loads|noStatus|noSecond|ordered)
		t.add("LDAR"+suffix, loadOrdered, op|loads|noStatus|noSecond|ordered|plain)
		t.add("STLR"+suffix, storeOrdered, op|noStatus|noSecond|ordered|plain)
		t.add("STXR"+suffix, storeExclusive, op|noSecond)
		t.add("STLXR"+suffix, storeExclusive, op|noSecond|ordered)
		if size >= 2 {
			t.add("LDXP"+suffix, loadExclusivePair, op|pair|loads|noStatus)
			t.add("LDAXP"+suffix, loadExclusivePair, op|pair|loads|noStatus|ordered)
			t.add("STXP"+suffix, storeExclusivePair, op|pair)
			t.add("STLXP"+suffix, storeExclusivePair, op|pair|ordered)
		}
	}

	// The Large System Extensions. A name has the operation, A if it acquires, L if it releases, and the size.
	for size, suffix := range [...]string{"B", "H", "W", "D"} {
		for i, order := range [...]string{"", "L", "A", "AL"} {
			acquire, release := uint32(i>>1), uint32(i&1)
			op := 0x38200000 | uint32(size)<<30 | acquire<<23 | release<<22
			t.add("LDADD"+order+suffix, readModifyWrite, op)
			t.add("LDCLR"+order+suffix, readModifyWrite, op|1<<12)
			t.add("LDEOR"+order+suffix, readModifyWrite, op|2<<12)
			t.add("LDOR"+order+suffix, readModifyWrite, op|3<<12)
			t.add("SWP"+order+suffix, readModifyWrite, op|8<<12)
			t.add("CAS"+order+suffix, readModifyWrite, 0x08a07c00|uint32(size)<<30|acquire<<22|release<<15)
		}
	}
	t.add("CASPW", compareAndSwapPair, 0x08207c00)
	t.add("CASPD", compareAndSwapPair, 0x48207c00)
}

// loadOrdered encodes "OP (Rn), Rt".
func loadOrdered(a *assembler, in *instruction) {
	src, dst := in.two()
	a.emit(in.bits | rn(src.base()) | rd(dst.orZero()))
}

// storeOrdered encodes "OP Rt, (Rn)".
func storeOrdered(a *assembler, in *instruction) {
	src, dst := in.two()
	a.emit(in.bits | rd(src.orZero()) | rn(dst.base()))
}

// loadExclusivePair encodes "OP (Rn), (Rt, Rt2)".
func loadExclusivePair(a *assembler, in *instruction) {
	src, dst := in.two()
	dst.want(generalPair)
	dst.wantDistinct()
	a.emit(in.bits | rn(src.base()) | rd(dst.reg) | ra(dst.second))
}

// storeExclusive encodes "OP Rt, (Rn), Rs".
func storeExclusive(a *assembler, in *instruction) {
	src, dst, status := in.three()
	a.emit(in.bits | rd(src.orZero()) | rn(dst.base()) | statusField(src, dst, status))
}

// storeExclusivePair encodes "OP (Rt, Rt2), (Rn), Rs".
func storeExclusivePair(a *assembler, in *instruction) {
	src, dst, status := in.three()
	a.emit(in.bits | rd(src.as(generalPair)) | ra(src.second) | rn(dst.base()) | statusField(src, dst, status))
}

// statusField returns the field for the register that is told whether an exclusive store happened.
func statusField(src, dst, status *operand) uint32 {
	r := status.orZero()
	if src.uses(r) || r == dst.reg && r != r31 {
		status.fail("the outcome is unpredictable if the status goes to a register that the store reads")
	}
	return rm(r)
}

// readModifyWrite encodes "OP Rs, (Rn), Rt".
func readModifyWrite(a *assembler, in *instruction) {
	s, place, t := in.three()
	a.emit(in.bits | rm(s.orZero()) | rn(place.base()) | rd(t.orZero()))
}

// compareAndSwapPair encodes "OP (Rs, Rs+1), (Rn), (Rt, Rt+1)".
func compareAndSwapPair(a *assembler, in *instruction) {
	old, place, replacement := in.three()
	a.emit(in.bits | rm(old.evenPair()) | rn(place.base()) | rd(replacement.evenPair()))
}

func (o *operand) evenPair() register {
	o.want(generalPair)
	if o.reg%2 != 0 || o.second != o.reg+1 {
		o.fail("want an even register and the one after it")
	}
	return o.reg
}

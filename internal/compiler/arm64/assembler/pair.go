package assembler

// A pairTransfer is the encoding of a load or a store of two registers, with no addressing mode yet.
type pairTransfer uint32

const (
	storeWords       pairTransfer = 0x28000000
	storeDoublewords              = storeWords | 2<<30

	loadsPair  pairTransfer = 1 << 22
	floatsPair pairTransfer = 1 << 26
)

// size returns the number of bytes that are moved for each register.
func (t pairTransfer) size() int64 {
	if t&floatsPair != 0 {
		return 4 << (t >> 30)
	}
	return 4 << (t >> 31)
}

// addPairs adds the loads and stores of two registers.
func (t table) addPairs() {
	both := func(load, store string, bits pairTransfer) {
		t.indexing(load, movePair, uint32(bits|loadsPair))
		t.indexing(store, movePair, uint32(bits))
	}
	both("LDP", "STP", storeDoublewords)
	both("LDPW", "STPW", storeWords)
	t.indexing("LDPSW", movePair, uint32(storeWords|loadsPair|1<<30))
	for size, suffix := range [...]string{"S", "D", "Q"} {
		both("FLDP"+suffix, "FSTP"+suffix, storeWords|floatsPair|pairTransfer(size)<<30)
	}
}

// movePair encodes "OP place, (Rt, Rt2)" and "OP (Rt, Rt2), place".
func movePair(a *assembler, in *instruction) {
	t := pairTransfer(in.bits)
	pair, place := in.two()
	loads := t&loadsPair != 0
	if loads {
		pair, place = place, pair
	}
	if t&floatsPair != 0 {
		pair.want(floatingPair)
	} else {
		pair.want(generalPair)
	}
	if loads {
		pair.wantDistinct()
	}
	if place.kind != global {
		place.want(memory)
	}

	size, offset := t.size(), place.value
	fits := place.kind == memory && offset%size == 0 && fitsSigned(offset/size, 7)
	if in.writeback != noWriteback {
		place.wantUpdatable()
		place.wantOwnBase(pair)
		if !fits {
			place.fail("offset %d is not a multiple of %d from %d to %d", offset, size, -64*size, 63*size)
		}
	}
	if fits {
		a.accessPair(t, in.writeback, pair.reg, pair.second, place.reg, offset)
		return
	}

	needTemp(!loads && pair.uses(temp))
	switch {
	case place.kind == global:
		a.loadSymbol(temp, place)
	case offset > 0xfff && fitsTwoAdds(uint64(offset)):
		a.addImmediate(opAdd64, temp, place.reg, uint64(offset)&0xfff)
		a.addImmediate(opAdd64, temp, temp, uint64(offset)&^0xfff)
	default:
		a.loadAddress(temp, place.reg, offset)
	}
	a.accessPair(t, noWriteback, pair.reg, pair.second, temp, 0)
}

// wantDistinct fails if a pair that is to be loaded names one register twice.
func (o *operand) wantDistinct() {
	if o.reg == o.second {
		o.fail("the outcome is unpredictable if both values are loaded into one register")
	}
}

// accessPair emits a load or a store whose offset fits.
func (a *assembler) accessPair(t pairTransfer, wb writeback, first, second, base register, offset int64) {
	mode := uint32(wb)
	if wb == noWriteback {
		mode = 2
	}
	a.emit(uint32(t) | mode<<23 | uint32(offset/t.size())&0x7f<<15 | ra(second) | rn(base) | rd(first))
}

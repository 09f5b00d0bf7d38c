package assembler

// This file loads and stores vectors whose lanes are the fields of structures: VLD3 reads x0 y0 z0 x1 y1 z1 ... into
// three registers. VLD1 takes the data as they lie, and fills from one to four.

const (
	opStructures = 0x0c000000 // whole registers
	opStructure  = 0x0d000000 // one lane of each
	loadsFields  = 1 << 22
)

// addStructures adds those instructions.
func (t table) addStructures() {
	t.indexing("VLD1", consecutive, loadsFields)
	t.indexing("VST1", consecutive, 0)
	for i, fields := range [...]string{"2", "3", "4"} {
		op := opStructures | uint32(8-4*i)<<12
		t.indexing("VLD"+fields, interleaved(int64(2+i)), op|loadsFields)
		t.indexing("VST"+fields, interleaved(int64(2+i)), op)
	}
	for i, fields := range [...]string{"1", "2", "3", "4"} {
		const replicates = 6 << 13
		op := opStructure | loadsFields | replicates | uint32(i&1)<<21 | uint32(i>>1)<<13
		t.indexing("VLD"+fields+"R", replicated(int64(1+i)), op)
	}
}

// structureOperands returns the two operands of a load or store by their roles.
func structureOperands(in *instruction) (registers, place *operand) {
	src, dst := in.two()
	if in.bits&loadsFields != 0 {
		return dst, src
	}
	return src, dst
}

// consecutive encodes VLD1 and VST1, of a list or of one lane.
func consecutive(a *assembler, in *instruction) {
	registers, place := structureOperands(in)
	if registers.kind == lane {
		a.transferLane(in, registers, place)
		return
	}
	registers.want(list)
	length := [...]uint32{1: 7, 2: 10, 3: 6, 4: 2}[registers.value]
	size := registers.value * registers.shape.bytes()
	a.emit(opStructures | in.bits | length<<12 | listFields(registers) | structureAddress(in, place, size))
}

// interleaved returns the encoder for structures of the given number of fields.
func interleaved(fields int64) encoder {
	return func(a *assembler, in *instruction) {
		registers, place := structureOperands(in)
		registers.wantLength(fields)
		if registers.shape == d1 {
			registers.fail("only VLD1 and VST1 take arrangement D1")
		}
		a.emit(in.bits | listFields(registers) | structureAddress(in, place, fields*registers.shape.bytes()))
	}
}

// replicated returns the encoder that loads one structure of the given number of fields into all lanes.
func replicated(fields int64) encoder {
	return func(a *assembler, in *instruction) {
		place, registers := in.two()
		registers.wantLength(fields)
		a.emit(in.bits | listFields(registers) | structureAddress(in, place, fields<<registers.shape.size()))
	}
}

func (o *operand) wantLength(n int64) {
	o.want(list)
	if o.value != n {
		o.fail("want a list of length %d, have %d", n, o.value)
	}
}

func listFields(o *operand) uint32 { return o.shape.q() | o.shape.size()<<10 | rd(o.reg) }

// transferLane emits a load or store of one lane.
func (a *assembler) transferLane(in *instruction, v, place *operand) {
	if in.writeback == postIndex && place.kind == memory && place.value == 0 {
		place.fail("want the size of the lane as the offset")
	}
	// The lane's offset in bytes is spread over two fields. A doubleword is marked as a word that is not aligned.
	size := v.shape.size()
	offset := v.laneIndex(v.shape) << size
	if v.shape == d2 {
		offset |= 1
	}
	fields := offset>>3<<30 | min(size, 2)<<14 | offset&7<<10
	a.emit(opStructure | in.bits | fields | rd(v.reg) | structureAddress(in, place, 1<<size))
}

// structureAddress returns the fields for the address of size bytes. With .P, the base then advances by a register,
// or by that size, which need not be written.
func structureAddress(in *instruction, place *operand, size int64) uint32 {
	const advances = 1 << 23
	switch {
	case in.writeback == noWriteback:
		return rn(place.base())
	case in.writeback == preIndex:
		fail("the only suffix is .P")
	case place.kind == indexed:
		if place.extend != uxtx || place.value != 0 || place.second == r31 {
			place.fail("the base can advance only by a plain general register")
		}
		return advances | rm(place.second) | rn(place.reg)
	}
	place.wantUpdatable()
	if place.value != 0 && place.value != size {
		place.fail("the base can advance only by the %d bytes that are moved, not by %d", size, place.value)
	}
	return advances | rm(r31) | rn(place.reg)
}

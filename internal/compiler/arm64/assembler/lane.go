package assembler

// addLanes adds the instructions that move lanes, and those that put constants in vectors.
func (t table) addLanes() {
	t.add("VMOV", moveLanes, 0)
	t.add("VDUP", duplicate, 0)
	t.add("VMOVI", fillBytes, 0x0f00e400)
	t.add("VEXT", extractBytes, 0x2e000000)
	t.add("VTBL", lookUp, 0x0e000000)
	t.add("VTBX", lookUp, 0x0e001000)
	t.add("VMOVS", vectorConstant, uint32(floatWord))
	t.add("VMOVD", vectorConstant, uint32(floatDouble))
	t.add("VMOVQ", vectorConstant, uint32(floatQuad))
}

// laneIndex returns the number of a lane, in a full vector with lanes of the size of those of s.
func (o *operand) laneIndex(s arrangement) uint32 {
	o.want(lane)
	if count := 128 / s.laneBits(); o.value < 0 || o.value >= count {
		o.fail("lane %d is out of range 0 to %d", o.value, count-1)
	}
	return uint32(o.value)
}

// laneField returns the field that picks a lane. The lowest bit that is set gives its size.
func laneField(s arrangement, index uint32) uint32 { return (index<<1 | 1) << s.size() << 16 }

func (o *operand) laneField() uint32 { return laneField(o.shape, o.laneIndex(o.shape)) }

// moveLanes encodes VMOV, which stands for several instructions.
func moveLanes(a *assembler, in *instruction) {
	const insertLane, insertGeneral, toGeneral = 0x6e000400, 0x4e001c00, 0x0e003c00
	src, dst := in.two()
	switch {
	case src.kind == vector:
		const orr = 0x0ea01c00
		s := src.oneOf(byteLanes)
		a.emit(orr | s.q() | rm(src.reg) | rn(src.reg) | rd(dst.arranged(s)))
	case src.kind == lane && dst.kind == lane:
		if src.shape != dst.shape {
			fail("the lanes differ in size")
		}
		from := src.laneIndex(src.shape) << src.shape.size()
		a.emit(insertLane | dst.laneField() | from<<11 | rn(src.reg) | rd(dst.reg))
	case dst.kind == lane:
		a.emit(insertGeneral | dst.laneField() | rn(src.orZero()) | rd(dst.reg))
	case src.kind != lane || dst.kind == scalar:
		duplicate(a, in)
	case src.shape == d2:
		a.emit(toGeneral | d2.q() | src.laneField() | rn(src.reg) | rd(dst.orZero()))
	default:
		a.emit(toGeneral | src.laneField() | rn(src.reg) | rd(dst.orZero()))
	}
}

// duplicate encodes "OP Rn, Vd.T", "OP Vn.T[i], Vd.T" and "OP Vn.T[i], Vd".
func duplicate(a *assembler, in *instruction) {
	const fromGeneral, fromLane, toScalar = 0x0e000c00, 0x0e000400, 0x5e000400
	src, dst := in.two()
	switch {
	case src.kind != lane:
		s := dst.oneOf(anyLanes)
		a.emit(fromGeneral | s.q() | laneField(s, 0) | rn(src.orZero()) | rd(dst.reg))
	case dst.kind == scalar:
		a.emit(toScalar | src.laneField() | rn(src.reg) | rd(dst.reg))
	default:
		// As in the toolchain, the destination alone gives the size of the lanes.
		s := dst.oneOf(anyLanes)
		a.emit(fromLane | s.q() | laneField(s, src.laneIndex(s)) | rn(src.reg) | rd(dst.reg))
	}
}

// fillBytes encodes "VMOVI $byte, Vd.T".
func fillBytes(a *assembler, in *instruction) {
	c, dst := in.two()
	b := c.between(0, 255)
	a.emit(in.bits | dst.oneOf(byteLanes).q() | b>>5<<16 | b&31<<5 | rd(dst.reg))
}

// extractBytes encodes "VEXT $start, Vm.T, Vn.T, Vd.T".
func extractBytes(a *assembler, in *instruction) {
	start, y, x, dst := in.four()
	s := y.oneOf(byteLanes)
	a.emit(in.bits | s.q() | start.between(0, s.bytes()-1)<<11 | rm(y.reg) | rn(x.arranged(s)) | rd(dst.arranged(s)))
}

// lookUp encodes "OP Vm.T, [Vn.B16, ...], Vd.T". As in the toolchain, the
// arrangement of the list is ignored.
func lookUp(a *assembler, in *instruction) {
	indexes, entries, dst := in.three()
	s := indexes.oneOf(byteLanes)
	a.emit(in.bits | s.q() | rm(indexes.reg) | rn(entries.as(list)) | uint32(entries.value-1)<<13 | rd(dst.arranged(s)))
}

// vectorConstant encodes "VMOVS $c, Vd", "VMOVD $c, Vd" and "VMOVQ $low, $high, Vd". Each can also load a symbol.
func vectorConstant(a *assembler, in *instruction) {
	t := transfer(in.bits)
	in.count(2, 3)
	src, dst := &in.args[0], in.last().as(scalar)
	switch {
	case src.kind == global:
		in.count(2, 2)
		a.access(t, noWriteback, in.last(), src)
	case t == floatQuad:
		low, high, _ := in.three()
		a.loadLiteral(dst, literal{size: 16, low: low.constant(wide), high: high.constant(wide)})
	case t == floatDouble:
		in.count(2, 2)
		a.loadLiteral(dst, literal{size: 8, low: src.constant(wide)})
	default:
		in.count(2, 2)
		a.loadLiteral(dst, literal{size: 4, low: src.constant(narrow)})
	}
}

package assembler

// addCrypto adds the instructions for AES, SHA-1, SHA-2 and SHA-3. Each works on one arrangement.
func (t table) addCrypto() {
	for i, name := range [...]string{"AESE", "AESD", "AESMC", "AESIMC"} {
		t.vector(name, cryptoUnary, 0x4e284800|uint32(i)<<12, 1<<b16)
	}

	const shaTwo, shaThree = 0x5e280800, 0x5e000000
	t.add("SHA1H", rotateHash, shaTwo)
	t.vector("SHA1SU1", cryptoUnary, shaTwo|1<<12, 1<<s4)
	t.vector("SHA256SU0", cryptoUnary, shaTwo|2<<12, 1<<s4)
	t.vector("SHA1C", updateHash, shaThree, 1<<s4)
	t.vector("SHA1P", updateHash, shaThree|1<<12, 1<<s4)
	t.vector("SHA1M", updateHash, shaThree|2<<12, 1<<s4)
	t.vector("SHA1SU0", cryptoBinary, shaThree|3<<12, 1<<s4)
	t.vector("SHA256H", updateHash, shaThree|4<<12, 1<<s4)
	t.vector("SHA256H2", updateHash, shaThree|5<<12, 1<<s4)
	t.vector("SHA256SU1", cryptoBinary, shaThree|6<<12, 1<<s4)

	const sha512 = 0xce608000
	t.vector("SHA512H", updateHash, sha512, 1<<d2)
	t.vector("SHA512H2", updateHash, sha512|1<<10, 1<<d2)
	t.vector("SHA512SU1", cryptoBinary, sha512|2<<10, 1<<d2)
	t.vector("SHA512SU0", cryptoUnary, 0xcec08000, 1<<d2)

	t.vector("VRAX1", cryptoBinary, sha512|3<<10, 1<<d2)
	t.add("VEOR3", cryptoTernary, 0xce000000)
	t.add("VBCAX", cryptoTernary, 0xce200000)
	t.add("VXAR", xorAndRotate, 0xce800000)
}

// cryptoUnary encodes "OP Vn.T, Vd.T". Older code leaves the arrangements out.
func cryptoUnary(a *assembler, in *instruction) {
	x, dst := in.two()
	if x.kind == scalar {
		a.emit(in.bits | rn(x.reg) | rd(dst.as(scalar)))
		return
	}
	s := x.oneOf(in.shapes)
	a.emit(in.bits | rn(x.reg) | rd(dst.arranged(s)))
}

// rotateHash encodes "SHA1H Vn, Vd".
func rotateHash(a *assembler, in *instruction) {
	x, dst := in.two()
	a.emit(in.bits | rn(x.as(scalar)) | rd(dst.as(scalar)))
}

// updateHash encodes "OP Vm.T, Vn, Vd". Older code leaves the arrangement out.
func updateHash(a *assembler, in *instruction) {
	y, x, dst := in.three()
	if y.kind != scalar {
		y.oneOf(in.shapes)
	}
	a.emit(in.bits | rm(y.reg) | rn(x.as(scalar)) | rd(dst.as(scalar)))
}

// cryptoBinary encodes "OP Vm.T, Vn.T, Vd.T".
func cryptoBinary(a *assembler, in *instruction) {
	y, x, dst := in.three()
	s := y.oneOf(in.shapes)
	a.emit(in.bits | rm(y.reg) | rn(x.arranged(s)) | rd(dst.arranged(s)))
}

// cryptoTernary encodes "OP Va.B16, Vm.B16, Vn.B16, Vd.B16".
func cryptoTernary(a *assembler, in *instruction) {
	z, y, x, dst := in.four()
	a.emit(in.bits | ra(z.arranged(b16)) | rm(y.arranged(b16)) | rn(x.arranged(b16)) | rd(dst.arranged(b16)))
}

// xorAndRotate encodes "VXAR $count, Vm.D2, Vn.D2, Vd.D2".
func xorAndRotate(a *assembler, in *instruction) {
	count, y, x, dst := in.four()
	a.emit(in.bits | count.between(0, 63)<<10 | rm(y.arranged(d2)) | rn(x.arranged(d2)) | rd(dst.arranged(d2)))
}

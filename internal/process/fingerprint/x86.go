package fingerprint

import (
	"encoding/binary"
	"slices"
)

// This file finds the length of an amd64 instruction, and nothing about what it does.
// A disassembler would cost every host a megabyte.

// An instruction is where the parts of one lie.
type instruction struct {
	size     int
	relative int // the offset of a distance from the instruction's end, or 0 if it has none
}

const (
	distanceSize = 4
	maxSize      = 15
)

// distance returns the distance in code, which is that of inst, or 0.
func (inst instruction) distance(code []byte) int {
	if inst.relative == 0 {
		return 0
	}
	return int(int32(binary.LittleEndian.Uint32(code[inst.relative:])))
}

// isPadding reports whether code is only the breakpoints that the linker puts between functions.
func isPadding(code []byte) bool {
	const breakpoint = 0xcc
	return !slices.ContainsFunc(code, func(b byte) bool { return b != breakpoint })
}

// These tables say what follows each opcode, sixteen to a row:
//
//	.  nothing            m  a ModRM operand          p  it is a prefix
//	b  a byte             B  ModRM and a byte         r  a distance of 32 bits
//	z  16 or 32 bits      Z  ModRM and 16 or 32 bits  v  as many bits as the register has
//	t  ModRM, and for TEST alone an immediate         -  gc does not emit it
const (
	plainOpcodes = "" +
		"mmmmbz--mmmmbz--" + "mmmmbz--mmmmbz--" + "mmmmbzp-mmmmbzp-" + "mmmmbzp-mmmmbzp-" +
		"pppppppppppppppp" + "................" + "---mppppzZbB----" + "bbbbbbbbbbbbbbbb" +
		"BZ-Bmmmmmmmmmmmm" + "..........-....." + "----....bz......" + "bbbbbbbbvvvvvvvv" +
		"BB-.--BZ----.b--" + "mmmm------------" + "--------rr-b----" + "p-pp..tt......mm"

	// After the byte 0F.
	escapedOpcodes = "" +
		"-----.-----.-m--" + "mmmmmmmmmmmmmmmm" + "--------mmmmmmmm" + "-.--------------" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.----mmmm" +
		"rrrrrrrrrrrrrrrr" + "mmmmmmmmmmmmmmmm" + "--.mBm-----mBmmm" + "mm-m--mmm-Bmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmm-"
)

// decode reports false if code does not start with an instruction that it knows. Those of AVX
// are not among them: gc emits them only for a GOAMD64 whose code is not the same anyway.
func decode(code []byte) (inst instruction, ok bool) {
	var padded [2 * maxSize]byte // so that no read is out of range
	copy(padded[:maxSize], code)

	at := 0
	narrow, wide := false, false // the operands have 16 bits, or 64
	for ; plainOpcodes[padded[at]] == 'p'; at++ {
		narrow = narrow || padded[at] == 0x66
		wide = padded[at]&0xf8 == 0x48 // REX.W
	}
	opcode := padded[at]
	form, opcodeSize := formOf(padded[at:])
	at += opcodeSize

	fullSize := 4
	if narrow && !wide {
		fullSize = 2
	}
	immediate := 0
	switch form {
	case '-':
		return inst, false
	case 'b', 'B':
		immediate = 1
	case 'z', 'Z', 'v':
		immediate = fullSize
		if form == 'v' && wide {
			immediate = 8
		}
	case 'r':
		inst.relative = at
		immediate = distanceSize
	case 't':
		if isTest := padded[at]>>3&7 == 0; isTest && opcode&1 == 0 {
			immediate = 1
		} else if isTest {
			immediate = fullSize
		}
	}
	if form == 'm' || form == 'B' || form == 'Z' || form == 't' {
		size, isRelative := operandSize(padded[at], padded[at+1])
		if isRelative {
			inst.relative = at + 1
		}
		at += size
	}
	inst.size = at + immediate
	return inst, inst.size <= min(len(code), maxSize)
}

// formOf returns what follows the opcode at the start of code, and the opcode's size.
func formOf(code []byte) (form byte, size int) {
	switch {
	case code[0] != 0x0f:
		return plainOpcodes[code[0]], 1
	case code[1] == 0x38:
		return 'm', 3
	case code[1] == 0x3a:
		return 'B', 3
	}
	return escapedOpcodes[code[1]], 2
}

// operandSize returns the size of a ModRM byte with the SIB byte and the displacement that it
// calls for, and whether the displacement counts from the end of the instruction.
func operandSize(modRM, sib byte) (size int, isRelative bool) {
	const (
		inRegister = 3 // as the mode
		hasSIB     = 4 // as the base
		noBase     = 5 // as the base, in mode 0
	)
	mode, base := modRM>>6, modRM&7
	if mode == inRegister {
		return 1, false
	}
	size = 1 + [...]int{0, 1, 4}[mode]
	if base == hasSIB {
		size++
		if mode == 0 && sib&7 == noBase {
			size += 4
		}
	}
	if mode == 0 && base == noBase {
		return size + distanceSize, true
	}
	return size, false
}

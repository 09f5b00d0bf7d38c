package goabi

import (
	"encoding/binary"
	"iter"
	"runtime"
)

// The linker lets no package name a private variable of the standard library, and
// a binary need not have a symbol table. But its functions can always be found
// by name, and their code has the addresses of the variables that they read.

// globalsOf yields addresses that a function of the host seems to read, in the
// order of its code. Instructions are not decoded in sequence, so some addresses
// may be nonsense: the caller must check that one is in a section of the host.
func globalsOf(function string) iter.Seq[uintptr] {
	return func(yield func(uintptr) bool) {
		code, ok := CodeAt(FindFunc(function))
		if !ok {
			return
		}
		text := code.Text()
		for off := 0; off+8 <= len(text); off++ {
			addr := loadedAddress(text[off:], code.Entry+uintptr(off))
			if addr != 0 && !yield(addr) {
				return
			}
		}
	}
}

// loadedAddress returns the address of the global that the code at pc loads, or 0.
func loadedAddress(code []byte, pc uintptr) uintptr {
	first, second := binary.LittleEndian.Uint32(code), binary.LittleEndian.Uint32(code[4:])
	switch {
	case runtime.GOARCH == "amd64" && first&0xc7fffb == 0x058b48: // MOVQ disp(RIP), reg
		return pc + 7 + uintptr(int32(binary.LittleEndian.Uint32(code[3:])))
	case runtime.GOARCH == "amd64" && first&0xffff == 0x3d80: // CMPB disp(RIP), $imm
		return pc + 7 + uintptr(int32(binary.LittleEndian.Uint32(code[2:])))
	case runtime.GOARCH == "arm64" && pc%4 == 0 && first&0x9f000000 == 0x90000000: // ADRP
		pages := int32(first>>5<<13|first>>29&3<<11) >> 11
		page, imm := pc&^0xfff+uintptr(pages)<<12, uintptr(second>>10&0xfff)
		switch second & 0xffc00000 {
		case 0x91000000, 0x39400000: // ADD, LDRB
			return page + imm
		case 0xf9400000: // LDR
			return page + imm*8
		}
	}
	return 0
}

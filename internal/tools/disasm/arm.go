package disasm

import (
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

// arm64 decodes the instruction at off.
func (f *function) arm64(off int) (text string, size int) {
	if off+4 > len(f.text) {
		return fmt.Sprintf("BYTE $%#02x", f.text[off]), 1
	}
	word := binary.LittleEndian.Uint32(f.text[off:])
	if word == 0 {
		return "UNDEF", 4
	}
	inst, err := arm64asm.Decode(f.text[off:])
	if err != nil {
		return fmt.Sprintf("WORD $0x%08x", word), 4
	}
	pc := f.entry + uint64(off)
	text = arm64asm.GoSyntax(inst, pc, nil, nil)
	for _, arg := range inst.Args {
		rel, ok := arg.(arm64asm.PCRel)
		if !ok {
			continue
		}
		addr := pc + uint64(rel)
		switch inst.Op {
		case arm64asm.ADRP:
			// It finds a 4 KB page, and the next instruction adds the rest.
			addr = pc&^0xfff + uint64(rel) + f.withinPage(off+4)
		case arm64asm.ADR:
			f.markData(off, addr, jumpTable)
		case arm64asm.LDR:
			// The top two bits of a literal load give its size.
			f.markData(off, addr, 4<<(inst.Enc>>30))
		}
		// GoSyntax writes a distance, as n(PC).
		if before, after, ok := strings.Cut(text, "(PC)"); ok {
			distance := strings.LastIndexByte(before, ' ') + 1
			text = before[:distance] + f.operand(addr) + after
		}
	}
	return text, 4
}

// withinPage returns what the instruction at off adds to the page that an ADRP has found.
func (f *function) withinPage(off int) uint64 {
	const (
		opcodeMask   = 0xffc00000
		addImmediate = 0x91000000 // ADD $imm, Rn, Rd
		loadWord     = 0xf9400000 // MOVD (8*imm)(Rn), Rt
	)
	if off+4 > len(f.text) {
		return 0
	}
	word := uint64(binary.LittleEndian.Uint32(f.text[off:]))
	imm := word >> 10 & 0xfff
	switch word & opcodeMask {
	case addImmediate:
		return imm
	case loadWord:
		return 8 * imm
	}
	return 0
}

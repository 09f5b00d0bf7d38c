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
	inst, err := arm64asm.Decode(f.text[off:])
	if word := binary.LittleEndian.Uint32(f.text[off:]); word == 0 {
		return "UNDEF", 4
	} else if err != nil {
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
			addr = pc&^0xfff + uint64(rel) + f.withinPage(off+4)
		case arm64asm.ADR:
			f.refer(off, addr, jumpTable)
		case arm64asm.LDR:
			f.refer(off, addr, 4<<(inst.Enc>>30))
		}
		// GoSyntax writes a distance, as n(PC).
		if before, after, ok := strings.Cut(text, "(PC)"); ok {
			text = before[:strings.LastIndexByte(before, ' ')+1] + f.operand(addr) + after
		}
	}
	return text, 4
}

// withinPage returns what the instruction at off adds to the page that an ADRP has found.
func (f *function) withinPage(off int) uint64 {
	const addImmediate, loadWord = 0x91000000, 0xf9400000
	if off+4 > len(f.text) {
		return 0
	}
	word := uint64(binary.LittleEndian.Uint32(f.text[off:]))
	switch imm := word >> 10 & 0xfff; word & 0xffc00000 {
	case addImmediate:
		return imm
	case loadWord:
		return 8 * imm
	}
	return 0
}

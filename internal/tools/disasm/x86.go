package disasm

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// amd64 decodes the instruction at off.
func (f *function) amd64(off int) (text string, size int) {
	if text, size = bitManipulation(f.text[off:]); size > 0 {
		return text, size
	}
	inst, err := x86asm.Decode(f.text[off:], 64)
	if err != nil || inst.Op == 0 {
		return fmt.Sprintf("BYTE $%#02x", f.text[off]), 1
	}
	pc := f.entry + uint64(off)
	target := func(distance int32) uint64 { return pc + uint64(inst.Len) + uint64(distance) }
	var addr uint64
	for i, arg := range inst.Args {
		if rel, ok := arg.(x86asm.Rel); ok {
			addr = target(int32(rel))
		} else if mem, ok := arg.(x86asm.Mem); ok {
			// The decoder does not extend the sign of a 32-bit displacement, and
			// forgets RIP after a VEX prefix.
			mem.Disp = int64(int32(mem.Disp))
			if inst.Prefix[0].IsVEX() && mem.Base == 0 && mem.Index == 0 {
				mem = x86asm.Mem{Base: x86asm.RIP, Disp: mem.Disp}
			}
			if inst.Args[i] = mem; mem.Base != x86asm.RIP {
				continue
			} else if addr = target(int32(mem.Disp)); inst.Op == x86asm.LEA {
				f.refer(off, addr, jumpTable)
			} else {
				f.refer(off, addr, max(inst.MemBytes, 8))
			}
		}
	}
	if addr == 0 {
		return x86asm.GoSyntax(inst, pc, nil), inst.Len
	}
	const mark = "\x00" // GoSyntax would put (SB) after an offset too
	text = x86asm.GoSyntax(inst, pc, func(a uint64) (string, uint64) {
		if a != addr {
			return "", 0
		}
		return mark, a
	})
	return strings.Replace(text, mark+"(SB)", f.operand(addr), 1), inst.Len
}

// A vexOp identifies an instruction with a VEX prefix: its opcode map, the legacy
// prefix that it stands for (none, 66, F3 or F2), and its opcode.
type vexOp struct{ escape, prefix, code byte }

// bitManipulation decodes the VEX instructions on integer registers, which x86asm
// does not know. It returns a size of 0 for any other.
func bitManipulation(b []byte) (text string, size int) {
	if len(b) < 5 || b[0] != 0xc4 {
		return "", 0
	}
	// In a form, m is the register or memory operand, r the register, v the
	// prefix's register and i an immediate.
	var name, form string
	switch op := (vexOp{b[1] & 0x1f, b[2] & 3, b[3]}); op {
	case vexOp{2, 1, 0xf7}, vexOp{2, 2, 0xf7}, vexOp{2, 3, 0xf7}, vexOp{2, 0, 0xf7}:
		name, form = [...]string{"BEXTR", "SHLX", "SARX", "SHRX"}[op.prefix], "vmr"
	case vexOp{2, 0, 0xf5}:
		name, form = "BZHI", "vmr"
	case vexOp{2, 0, 0xf2}:
		name, form = "ANDN", "mvr"
	case vexOp{2, 3, 0xf6}:
		name, form = "MULX", "mvr"
	case vexOp{2, 0, 0xf3}:
		name, form = [8]string{1: "BLSR", 2: "BLSMSK", 3: "BLSI"}[b[4]>>3&7], "mv"
	case vexOp{3, 3, 0xf0}:
		name, form = "RORX", "imr"
	}
	if name == "" {
		return "", 0
	}
	// A MOV with the same ModRM bytes has the same m and r.
	rex := 0x48 | ^b[1]>>5
	mov, err := x86asm.Decode(slices.Concat([]byte{rex, 0x8b}, b[4:min(len(b), 10)]), 64)
	if size = mov.Len + 2 + strings.Count(form, "i"); err != nil || size > len(b) {
		return "", 0
	}
	syntax := func(arg x86asm.Arg) string {
		_, operand, _ := strings.Cut(x86asm.GoSyntax(x86asm.Inst{Op: x86asm.PUSH, Mode: 64, Args: x86asm.Args{arg}}, 0, nil), " ")
		return operand
	}
	args := map[rune]x86asm.Arg{'r': mov.Args[0], 'm': mov.Args[1], 'v': x86asm.RAX + x86asm.Reg(^b[2]>>3&15), 'i': x86asm.Imm(b[size-1])}
	var operands []string
	for _, letter := range form {
		operands = append(operands, syntax(args[letter]))
	}
	return name + [...]string{"L ", "Q "}[b[2]>>7] + strings.Join(operands, ", "), size
}

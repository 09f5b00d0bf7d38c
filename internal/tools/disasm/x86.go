package disasm

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// amd64 decodes the instruction at off.
func (f *function) amd64(off int) (text string, size int) {
	text, size = bitManipulation(f.text[off:])
	if size > 0 {
		return text, size
	}
	inst, err := x86asm.Decode(f.text[off:], 64)
	if err != nil || inst.Op == 0 {
		return fmt.Sprintf("BYTE $%#02x", f.text[off]), 1
	}
	pc := f.entry + uint64(off)
	next := pc + uint64(inst.Len) // distances count from here
	var addr uint64               // what the instruction refers to, if anything
	for i, arg := range inst.Args {
		switch arg := arg.(type) {
		case x86asm.Rel:
			addr = next + uint64(arg)
		case x86asm.Mem:
			mem := correctMem(inst, arg)
			inst.Args[i] = mem
			if mem.Base != x86asm.RIP {
				continue
			}
			addr = next + uint64(mem.Disp)
			if inst.Op == x86asm.LEA {
				f.markData(off, addr, jumpTable)
			} else {
				f.markData(off, addr, max(inst.MemBytes, 8))
			}
		}
	}
	if addr == 0 {
		return x86asm.GoSyntax(inst, pc, nil), inst.Len
	}

	// GoSyntax puts (SB) after every name, which would be wrong for an offset. So it
	// gets a placeholder, which is replaced along with that suffix.
	const placeholder = "\x00"
	text = x86asm.GoSyntax(inst, pc, func(a uint64) (string, uint64) {
		if a != addr {
			return "", 0
		}
		return placeholder, a
	})
	return strings.Replace(text, placeholder+"(SB)", f.operand(addr), 1), inst.Len
}

// correctMem makes up for two faults of the decoder. It does not extend the sign of a
// 32-bit displacement, and it forgets RIP after a VEX prefix.
func correctMem(inst x86asm.Inst, mem x86asm.Mem) x86asm.Mem {
	mem.Disp = int64(int32(mem.Disp))
	if inst.Prefix[0].IsVEX() && mem.Base == 0 && mem.Index == 0 {
		return x86asm.Mem{Base: x86asm.RIP, Disp: mem.Disp}
	}
	return mem
}

// A vexOp identifies an instruction with a VEX prefix: its opcode map, the legacy
// prefix that it stands for (none, 66, F3 or F2), and its opcode.
type vexOp struct{ escape, prefix, code byte }

// bitManipulation decodes the VEX instructions on integer registers, which x86asm
// does not know. It returns a size of 0 for any other. Their bytes are:
//
//	0xc4   RXBmmmmm   WvvvvLpp   opcode   ModRM   [SIB]   [displacement]   [immediate]
//
// R, X and B extend register numbers as in a REX prefix, and vvvv is one more register.
// Those are all inverted. W says that the operands have 64 bits.
func bitManipulation(b []byte) (text string, size int) {
	const (
		vex3          = 0xc4
		modRMAt       = 4 // the offset of ModRM
		maxOperandLen = 6 // ModRM, SIB and a 32-bit displacement
	)
	if len(b) <= modRMAt || b[0] != vex3 {
		return "", 0
	}
	op := vexOp{escape: b[1] & 0x1f, prefix: b[2] & 3, code: b[3]}
	name, form := op.lookup(b[modRMAt])
	if name == "" {
		return "", 0
	}

	// A MOV with the same ModRM bytes has the same m and r, and x86asm can decode that.
	const rexW, movLoad = 0x48, 0x8b
	rxb := ^b[1] >> 5
	operandBytes := b[modRMAt:min(len(b), modRMAt+maxOperandLen)]
	mov, err := x86asm.Decode(slices.Concat([]byte{rexW | rxb, movLoad}, operandBytes), 64)
	// A VEX prefix is two bytes longer than a REX prefix, and an immediate takes one.
	size = mov.Len + 2 + strings.Count(form, "i")
	if err != nil || size > len(b) {
		return "", 0
	}

	vvvv := ^b[2] >> 3 & 15
	args := map[rune]x86asm.Arg{
		'r': mov.Args[0],
		'm': mov.Args[1],
		'v': x86asm.RAX + x86asm.Reg(vvvv),
		'i': x86asm.Imm(b[size-1]),
	}
	var operands []string
	for _, letter := range form {
		operands = append(operands, operandSyntax(args[letter]))
	}
	suffix := "L"
	if b[2]&0x80 != 0 { // W
		suffix = "Q"
	}
	return name + suffix + " " + strings.Join(operands, ", "), size
}

// lookup returns the name of an instruction, or "", and its operands in Go's order.
// In that form, m is the register or memory operand, r the register, v the prefix's
// register and i an immediate.
func (op vexOp) lookup(modRM byte) (name, form string) {
	switch op {
	case vexOp{2, 0, 0xf7}:
		return "BEXTR", "vmr"
	case vexOp{2, 1, 0xf7}:
		return "SHLX", "vmr"
	case vexOp{2, 2, 0xf7}:
		return "SARX", "vmr"
	case vexOp{2, 3, 0xf7}:
		return "SHRX", "vmr"
	case vexOp{2, 0, 0xf5}:
		return "BZHI", "vmr"
	case vexOp{2, 0, 0xf2}:
		return "ANDN", "mvr"
	case vexOp{2, 3, 0xf6}:
		return "MULX", "mvr"
	case vexOp{2, 0, 0xf3}:
		// The register field of ModRM is part of the opcode.
		names := [8]string{1: "BLSR", 2: "BLSMSK", 3: "BLSI"}
		return names[modRM>>3&7], "mv"
	case vexOp{3, 3, 0xf0}:
		return "RORX", "imr"
	}
	return "", ""
}

// operandSyntax writes one operand. x86asm writes only whole instructions, so this
// takes the operand from a PUSH.
func operandSyntax(arg x86asm.Arg) string {
	push := x86asm.Inst{Op: x86asm.PUSH, Mode: 64, Args: x86asm.Args{arg}}
	_, operand, _ := strings.Cut(x86asm.GoSyntax(push, 0, nil), " ")
	return operand
}

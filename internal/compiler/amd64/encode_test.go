package amd64

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/graftgo/graft/internal/object"
)

func assemble(encode func(encoder)) (text []byte) {
	encode(encoder{&text})
	return text
}

// named returns the decoder's name for n bytes of r.
func named(n size, r reg) x86asm.Reg {
	switch {
	case isSSE(r):
		return x86asm.X0 + x86asm.Reg(r-x0)
	case r == rip:
		return x86asm.RIP
	case r == noReg:
		return 0
	case n == 1 && r >= sp:
		return x86asm.SPB + x86asm.Reg(r-sp)
	}
	return [...]x86asm.Reg{1: x86asm.AL, 2: x86asm.AX, 4: x86asm.EAX, 8: x86asm.RAX}[n] + x86asm.Reg(r)
}

// sized is memory with the number of bytes that an instruction accesses there.
type sized struct {
	x86asm.Mem
	n size
}

// decoded returns what the decoder should make of n bytes of m.
func decoded(n size, m operand) any {
	if m.direct {
		return named(n, m.base)
	}
	mem := x86asm.Mem{Base: named(8, m.base), Index: named(8, m.index), Disp: int64(m.disp)}
	if m.index != noReg {
		mem.Scale = 1 << m.scale
	}
	return sized{mem, n}
}

// check compares the one instruction that encode makes with an operation and its arguments.
func check(t *testing.T, encode func(encoder), op x86asm.Op, args ...any) x86asm.Inst {
	t.Helper()
	text := assemble(encode)
	inst, err := x86asm.Decode(text, 64)
	ok := err == nil && inst.Len == len(text) && inst.Op == op && inst.Args[len(args)] == nil
	for i, want := range args {
		var got any = inst.Args[i]
		if mem, isMem := got.(x86asm.Mem); isMem {
			if mem.Disp = int64(int32(mem.Disp)); mem.Index == 0 {
				mem.Scale = 0
			}
			got = sized{mem, size(inst.MemBytes)}
		}
		ok = ok && got == want
	}
	if !ok {
		t.Fatalf("% x is %v (error: %v), want %v %v", text, inst, err, op, args)
	}
	return inst
}

// eachOperand calls f with every register, and every kind of operand based on
// every register. The registers that are not addresses count from class.
func eachOperand(class reg, f func(r reg, m operand)) {
	for r := range r15 + 1 {
		f(class+r, at(rip, -8))
		for base := range r15 + 1 {
			f(class+r, direct(class+base))
			disp := [...]int64{0, 127, -128, 128, -129, math.MaxInt32, math.MinInt32}[(r+base)%7]
			if f(class+r, at(base, disp)); r != sp {
				f(class+r, at(base, disp).indexed(r, uint8(base%4)))
			}
		}
	}
}

var (
	wordSizes = []size{4, 8}
	aluOps    = map[alu]x86asm.Op{aluAdd: x86asm.ADD, aluOr: x86asm.OR, aluAdc: x86asm.ADC, aluSbb: x86asm.SBB, aluAnd: x86asm.AND, aluSub: x86asm.SUB, aluXor: x86asm.XOR, aluCmp: x86asm.CMP}
	shiftOps  = map[shift]x86asm.Op{shiftRol: x86asm.ROL, shiftShl: x86asm.SHL, shiftShr: x86asm.SHR, shiftSar: x86asm.SAR}
)

func TestRegisterAndOperand(t *testing.T) {
	eachOperand(ax, func(r reg, m operand) {
		for _, n := range wordSizes {
			R, M := named(n, r), decoded(n, m)
			for op, want := range aluOps {
				check(t, func(e encoder) { e.alu(op, n, r, m) }, want, R, M)
			}
			for op, want := range map[opcode]x86asm.Op{opImul: x86asm.IMUL, opBsf: x86asm.BSF, opBsr: x86asm.BSR, opTzcnt: x86asm.TZCNT, opPopcnt: x86asm.POPCNT} {
				check(t, func(e encoder) { e.inst(op, n, r, m) }, want, R, M)
			}
			for op, want := range map[opcode]x86asm.Op{opTest: x86asm.TEST, opXchg: x86asm.XCHG} {
				check(t, func(e encoder) { e.inst(op, n, r, m) }, want, M, R)
			}
			check(t, func(e encoder) { e.load(n, r, m) }, x86asm.MOV, R, M)
			if m.direct {
				continue
			}
			check(t, func(e encoder) { e.inst(opLea, n, r, m) }, x86asm.LEA, R, decoded(0, m))
			for op, want := range map[opcode]x86asm.Op{opXadd: x86asm.XADD, opCmpxchg: x86asm.CMPXCHG} {
				if inst := check(t, func(e encoder) { e.inst(op, n, r, m) }, want, M, R); inst.Prefix[0] != x86asm.PrefixLOCK {
					t.Fatalf("%v is not locked", inst)
				}
			}
		}
		for _, n := range []size{1, 2, 4, 8} {
			check(t, func(e encoder) { e.store(n, m, r) }, x86asm.MOV, decoded(n, m), named(n, r))
			check(t, func(e encoder) { e.storeImm(n, m, 100) }, x86asm.MOV, decoded(n, m), x86asm.Imm(100))
		}
		check(t, func(e encoder) { e.load(1, r, m) }, x86asm.MOVZX, named(4, r), decoded(1, m))
		check(t, func(e encoder) { e.load(2, r, m) }, x86asm.MOVZX, named(4, r), decoded(2, m))
		check(t, func(e encoder) { e.inst(opMovsx8, 1, r, m) }, x86asm.MOVSX, named(4, r), decoded(1, m))
		check(t, func(e encoder) { e.inst(opMovsx16, 4, r, m) }, x86asm.MOVSX, named(4, r), decoded(2, m))
		check(t, func(e encoder) { e.inst(opMovsxd, 8, r, m) }, x86asm.MOVSXD, named(8, r), decoded(4, m))
		check(t, func(e encoder) { e.inst(opTest8, 1, r, m) }, x86asm.TEST, decoded(1, m), named(1, r))
		check(t, func(e encoder) { e.callIndirect(m) }, x86asm.CALL, decoded(8, m))
		check(t, func(e encoder) { e.jumpIndirect(m) }, x86asm.JMP, decoded(8, m))
	})
}

func TestOneRegister(t *testing.T) {
	unaryOps := map[unary]x86asm.Op{unaryNot: x86asm.NOT, unaryNeg: x86asm.NEG, unaryMul: x86asm.MUL, unaryImul: x86asm.IMUL, unaryDiv: x86asm.DIV, unaryIdiv: x86asm.IDIV}
	for r := range r15 + 1 {
		for _, n := range wordSizes {
			R := named(n, r)
			for op, want := range unaryOps {
				check(t, func(e encoder) { e.unary(op, n, r) }, want, R)
			}
			for op, want := range shiftOps {
				check(t, func(e encoder) { e.shiftCL(op, n, r) }, want, R, x86asm.CL)
				check(t, func(e encoder) { e.shiftImm(op, n, r, -1) }, want, R, x86asm.Imm(8*n-1))
			}
			for _, x := range []int64{0, 127, 128, -128, -129, math.MaxInt32, math.MinInt32} {
				for op, want := range aluOps {
					check(t, func(e encoder) { e.aluImm(op, n, direct(r), x) }, want, R, x86asm.Imm(x))
				}
				check(t, func(e encoder) { e.imulImm(n, r, direct(r15-r), x) }, x86asm.IMUL, R, named(n, r15-r), x86asm.Imm(x))
			}
			check(t, func(e encoder) { e.bswap(n, r) }, x86asm.BSWAP, R)
		}
		check(t, func(e encoder) { e.movImm(r, math.MaxUint32) }, x86asm.MOV, named(4, r), x86asm.Imm(-1))
		for _, x := range []int64{-1, math.MinInt32, math.MinInt32 - 1, math.MaxUint32 + 1, math.MinInt64} {
			check(t, func(e encoder) { e.movImm(r, x) }, x86asm.MOV, named(8, r), x86asm.Imm(x))
		}
	}
}

func TestConditions(t *testing.T) {
	ops := make(map[string]x86asm.Op)
	for op := range x86asm.XTEST {
		ops[op.String()] = op
	}
	for i, suffix := range strings.Fields("B AE E NE BE A S NS P NP L GE LE G") {
		c := ccB + cc(i)
		for r := range r15 + 1 {
			check(t, func(e encoder) { e.set(c, r) }, ops["SET"+suffix], named(1, r))
			check(t, func(e encoder) { e.cmov(c, 8, r, r15-r) }, ops["CMOV"+suffix], named(8, r), named(8, r15-r))
		}
		check(t, func(e encoder) { e.jump(c, false, -128) }, ops["J"+suffix], x86asm.Rel(-128))
		check(t, func(e encoder) { e.jump(c, true, 128) }, ops["J"+suffix], x86asm.Rel(128))
	}
	check(t, func(e encoder) { e.jump(always, false, 127) }, x86asm.JMP, x86asm.Rel(127))
	check(t, func(e encoder) { e.jump(always, true, -129) }, x86asm.JMP, x86asm.Rel(-129))
}

func TestSSE(t *testing.T) {
	scalars := map[scalar][2]x86asm.Op{
		sseLoad: {x86asm.MOVSS, x86asm.MOVSD_XMM}, sseSqrt: {x86asm.SQRTSS, x86asm.SQRTSD}, sseResize: {x86asm.CVTSS2SD, x86asm.CVTSD2SS},
		sseAdd: {x86asm.ADDSS, x86asm.ADDSD}, sseSub: {x86asm.SUBSS, x86asm.SUBSD}, sseMul: {x86asm.MULSS, x86asm.MULSD}, sseDiv: {x86asm.DIVSS, x86asm.DIVSD},
	}
	eachOperand(x0, func(r reg, m operand) {
		R, g := named(16, r), r-x0
		for i, n := range wordSizes {
			for op, want := range scalars {
				check(t, func(e encoder) { e.inst(op.of(n), 4, r, m) }, want[i], R, decoded(n, m))
			}
			check(t, func(e encoder) { e.store(n, m, r) }, scalars[sseLoad][i], decoded(n, m), R)
			check(t, func(e encoder) { e.inst(opUcomis(n), 4, r, m) }, [...]x86asm.Op{x86asm.UCOMISS, x86asm.UCOMISD}[i], R, decoded(n, m))
			check(t, func(e encoder) { e.inst(sseToInt.of(n), 8, g, m) }, [...]x86asm.Op{x86asm.CVTTSS2SI, x86asm.CVTTSD2SI}[i], named(8, g), decoded(n, m))
			check(t, func(e encoder) { e.inst(sseFromInt.of(n), 8, r, direct(g)) }, [...]x86asm.Op{x86asm.CVTSI2SS, x86asm.CVTSI2SD}[i], R, named(8, g))
			check(t, func(e encoder) { e.inst(opMovq, n, r, direct(g)) }, [...]x86asm.Op{x86asm.MOVD, x86asm.MOVQ}[i], R, named(n, g))
			check(t, func(e encoder) { e.inst(opMovqTo, n, r, direct(g)) }, [...]x86asm.Op{x86asm.MOVD, x86asm.MOVQ}[i], named(n, g), R)
		}
		for op, want := range map[opcode]x86asm.Op{opMovups: x86asm.MOVUPS, opMovaps: x86asm.MOVAPS, opAndps: x86asm.ANDPS, opXorps: x86asm.XORPS} {
			check(t, func(e encoder) { e.inst(op, 4, r, m) }, want, R, decoded(16, m))
		}
		check(t, func(e encoder) { e.store(16, m, r) }, x86asm.MOVUPS, decoded(16, m), R)
		check(t, func(e encoder) { e.round(r, x15-g, 3) }, x86asm.ROUNDSD, R, named(16, x15-g), x86asm.Imm(3))
	})
}

// TestVEX compares with what GNU as makes, as the decoder knows few of these instructions.
func TestVEX(t *testing.T) {
	for _, c := range []struct {
		name   string
		encode func(encoder)
		want   string
	}{
		{"vaddsd xmm0, xmm1, xmm2", func(e encoder) { e.vex(sseAdd.of(8), false, x0, x0+1, direct(x0+2)) }, "c5f358c2"},
		{"vsubss xmm14, xmm15, xmm3", func(e encoder) { e.vex(sseSub.of(4), false, x14, x15, direct(x0+3)) }, "c5025cf3"},
		{"vmulsd xmm1, xmm2, xmm14", func(e encoder) { e.vex(sseMul.of(8), false, x0+1, x0+2, direct(x14)) }, "c4c16b59ce"},
		{"vdivsd xmm8, xmm7, [rip+16]", func(e encoder) { e.vex(sseDiv.of(8), false, x0+8, x0+7, at(rip, 16)) }, "c5435e0510000000"},
		{"vaddsd xmm0, xmm0, [rsp+r9*8+8]", func(e encoder) { e.vex(sseAdd.of(8), false, x0, x0, at(sp, 8).indexed(r9, 3)) }, "c4a17b5844cc08"},
		{"vmulss xmm9, xmm0, [r13]", func(e encoder) { e.vex(sseMul.of(4), false, x0+9, x0, at(r13, 0)) }, "c4417a594d00"},
		{"vfmadd231sd xmm1, xmm2, xmm3", func(e encoder) { e.fma(x0+1, x0+2, x0+3) }, "c4e2e9b9cb"},
		{"vfmadd231sd xmm14, xmm9, xmm8", func(e encoder) { e.fma(x14, x0+9, x0+8) }, "c442b1b9f0"},
		{"shlx eax, ebx, ecx", func(e encoder) { e.shiftx(shiftShl, 4, ax, bx, cx) }, "c4e271f7c3"},
		{"shrx r15, rsi, r8", func(e encoder) { e.shiftx(shiftShr, 8, r15, si, r8) }, "c462bbf7fe"},
		{"rorx eax, r9d, 7", func(e encoder) { e.rorx(4, ax, r9, 7) }, "c4c37bf0c107"},
		{"rorx r15, rbx, 63", func(e encoder) { e.rorx(8, r15, bx, -1) }, "c463fbf0fb3f"},
		{"mulx rsi, r12, r8", func(e encoder) { e.mulx(8, si, r12, r8) }, "c4c29bf6f0"},
		{"sarx rdi, r11, rdx", func(e encoder) { e.shiftx(shiftSar, 8, di, r11, dx) }, "c4c2eaf7fb"},
	} {
		if got := fmt.Sprintf("%x", assemble(c.encode)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestFixedInstructions(t *testing.T) {
	check(t, encoder.pushBP, x86asm.PUSH, x86asm.RBP)
	check(t, encoder.popBP, x86asm.POP, x86asm.RBP)
	check(t, encoder.ret, x86asm.RET)
	check(t, encoder.trap, x86asm.INT, x86asm.Imm(3))
	check(t, func(e encoder) { e.signExtendAX(4) }, x86asm.CDQ)
	check(t, func(e encoder) { e.signExtendAX(8) }, x86asm.CQO)
	for n := range int32(32) {
		text := assemble(func(e encoder) { e.nops(n) })
		if len(text) != int(n) {
			t.Errorf("got %d bytes of padding, want %d", len(text), n)
		}
		for len(text) > 0 {
			inst, err := x86asm.Decode(text, 64)
			if err != nil || inst.Op != x86asm.NOP {
				t.Fatalf("% x is not padding", text)
			}
			text = text[inst.Len:]
		}
	}
}

func TestPatch(t *testing.T) {
	const pc, target = 0x5000, 0x4000
	check(t, func(e encoder) { e.callRelative(); patch(*e.buf, pc, object.Call, target, false) }, x86asm.CALL, x86asm.Rel(target-pc-5))
	address := func(indirect bool) func(encoder) {
		return func(e encoder) { e.inst(opLea, 8, r9, at(rip, 0)); patch(*e.buf, pc, object.Address, target, indirect) }
	}
	check(t, address(false), x86asm.LEA, x86asm.R9, decoded(0, at(rip, target-pc-7)))
	check(t, address(true), x86asm.MOV, x86asm.R9, decoded(8, at(rip, target-pc-7)))
}

func TestMisfitsAreReported(t *testing.T) {
	for what, encode := range map[string]func(encoder){
		"immediate":    func(e encoder) { e.aluImm(aluAdd, 8, direct(ax), math.MaxInt32+1) },
		"stored":       func(e encoder) { e.storeImm(8, at(ax, 0), math.MinInt32-1) },
		"displacement": func(e encoder) { e.load(8, ax, at(ax, math.MaxInt32).plus(1)) },
		"index":        func(e encoder) { e.load(8, ax, at(ax, 0).indexed(sp, 0)) },
		"short jump":   func(e encoder) { e.jump(always, false, 128) },
	} {
		t.Run(what, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was encoded")
				}
			}()
			assemble(encode)
		})
	}
}

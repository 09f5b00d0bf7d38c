package arm64

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"

	"github.com/graftgo/graft/internal/object"
)

func assemble(encode func(encoder)) (text []byte) {
	encode(encoder{&text})
	return text
}

// disassemble returns the instructions of text in GNU syntax.
func disassemble(text []byte) (lines []string) {
	for ; len(text) > 0; text = text[4:] {
		if inst, err := arm64asm.Decode(text); err != nil {
			lines = append(lines, fmt.Sprintf(".word %#x", binary.LittleEndian.Uint32(text)))
		} else {
			lines = append(lines, strings.TrimSpace(arm64asm.GNUSyntax(inst)))
		}
	}
	return lines
}

func check(t *testing.T, encode func(encoder), format string, args ...any) {
	t.Helper()
	if got, want := strings.Join(disassemble(assemble(encode)), "; "), fmt.Sprintf(format, args...); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// name returns what GNU syntax calls n bytes of r.
func name(n size, r reg) string {
	switch {
	case r == sp:
		return "sp"
	case isFloat(r):
		return fmt.Sprintf("%c%d", "bhsdq"[n.log()], r-f0)
	case r == zr:
		return "wx"[n/8:][:1] + "zr"
	}
	return fmt.Sprintf("%c%d", "wx"[n/8], r)
}

// eachForm calls f for both sizes, with every integer register in every place.
func eachForm(f func(n size, a, b, c, d reg)) {
	for _, n := range []size{4, 8} {
		for r := range lr + 1 {
			f(n, r, (r+7)%31, (r+13)%31, (r+20)%31)
		}
	}
}

func TestIntegerRegisters(t *testing.T) {
	binary := map[string]intOp{
		"add": opAdd, "adds": opAdds, "sub": opSub, "subs": opSubs, "and": opAnd, "orr": opOrr, "eor": opEor, "orn": opOrn,
		"adcs": opAdcs, "sbcs": opSbcs,
		"udiv": opUdiv, "sdiv": opSdiv, "lsl": opLsl, "lsr": opLsr, "asr": opAsr, "ror": opRor, "mul": opMul,
	}
	conds := map[string]cc{"eq": ccEQ, "ne": ccNE, "cs": ccHS, "cc": ccLO, "mi": ccMI, "hi": ccHI, "ls": ccLS, "ge": ccGE, "lt": ccLT, "gt": ccGT, "le": ccLE}
	eachForm(func(n size, a, b, c, d reg) {
		A, B, C, D := name(n, a), name(n, b), name(n, c), name(n, d)
		for text, op := range binary {
			check(t, func(e encoder) { e.alu(op, n, a, b, c) }, "%s %s, %s, %s", text, A, B, C)
		}
		for text, op := range map[string]intOp{"rbit": opRbit, "rev": opRev, "clz": opClz} {
			check(t, func(e encoder) { e.unary(op, n, a, b) }, "%s %s, %s", text, A, B)
		}
		for text, cond := range conds {
			check(t, func(e encoder) { e.csel(cond, n, a, b, zr) }, "csel %s, %s, %s, %s", A, B, name(n, zr), text)
			check(t, func(e encoder) { e.cset(cond, a) }, "cset w%d, %s", a, text)
		}
		check(t, func(e encoder) { e.msub(n, a, b, c, d) }, "msub %s, %s, %s, %s", A, B, C, D)
		check(t, func(e encoder) { e.shifted(opAdd, n, a, b, c, uint8(a)+1) }, "add %s, %s, %s, lsl #%d", A, B, C, a+1)
		check(t, func(e encoder) { e.alu(opSubs, n, zr, a, b) }, "cmp %s, %s", A, B)
		check(t, func(e encoder) { e.alu(opSmulh, 8, a, b, c) }, "smulh x%d, x%d, x%d", a, b, c)
		check(t, func(e encoder) { e.alu(opUmulh, 8, a, b, c) }, "umulh x%d, x%d, x%d", a, b, c)
		check(t, func(e encoder) { e.alu(opSmull, 8, a, b, c) }, "smull x%d, w%d, w%d", a, b, c)
		check(t, func(e encoder) { e.alu(opUmull, 8, a, b, c) }, "umull x%d, w%d, w%d", a, b, c)
		check(t, func(e encoder) { e.addSP(opSub, a, sp, b) }, "sub x%d, sp, x%d", a, b)
		check(t, func(e encoder) { e.addSP(opSubs, zr, sp, b) }, "cmp sp, x%d", b)
		check(t, func(e encoder) { e.move(a, b); e.move(sp, a); e.move(a, a) }, "mov x%d, x%d; mov sp, x%[1]d", a, b)
		check(t, func(e encoder) { e.bitfield(true, 8, a, b, 0, 31) }, "sxtw x%d, w%d", a, b)
		check(t, func(e encoder) { e.bitfield(false, 4, a, b, 0, 7) }, "uxtb w%d, w%d", a, b)
		check(t, func(e encoder) { e.callIndirect(a); e.jumpIndirect(b); e.ret() }, "blr x%d; br x%d; ret", a, b)
	})
}

func TestImmediates(t *testing.T) {
	eachForm(func(n size, a, b, _, _ reg) {
		A, B := name(n, a), name(n, b)
		check(t, func(e encoder) { e.addImm(opAdd, n, a, b, 0xfff) }, "add %s, %s, #0xfff", A, B)
		check(t, func(e encoder) { e.addImm(opAdd, n, a, b, -0x1000) }, "sub %s, %s, #0x1, lsl #12", A, B)
		check(t, func(e encoder) { e.addImm(opSub, n, a, b, 0xfff000) }, "sub %s, %s, #0xfff, lsl #12", A, B)
		check(t, func(e encoder) { e.addImm(opSubs, n, zr, b, -1) }, "cmn %s, #0x1", B)
		for text, op := range map[string]intOp{"lsl": opLsl, "lsr": opLsr, "asr": opAsr, "ror": opRor} {
			for count := int64(1); count < n.bits(); count++ {
				check(t, func(e encoder) { e.shiftImm(op, n, a, b, count-n.bits()) }, "%s %s, %s, #%d", text, A, B, count)
			}
		}
	})
}

func TestEveryBitmask(t *testing.T) {
	valid := make(map[uint64]bool)
	for element := 2; element <= 64; element *= 2 {
		for ones := 1; ones < element; ones++ {
			for rotation := range element {
				x := bits.RotateLeft64((1<<ones-1)*(math.MaxUint64/(1<<element-1)), rotation)
				valid[x] = true
				check(t, func(e encoder) { e.logicImm(opAnd, 8, 1, 2, int64(x)) }, "and x1, x2, #%#x", x)
				if element < 64 {
					check(t, func(e encoder) { e.logicImm(opEor, 4, 1, 2, int64(int32(x))) }, "eor w1, w2, #%#x", uint32(x))
				}
			}
		}
	}
	for x := range valid {
		for bit := range 64 {
			if _, ok := bitmask(8, int64(x^1<<bit)); ok != valid[x^1<<bit] {
				t.Fatalf("bitmask(%#x) reports %t", x^1<<bit, ok)
			}
		}
	}
}

func TestFloats(t *testing.T) {
	eachForm(func(n size, i, b, c, d reg) {
		a, b, c, d := f0+i+1, f0+b, f0+c, f0+d
		A, B, C, D := name(n, a), name(n, b), name(n, c), name(n, d)
		for text, op := range map[string]floatOp{"fadd": opFadd, "fsub": opFsub, "fmul": opFmul, "fdiv": opFdiv} {
			check(t, func(e encoder) { e.float(op, n, a, b, c) }, "%s %s, %s, %s", text, A, B, C)
		}
		for text, op := range map[string]floatOp{
			"fmov": opFmov, "fabs": opFabs, "fneg": opFneg, "fsqrt": opFsqrt,
			"frintn": opFrintn, "frintp": opFrintp, "frintm": opFrintm, "frintz": opFrintz,
		} {
			check(t, func(e encoder) { e.floatUnary(op, n, a, b) }, "%s %s, %s", text, A, B)
		}
		for signs, text := range []string{"fmadd", "fmsub", "fnmsub", "fnmadd"} {
			check(t, func(e encoder) { e.fma(n, a, b, c, d, signs&1 != 0, signs&2 != 0) }, "%s %s, %s, %s, %s", text, A, B, C, D)
		}
		for _, m := range []size{4, 8} {
			check(t, func(e encoder) { e.cross(opScvtf, m, n, a, i); e.cross(opUcvtf, m, n, a, i) }, "scvtf %s, %s; ucvtf %[1]s, %s", A, name(m, i))
			check(t, func(e encoder) { e.cross(opFcvtzs, m, n, i, a); e.cross(opFcvtzu, m, n, i, a) }, "fcvtzs %s, %s; fcvtzu %[1]s, %s", name(m, i), A)
		}
		check(t, func(e encoder) { e.cross(opFmovTo, n, n, a, i); e.cross(opFmovFrom, n, n, i, a) }, "fmov %s, %s; fmov %[2]s, %[1]s", A, name(n, i))
		check(t, func(e encoder) { e.fcmp(n, a, b); e.fcmp(n, a, zr) }, "fcmp %s, %s; fcmp %[1]s, #0", A, B)
		check(t, func(e encoder) { e.fcvt(n, a, b) }, "fcvt %s, %s", name(12-n, a), B)
		check(t, func(e encoder) { e.zeroVector(a) }, "movi %s, #0x0", name(8, a))
		check(t, func(e encoder) { e.countOnes(a) }, "cnt v%d.8b, v%[1]d.8b; addv b%[1]d, v%[1]d.8b", a-f0)
	})
}

func TestEverySmallFloat(t *testing.T) {
	for exponent := -3; exponent <= 4; exponent++ {
		for sixteenths := 16.0; sixteenths < 32; sixteenths++ {
			x := math.Ldexp(sixteenths/16, exponent)
			check(t, func(e encoder) { e.fmovImm(8, f0, x); e.fmovImm(4, f31, -x) }, "fmov d0, #%.18e; fmov s31, #%.18e", x, -x)
		}
	}
	for _, x := range []float64{0, 0.0625, 32, 1 + 1.0/32, math.Inf(1), math.NaN()} {
		if _, ok := smallFloat(x); ok {
			t.Errorf("smallFloat accepts %v", x)
		}
	}
}

func TestAccesses(t *testing.T) {
	forms := []struct {
		t      transfer
		n      size
		class  reg
		as     size // the size of the register
		opcode string
	}{
		{load, 1, r0, 4, "ldrb"}, {load, 2, r0, 4, "ldrh"}, {load, 4, r0, 4, "ldr"}, {load, 8, r0, 8, "ldr"},
		{store, 1, r0, 4, "strb"}, {store, 2, r0, 4, "strh"}, {store, 4, r0, 4, "str"}, {store, 8, r0, 8, "str"},
		{loadSigned32, 1, r0, 4, "ldrsb"}, {loadSigned32, 2, r0, 4, "ldrsh"}, {loadSigned64, 4, r0, 8, "ldrsw"},
		{load, 1, f0, 1, "ldr"}, {store, 2, f0, 2, "str"}, {load, 4, f0, 4, "ldr"}, {store, 8, f0, 8, "str"},
		{load, 16, f0, 16, "ldr"}, {store, 16, f0, 16, "str"},
	}
	eachForm(func(_ size, a, b, c, _ reg) {
		for _, f := range forms {
			try := func(m address, opcode, operand string, args ...any) {
				t.Helper()
				check(t, func(e encoder) { e.access(f.t, f.n, f.class+a, m) }, "%s %s, %s", opcode, name(f.as, f.class+a), fmt.Sprintf(operand, args...))
			}
			try(at(sp, 0), f.opcode, "[sp]")
			try(at(b, 4095*int64(f.n)), f.opcode, "[x%d,#%d]", b, 4095*int(f.n))
			try(at(b, -256), f.opcode[:2]+"u"+f.opcode[2:], "[x%d,#-256]", b)
			try(at(b, 0).indexed(c, 0), f.opcode, "[x%d,x%d]", b, c)
			if f.n > 1 {
				try(at(b, 255), f.opcode[:2]+"u"+f.opcode[2:], "[x%d,#255]", b)
				try(at(sp, 0).indexed(c, f.n.log()), f.opcode, "[sp,x%d,lsl #%d]", c, f.n.log())
			}
		}
		check(t, func(e encoder) { e.push(a, maxPush); e.pop(a, maxPush) }, "str x%d, [sp,#-240]!; ldr x%[1]d, [sp],#240", a)
		check(t, func(e encoder) { e.pair(store, a, zr, b, -512) }, "stp x%d, xzr, [x%d,#-512]", a, b)
		check(t, func(e encoder) { e.pair(load, f0+a, f0+b, sp, 1008) }, "ldp q%d, q%d, [sp,#1008]", a, b)
	})
}

func TestOrderedAccesses(t *testing.T) {
	eachForm(func(n size, a, b, c, _ reg) {
		check(t, func(e encoder) { e.ordered(opLdar, n, zr, a, b) }, "ldar %s, [x%d]", name(n, a), b)
		check(t, func(e encoder) { e.ordered(opLdaxr, n, zr, a, b) }, "ldaxr %s, [x%d]", name(n, a), b)
		check(t, func(e encoder) { e.ordered(opStlxr, n, c, a, b) }, "stlxr w%d, %s, [x%d]", c, name(n, a), b)
	})
	// The decoder does not know LSE, so these words are what Go's assembler makes.
	for _, c := range []struct {
		op   orderedOp
		n    size
		want uint32
	}{
		{opSwpal, 4, 0xb8e182a2}, {opSwpal, 8, 0xf8e182a2},
		{opLdaddal, 4, 0xb8e102a2}, {opLdaddal, 8, 0xf8e102a2},
		{opCasal, 4, 0x88e1fea2}, {opCasal, 8, 0xc8e1fea2},
	} {
		if got := binary.LittleEndian.Uint32(assemble(func(e encoder) { e.ordered(c.op, c.n, 1, 2, 21) })); got != c.want {
			t.Errorf("got %#x, want %#x", got, c.want)
		}
	}
}

func TestRelatives(t *testing.T) {
	try := func(j relative, distance int64, want string) {
		t.Helper()
		check(t, func(e encoder) { e.word(j.to(distance)) }, "%s .+%#x", want, uint64(distance))
	}
	for _, distance := range []int64{4, -4, nearReach - 4, -nearReach} {
		try(when(ccHI), distance, "b.hi")
		try(when(ccMI).not(), distance, "b.pl")
		try(whenZero(4, 3), distance, "cbz w3,")
		try(whenZero(8, lr).not(), distance, "cbnz x30,")
		try(addressOf(r16), distance, "adr x16,")
		try(loadLiteral(r16), distance, "ldr x16,")
		try(loadLiteral(f31), distance, "ldr d31,")
		try(always, distance*128, "b")
		try(opBl, distance*128, "bl")
	}
}

func TestPatch(t *testing.T) {
	try := func(first uint32, kind object.RelocKind, target uintptr, indirect bool, want string) {
		t.Helper()
		check(t, func(e encoder) {
			e.word(first)
			e.word(0)
			patch(*e.buf, 0x10ffc, kind, target, indirect)
		}, "%s", want)
	}
	try(uint32(opBl), object.Call, 0x20000, false, "bl .+0xf004; .word 0x0")
	try(uint32(opBl)&^(1<<31), object.Call, 0x20000, false, "b .+0xf004; .word 0x0")
	try(opAdrp|21, object.Address, 0xfffe0fff, false, "adrp x21, .+0xfffd0000; add x21, x21, #0xfff")
	try(opAdrp|21, object.Address, 0xf008, true, "adrp x21, .+0xfffffffffffff000; ldr x21, [x21,#8]")
	check(t, func(e encoder) { *e.buf = veneer(0x1000)[:12] }, "ldr x16, .+0x8; br x16; .word 0x1000")
}

// A machine runs the instructions that make constants and addresses, from their text.
type machine struct {
	regs     map[string]uint64 // by 64-bit name
	accessed uint64
}

func (m *machine) read(operand string) uint64 {
	if digits, ok := strings.CutPrefix(operand, "#"); ok {
		x, _ := strconv.ParseUint(strings.TrimPrefix(digits, "-"), 0, 64)
		if digits[0] == '-' {
			return -x
		}
		return x
	}
	return m.regs[strings.Replace(operand, "w", "x", 1)]
}

func (m *machine) run(t *testing.T, lines []string) {
	for _, line := range lines {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" ,[]", r) })
		var shift uint64
		if n := len(words); words[n-2] == "lsl" {
			shift, words = m.read(words[n-1]), words[:n-2]
		} else if words[n-1] == "uxtx" {
			words = words[:n-1]
		}
		dst, first, last := words[1], m.read(words[2]), m.read(words[len(words)-1])<<shift
		var x uint64
		switch op := words[0]; {
		case op == "mov":
			x = last
		case op == "movk":
			x = m.read(dst)&^(0xffff<<shift) | last
		case op == "orr":
			x = first | last
		case op == "add":
			x = first + last
		case op == "sub":
			x = first - last
		case strings.HasPrefix(op, "st"):
			if m.accessed = first; len(words) > 3 {
				m.accessed += last
			}
			continue
		default:
			t.Fatalf("unexpected instruction in %q", lines)
		}
		if dst[0] == 'w' {
			x = uint64(uint32(x))
		}
		m.regs["x"+dst[1:]] = x
	}
}

func TestConstants(t *testing.T) {
	halves := []uint64{0, 1, 0x5555, 0x8000, 0xff00, 0x1234, 0xffff}
	for i := range 7 * 7 * 7 * 7 {
		want := halves[i%7] | halves[i/7%7]<<16 | halves[i/49%7]<<32 | halves[i/343]<<48
		m := machine{regs: make(map[string]uint64)}
		lines := disassemble(assemble(func(e encoder) { e.movImm(8, 1, int64(want)); e.movImm(4, 2, int64(int32(want))) }))
		if m.run(t, lines); m.regs["x1"] != want || m.regs["x2"] != uint64(uint32(want)) {
			t.Fatalf("%q gives %#x, want %#x", lines, m.regs, want)
		}
	}
}

func TestAnyAddress(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		n, disp := size(1<<random.IntN(5)), random.Int64()>>(32+random.IntN(32))<<random.IntN(4)*(1-2*random.Int64N(2))
		m := machine{regs: map[string]uint64{"sp": 1 << 40, "x1": 1 << 41, "x2": 12345}}
		addr := at([]reg{sp, 1}[random.IntN(2)], disp)
		want := m.regs[name(8, addr.base)] + uint64(disp)
		if random.IntN(2) == 0 {
			addr = addr.indexed(2, uint8(random.IntN(6)))
			want += m.regs["x2"] << addr.scale
		}
		lines := disassemble(assemble(func(e encoder) { e.store(n, f0, addr); e.lea(1, addr) }))
		if m.run(t, lines); m.accessed != want || m.regs["x1"] != want {
			t.Fatalf("%+v: %q stores at %#x and computes %#x, want %#x", addr, lines, m.accessed, m.regs["x1"], want)
		}
	}
}

func TestMisfitsAreReported(t *testing.T) {
	for what, encode := range map[string]func(encoder){
		"sum":          func(e encoder) { e.addImm(opAdd, 8, 0, 0, 0x1001) },
		"lowest sum":   func(e encoder) { e.addImm(opAdd, 8, 0, 0, math.MinInt64) },
		"bitmask":      func(e encoder) { e.logicImm(opAnd, 8, 0, 0, 5) },
		"shift":        func(e encoder) { e.shifted(opAdd, 4, 0, 0, 0, 32) },
		"float":        func(e encoder) { e.fmovImm(8, f0, 0.1) },
		"SP for ZR":    func(e encoder) { e.alu(opAdd, 8, 0, sp, 0) },
		"ZR for SP":    func(e encoder) { e.addImm(opAdd, 8, 0, zr, 1) },
		"displacement": func(e encoder) { e.access(load, 8, 0, at(0, 257)) },
		"scale":        func(e encoder) { e.access(load, 8, 0, at(0, 0).indexed(1, 2)) },
		"pair":         func(e encoder) { e.pair(load, 0, 1, sp, 512) },
		"branch":       func(e encoder) { e.word(when(ccEQ).to(nearReach)) },
		"call":         func(e encoder) { e.word(opBl.to(1 << 27)) },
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

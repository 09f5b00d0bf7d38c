package assembler

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// assemble assembles a file that has one function.
func assemble(source string) (*asm.Text, error) {
	object, err := asm.Assemble(&asm.Config{ISA: ISA{}, Prefix: "p"}, "f.s", source)
	if err != nil {
		return nil, err
	}
	return object.Texts[0], nil
}

// encode returns the instructions of one statement. It has neighbours, and the labels that the test data use.
func encode(statement string) ([]uint32, error) {
	const neighbours = 16
	padding := strings.Repeat("NOOP;", neighbours)
	text, err := assemble("TEXT f(SB), $-8\nagain: next:" + padding + statement + "\n" + padding)
	if err != nil {
		return nil, err
	}
	return words(text.Text[text.Starts[neighbours]:text.Starts[neighbours+1]]), nil
}

func words(code []byte) []uint32 {
	list := make([]uint32, len(code)/4)
	for i := range list {
		list[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	return list
}

func mustAssemble(t *testing.T, source string) *asm.Text {
	t.Helper()
	text, err := assemble(source)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// TestExpansions covers the statements for which the toolchain's code is different, or wrong.
func TestExpansions(t *testing.T) {
	for _, c := range []struct{ statement, want string }{
		{"MOVD 0x12345678(R1), R2", "MOVD $0x12345678, R27; MOVD (R1)(R27), R2"},
		{"FMOVQ F2, -5000(RSP)", "MOVD $-5000, R27; WORD $0x3cbb6be2"},
		{"MOVD 0x8001(R1), R2", "ADD $9, R1, R27; MOVD 0x7ff8(R27), R2"},
		{"MOVD $-5000(RSP), R2", "MOVD $-5000, R27; ADD R27, RSP, R2"},
		{"LDP 0x100000008(R1), (R2, R3)", "MOVD $0x100000008, R27; ADD R27.UXTX, R1, R27; LDP (R27), (R2, R3)"},
		{"MOVH R1, ·x+2(SB)", "MOVD $·x+2(SB), R27; MOVH R1, (R27)"},
		{"FLDPQ ·x(SB), (F1, F2)", "MOVD $·x(SB), R27; FLDPQ (R27), (F1, F2)"},
		{"ADRP 0(PC), R1", "ADR 0(PC), R1; AND $~0xfff, R1"},
		{"MOVWU $35, R1", "MOVW $35, R1"},
		{"FMOVD $2.0, F1", "WORD $0x1e601001"},
		{"PRFM 3(R1), PLDL1KEEP", "WORD $0xf8803020"},
		{"CALL *R(1+2)", "CALL (R3)"},
	} {
		got := mustAssemble(t, "TEXT f(SB), $-8; "+c.statement)
		want := mustAssemble(t, "TEXT f(SB), $-8; "+c.want)
		if !slices.Equal(got.Text, want.Text) || !slices.Equal(got.Relocs, want.Relocs) {
			t.Errorf("%s: got %08x %v, want %08x %v", c.statement, words(got.Text), got.Relocs, words(want.Text), want.Relocs)
		}
	}
}

func TestRelocations(t *testing.T) {
	text := mustAssemble(t, "TEXT f(SB), 64, $0; MOVD $t<>+8(SB), R1; CALL ·g(SB); DWORD $·x-8(SB)")
	want := []asm.Reloc{
		{Offset: text.Starts[0], Kind: asm.Address, Symbol: asm.Symbol{Name: "t", Static: true}, Addend: 8},
		{Offset: text.Starts[1], Kind: asm.Call, Symbol: asm.Symbol{Name: "p.g"}},
		{Offset: text.Starts[2], Kind: asm.Pointer, Symbol: asm.Symbol{Name: "p.x"}, Addend: -8},
		{Offset: text.Tail + 8, Kind: asm.Call, Symbol: asm.Symbol{Name: "runtime.morestack"}},
	}
	if !slices.Equal(text.Relocs, want) {
		t.Errorf("got %v, want %v", text.Relocs, want)
	}
}

func TestWritesSP(t *testing.T) {
	for statement, want := range map[string]bool{
		"MOVD R1, RSP": true, "ADD R1, RSP": true, "AND $~15, R1, RSP": true, "MOVD $8(R1), RSP": true,
		"SUB $16, RSP": false, "CMP R1, RSP": false, "MOVD RSP, R1": false, "MOVD R1, 8(RSP)": false, "NOP RSP": false,
	} {
		if got := mustAssemble(t, "TEXT f(SB), $16; "+statement+"; RET").WritesSP; got != want {
			t.Errorf("%s: WritesSP is %v", statement, got)
		}
	}
}

// filler returns statements that assemble to about the given number of bytes.
func filler(bytes int) string { return strings.Repeat("NOOP; PCALIGN $2048;", bytes/2048) }

// wordAt returns the instruction at pc, and the target that its field of the given size and place names.
func wordAt(text *asm.Text, pc int32, bits, place int) (word uint32, target int32) {
	word = binary.LittleEndian.Uint32(text.Text[pc:])
	return word, pc + int32(word<<(32-bits-place))>>(32-bits)*4
}

func TestFarBranches(t *testing.T) {
	for _, c := range []struct {
		branch, opposite string
		reach            int
	}{
		{"TBZ $3, R1,", "TBNZ $3, R1,", 1 << 15},
		{"CBNZW R1,", "CBZW R1,", 1 << 20},
		{"BLT", "BGE", 1 << 20},
	} {
		text := mustAssemble(t, fmt.Sprintf("TEXT f(SB), $0; top: %s end; %s end: %[1]s top", c.branch, filler(c.reach+2048)))
		skip, _ := encode(c.opposite + " 2(PC)")
		first, last := text.Starts[0], text.Starts[len(text.Starts)-1]
		for from, to := range map[int32]int32{first: last, last: first} {
			test, _ := wordAt(text, from, 0, 0)
			jump, target := wordAt(text, from+4, 26, 0)
			if test != skip[0] || jump>>26 != opB>>26 || target != to {
				t.Errorf("%s at %#x: got %08x %08x to %#x, want %08x and a B to %#x", c.branch, from, test, jump, target, skip, to)
			}
		}
	}

	// The stack check has to reach the end of the function.
	text := mustAssemble(t, "TEXT f(SB), $128;"+filler(1<<20+2048))
	if _, target := wordAt(text, 16, 26, 0); target != text.Tail+4 {
		t.Errorf("the stack check goes to %#x, and the tail is at %#x", target, text.Tail)
	}
}

func TestLiterals(t *testing.T) {
	loads := []struct {
		statement string
		op        uint32
		want      []uint32
	}{
		{"FMOVS $0.1, F1", 0x1c000001, []uint32{0x3dcccccd}},
		{"VMOVQ $0x200000001, $0x400000003, V2", 0x9c000002, []uint32{1, 2, 3, 4}},
		{"VMOVS $-2, V3", 0x1c000003, []uint32{0xfffffffe}},
		{"FMOVD $-0.0, F4", 0x5c000004, []uint32{0, 0x80000000}},
		{"VMOVD $0x8000000000000000, V5", 0x5c000005, []uint32{0, 0x80000000}},
	}
	source := "TEXT f(SB), $0;"
	for _, load := range loads {
		source += load.statement + ";"
	}
	for _, distance := range []int{0, 1<<20 + 2048} {
		text := mustAssemble(t, source+filler(distance)+"RET")
		for i, load := range loads {
			word, target := wordAt(text, text.Starts[i], 19, 5)
			got := words(text.Text[target:][:4*len(load.want)])
			if word&0xff00001f != load.op || !slices.Equal(got, load.want) {
				t.Errorf("%s: %08x loads %x", load.statement, word, got)
			}
			if target > text.Tail {
				continue
			}
			if _, next := wordAt(text, text.Starts[i]+4, 26, 0); next != text.Starts[i+1] {
				t.Errorf("%s does not jump over its literal", load.statement)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{"$0\nFROB R1", "2: unknown instruction FROB"},
		{"$0\n\nADD R1, F2", "3: ADD: operand 2: want a general register, have an F register"},
		{"$0\nADD R1", "2: ADD: wrong number of operands: want 2 or 3, have 1"},
		{"$0\nADD.P R1, R2", "2: ADD: the instruction takes no suffix"},
		{"$0\nMOVD R28, R1", "2: MOVD: operand 1: R28 holds the goroutine, and is written g"},
		{"$0\nMOVD 8(SP), R1", "2: MOVD: operand 1: an offset from SP needs a name, as in x+8(SP)"},
		{"$0\nMOVD T_next(R1), R1", "2: MOVD: operand 1: T_next is not defined"},
		{"$0\nMOVD $const_N, R1", "2: MOVD: operand 1: const_N is not defined"},
		{"$0\nMOVD $(const_N+1), R1", "2: MOVD: operand 1: const_N is not defined"},
		{"$0\nMOVD R27, ·x(SB)", "2: MOVD: cannot use R27 here"},
		{"$0\nADDW $0x100000000, R1", "2: ADDW: operand 1: 0x100000000 does not fit in 32 bits"},
		{"$0\nSVC $0x10000", "2: SVC: operand 1: 65536 is out of range 0 to 65535"},
		{"$0\nMOVD.P 0x100000008(R1), R2", "2: MOVD: operand 1: offset 4294967304 is out of range -256 to 255"},
		{"$0\nVADD V1.S4, V2.S2, V3.S4", "2: VADD: operand 2: want arrangement S4, have S2"},
		{"$0\nB nowhere", "2: B: undefined label nowhere"},
		{"$0\nB 1(PC)", "2: B: operand 1: 1(PC) is outside the function"},
		{"$0\nADR end, R1\n" + filler(1<<20+2048) + "end: RET", "2: ADR: the label is too far away"},
		{"$12\nRET", "1: frame size 12 is not a multiple of 8"},
		{"512, $16\nRET", "1: a NOFRAME function must have frame size 0, not 16"},
	} {
		_, err := assemble("TEXT f(SB), " + c.source)
		if err == nil || !strings.HasPrefix(err.Error(), "f.s:"+c.want) {
			t.Errorf("%.40q: got %v, want %s", c.source, err, c.want)
		}
	}
}

// TestDamagedStatements swaps tokens among valid statements. The assembler may refuse the result, but not panic.
func TestDamagedStatements(t *testing.T) {
	token := regexp.MustCompile(`\w+|<<|>>|->|@>|\S`)
	var statements [][]string
	testLines(t, "arm64.s", func(statement, _ string) {
		statements = append(statements, token.FindAllString(statement, -1))
	})
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() []string { return statements[random.IntN(len(statements))] }
	accepted := 0
	for range 5000 {
		tokens, donor := slices.Clone(pick()), pick()
		i := random.IntN(len(tokens))
		switch random.IntN(4) {
		case 0:
			tokens[0] = donor[0]
		case 1:
			tokens[i] = donor[random.IntN(len(donor))]
		case 2:
			tokens = slices.Delete(tokens, i, i+1)
		case 3:
			tokens = append(tokens[:i], donor[random.IntN(len(donor)):]...)
		}
		if _, err := assemble("TEXT f(SB), $0; " + strings.Join(tokens, " ") + "; RET"); err == nil {
			accepted++
		}
	}
	if accepted == 0 {
		t.Error("no statement got as far as being encoded")
	}
}

func BenchmarkAssemble(b *testing.B) {
	const round = "LDP 16(R1), (R2, R3); ADD R2<<3, R3, R4; EOR $0xff00, R4; MOVD R4, x+8(FP); VADD V1.S4, V2.S4, V3.S4\n"
	source := "TEXT f(SB), $0\n" + strings.Repeat(round, 2000)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		if _, err := assemble(source); err != nil {
			b.Fatal(err)
		}
	}
}

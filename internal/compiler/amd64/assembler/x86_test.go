package assembler

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// assemble assembles a file that has one function.
func assemble(goos, source string) (*asm.Text, error) {
	object, err := asm.Assemble(&asm.Config{ISA: New(goos), Prefix: "p"}, "f.s", source)
	if err != nil {
		return nil, err
	}
	return object.Texts[0], nil
}

// frameless begins a function that is NOSPLIT and NOFRAME.
const frameless = "TEXT ·f(SB), 516, $0\n"

// assembleBody assembles statements in a function that has no frame.
func assembleBody(body string) (*asm.Text, error) {
	return assemble("linux", frameless+body)
}

// mnemonics returns those of the table, and how many lines each has.
func mnemonics() (names []string, lines map[string]int) {
	lines = make(map[string]int)
	for line := range strings.Lines(table) {
		name, _, isForm := strings.Cut(line, "|")
		if !isForm {
			continue
		}
		if lines[name] == 0 {
			names = append(names, name)
		}
		lines[name]++
	}
	return names, lines
}

func TestEveryFormIsFound(t *testing.T) {
	names, lines := mnemonics()
	for _, name := range names {
		if got := len(formsOf(name)); got < lines[name] {
			t.Errorf("%s has %d lines but %d forms", name, lines[name], got)
		}
	}
}

func TestAdjustMayNameSP(t *testing.T) {
	text, err := assembleBody("ADJSP $16, SP; ADJSP $-16; RET")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprintf("%x", text.Text), "4883ec104883c410c3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// TestCode has the cases in which the bytes differ from the toolchain's.
func TestCode(t *testing.T) {
	for _, test := range []struct{ goos, body, want string }{
		// Literals follow the code, once each.
		{"linux", "MOVSD $1.5, X0; ADDSD $(1.5), X0; MULSS $-2.0, X1; RET",
			"f20f100518000000 f20f580510000000 f30f590d10000000 c3 cccccccccccccc 000000000000f83f 000000c000000000"},
		{"linux", "MOVSD $-0.0, X0", "f20f100500000000 0000000000000080"},

		{"windows", "MOVQ (TLS), R14", "654c8b342500000000 4d8b36"},
		{"windows", "MOVQ TLS, CX; MOVQ 8(CX)(TLS*1), AX", "65488b0c2500000000 488b4108"},

		// The toolchain reads DH here.
		{"linux", "CRC32B SI, AX", "f2400f38f0c6"},

		// Go 1.26 lacks the first, and spends two bytes more on the second.
		{"linux", "RET AX", "ffe0"},
		{"linux", "MOVQ $1, AX", "b801000000"},
	} {
		text, err := assemble(test.goos, frameless+test.body)
		if err != nil {
			t.Errorf("%s: %v", test.body, err)
			continue
		}
		got := hex.EncodeToString(text.Text)
		if got != strings.ReplaceAll(test.want, " ", "") {
			t.Errorf("%s: got %s, want %s", test.body, got, test.want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, test := range []struct{ body, want string }{
		{"MOVE AX, what", `unrecognized instruction "MOVE"`},
		{"JUMP out", `unrecognized instruction "JUMP"`},
		{"ADDQ X0, AX", "invalid operands: ADDQ X0, AX"},
		{"ADDQ $0x100000000, AX", "the constant does not fit: ADDQ $0x100000000, AX"},
		{"MOVB $256, AL", "the constant does not fit"},
		{"MOVW $0x10000, (AX)", "the constant does not fit"},
		{"BYTE $0x100", "the constant does not fit"},
		{"PSHUFD $256, X0, X1", "the constant does not fit"},
		{"MOVQ 0x80000000(AX), AX", "offset too large"},
		{"CALL ·g+0x80000000(SB)", "offset too large"},
		{"MOVB AH, R8", "AH, BH, CH and DH cannot be used"},
		{"MOVQ RAX, BX", "RAX is no register or macro"},
		{"MOVQ field(AX), BX", "field is no macro"},
		{"MOVQ 8(FP), AX", "FP must follow a name"},
		{"MOVQ (AX)(BX*3), AX", "a scale of 1, 2, 4 or 8"},
		{"MOVQ ·table(SB)(AX*8), AX", "cannot be indexed"},
		{"PXOR X16, X0", "only AVX-512 has registers above 15"},
		{"VADDPD Z0, Z1, K0, Z2", "K0 cannot be a mask"},
		{"VADDPD.Z.BCST (AX), Z1, K1, Z2", "invalid suffixes"},
		{"JMP nowhere", "undefined label nowhere"},
		{"JMP 2(PC); RET", "2(PC) lies outside the function"},
		{"JEQ ·g(SB)", "JEQ can only jump to a label"},
		{"top: CALL top", "CALL needs a function"},
		{"top: " + strings.Repeat("QUAD $0; ", 16) + "LOOP top", "the target is -130 bytes away"},
		{"PUSHQ AX; RET", "unbalanced PUSH/POP"},
		{"ADJSP $0x40000000; ADJSP $0x40000000", "more than 1 GB"},
		{"PCALIGN $24", "a power of two"},
	} {
		_, err := assembleBody(test.body)
		message := fmt.Sprint(err)
		if !strings.HasPrefix(message, "f.s:2: ") || !strings.Contains(message, test.want) {
			t.Errorf("%s: got %s, want f.s:2 and %s", test.body, message, test.want)
		}
	}
}

// TestChainOfJumps has jumps that would take a round each to settle, as each
// reaches its target only for as long as the next one is short.
func TestChainOfJumps(t *testing.T) {
	const jumps, filler, long = 4 * maxRounds, 123, 5
	fill := strings.Repeat("CLC; ", filler)
	var body strings.Builder
	for i := range jumps {
		fmt.Fprintf(&body, "JMP l%d; CLC; l%d: %s\n", i+1, i, fill[len("CLC; "):])
	}
	fmt.Fprintf(&body, "%s l%d: RET", fill, jumps)
	text, err := assembleBody(body.String())
	if err != nil {
		t.Fatal(err)
	}
	if want := jumps*(long+filler) + filler + 1; len(text.Text) != want {
		t.Errorf("got %d bytes, want %d", len(text.Text), want)
	}
}

// TestRandomStatements checks that nonsense ends in an error, and never in a panic.
func TestRandomStatements(t *testing.T) {
	names, _ := mnemonics()
	pseudo := strings.Fields("NOP RET JMP CALL JEQ LOOP XBEGIN ADJSP PCALIGN PCALIGNMAX MOVQ MOVSD VPGATHERDD VADDPD.BCST VADDPD.RZ_SAE.Z")
	operands := strings.Fields(`AX SP AH R9B X0 X31 Y3 Z20 K0 K1 M1 F0 FS TLS CR0 [Z0-Z3] $0 $16 $-1 $1<<63 $1.5 $·x(SB) $x+8(FP)
		(AX) (TLS) 8(AX)(Z1*2) (X1*4) ·x(SB) x-8(SP) 4 top 0(PC) -1(PC) (PC) AX:DX $ * : ( ) [ - "s" PC SB x`)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(list []string) string { return list[random.IntN(len(list))] }
	accepted := 0
	for range 4000 {
		op := pick(names)
		if random.IntN(2) == 0 {
			op = pick(pseudo)
		}
		list := make([]string, random.IntN(5))
		for i := range list {
			list[i] = pick(operands)
			if random.IntN(8) == 0 {
				list[i] += " " + pick(operands)
			}
		}
		_, err := assembleBody("top: " + op + " " + strings.Join(list, ","))
		if err == nil {
			accepted++
		}
	}
	if accepted == 0 {
		t.Error("no statement reached the encoder")
	}
}

func BenchmarkAssemble(b *testing.B) {
	const block = `
		MOVQ    x+8(FP), AX
		VMOVDQU 32(SI)(AX*1), Y1
		VPSHUFB Y1, Y2, Y3
		VPXORQ  Z1, Z2, K1, Z3
		ADDQ    $32, AX
		JNE     -5(PC)`
	source := frameless + strings.Repeat(block, 5000)
	b.SetBytes(int64(len(source)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := assemble("linux", source)
		if err != nil {
			b.Fatal(err)
		}
	}
}

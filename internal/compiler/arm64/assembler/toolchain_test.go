package assembler

import (
	"encoding/hex"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// These tests compare the assembler with the toolchain's, and read its test data where they lie.

func toolchainFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src/cmd", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// testLines calls f with each statement of a file of test data, and the comment after it.
func testLines(t *testing.T, name string, f func(statement, comment string)) {
	label := regexp.MustCompile(`^\w+:`)
	for line := range strings.Lines(toolchainFile(t, "asm/internal/asm/testdata/"+name)) {
		statement, comment, _ := strings.Cut(line, "//")
		statement = strings.Join(strings.Fields(label.ReplaceAllString(statement, "")), " ")
		op, _, _ := strings.Cut(statement, " ")
		if !slices.Contains([]string{"", "#include", "TEXT", "END", "PCDATA", "FUNCDATA"}, op) {
			f(statement, strings.TrimSpace(comment))
		}
	}
}

func TestEncodings(t *testing.T) {
	lastWord := regexp.MustCompile(`\b([0-9a-f]{8})+$`)
	compared := 0
	for _, name := range []string{"arm64enc.s", "arm64.s"} {
		testLines(t, name, func(statement, comment string) {
			if strings.HasPrefix(statement, "ADRP") || strings.HasPrefix(statement, "ADR next") {
				return // these depend on where the statement lies
			}
			got, err := encode(statement)
			if err != nil {
				t.Errorf("%s: %v", statement, err)
				return
			}
			code, _ := hex.DecodeString(lastWord.FindString(comment))
			want := words(code)
			if len(want) == 0 {
				return
			}
			compared++
			if !slices.Equal(got, want) && !sameFarAccess(got, want) {
				t.Errorf("%s: got %08x, want %08x", statement, got, want)
			}
		})
	}
	if compared < 1500 {
		t.Errorf("compared only %d statements", compared)
	}
}

// sameFarAccess reports whether x and y each add to a base in R27 and then load or store, and differ only in how they
// divide the offset between the two. Releases of Go differ in that.
func sameFarAccess(x, y []uint32) bool {
	const constant, shiftedBy12 = 0xfff << 10, 1 << 22
	type access struct{ add, transfer, offset uint32 }
	decode := func(code []uint32) (access, bool) {
		if len(code) != 2 || code[0]&0xff80001f != 0x9100001b || code[1]&0x3b0003e0 != 0x39000360 {
			return access{}, false
		}
		added := code[0] & constant >> 10
		if code[0]&shiftedBy12 != 0 {
			added <<= 12
		}
		rest := code[1] & constant >> 10 * uint32(transfer(code[1]&0xfcc00000).size())
		return access{code[0] &^ (constant | shiftedBy12), code[1] &^ constant, added + rest}, true
	}
	first, ok := decode(x)
	second, _ := decode(y)
	return ok && first == second
}

func TestRefusals(t *testing.T) {
	refused := 0
	testLines(t, "arm64error.s", func(statement, comment string) {
		if !strings.Contains(comment, "ERROR") {
			return
		}
		got, err := encode(statement)
		if err == nil {
			t.Errorf("%s: got %08x, want %s", statement, got, comment)
			return
		}
		refused++
	})
	if refused < 400 {
		t.Errorf("refused only %d statements", refused)
	}
}

func TestEveryMnemonicIsKnown(t *testing.T) {
	// The toolchain has names for these, but no encodings.
	unusable := regexp.MustCompile(`^(MOVP\w*|PRFUM|LAST|SVESTART)$`)
	names := regexp.MustCompile(`"([A-Z0-9]+)",`).FindAllStringSubmatch(toolchainFile(t, "internal/obj/arm64/anames.go"), -1)
	if len(names) < 500 {
		t.Fatalf("found only %d mnemonics", len(names))
	}
	for _, name := range names {
		if _, ok := opcodes()[name[1]]; !ok && !unusable.MatchString(name[1]) {
			t.Errorf("%s is missing", name[1])
		}
	}
}

func TestSystemRegisters(t *testing.T) {
	entry := regexp.MustCompile(`\{"(\w+)", \w+, 0x(\w+), (.*)\}`)
	entries := entry.FindAllStringSubmatch(toolchainFile(t, "internal/obj/arm64/sysRegEnc.go"), -1)
	if len(entries) < 400 {
		t.Fatalf("found only %d registers", len(entries))
	}
	for _, e := range entries {
		name, flags := e[1], e[3]
		fields, _ := strconv.ParseUint(e[2], 16, 32)
		if name == "GMID_EL1" {
			fields = uint64(systemFields(3, 1, 0, 0, 4)) // the toolchain's number is that of no register
		}
		check := func(statement string, allowed bool, want uint32) {
			got, err := encode(statement)
			if allowed != (err == nil) || allowed && got[0] != want {
				t.Errorf("%s: got %08x, %v; want %08x if %s allows it", statement, got, err, want, flags)
			}
		}
		check(fmt.Sprintf("MRS %s, R1", name), strings.Contains(flags, "READ"), 0xd5200001|uint32(fields))
		check(fmt.Sprintf("MSR R1, %s", name), strings.Contains(flags, "WRITE"), 0xd5000001|uint32(fields))
	}
}

// TestFrames compares whole functions, and what they tell the runtime about RSP.
func TestFrames(t *testing.T) {
	bodies := []string{
		"MOVD x+8(FP), R1; MOVD R1, y-8(SP); MOVD $y-16(SP), R2; GETCALLERPC R3; RET",
		"CBZ R1, out; CALL ·g(SB); GETCALLERPC R3; RET; out: MOVD $x+0(FP), R1; RET ·g(SB)",
		"SUB $32, RSP; BL (R2); MOVD x+0(FP), R1; ADD $32, RSP; RET R1",
		"top: PCALIGN $32; ADR top, R1; ADR 2(PC), R2; TBNZ $40, R1, top; BHI -2(PC); JMP ·g(SB)",
	}
	var functions []string
	add := func(flags asm.Flags, size int) {
		for _, body := range bodies {
			// The toolchain may close the large frame of a leaf in two steps, between which it cannot be unwound.
			if leaf := !strings.Contains(body, "CALL ") && !strings.Contains(body, "BL"); leaf && size >= 4080 {
				continue
			}
			functions = append(functions, fmt.Sprintf("TEXT ·f%d(SB), %d, $%d; %s", len(functions), flags, size, body))
		}
	}
	add(asm.NoFrame, 0)
	add(0, -8)
	for _, size := range []int{0, 8, 16, 96, 104, 112, 120, 224, 232, 4064, 4080, 4088, 70000, 1 << 23} {
		add(0, size)
		add(asm.NoSplit, size)
		add(asm.NeedCtxt|asm.Wrapper, size)
	}

	// This assembler ends each body with UNDEF by itself.
	listing := toolchainListing(t, strings.Join(functions, "; UNDEF\n")+"; UNDEF\n")
	for i, source := range functions {
		text, err := assemble(source)
		if err != nil {
			t.Fatal(err)
		}
		name := fmt.Sprintf("p.f%d", i)
		got, want := words(text.Text), words(listedCode(listing, name))
		for len(got) < len(want) {
			got = append(got, 0) // the toolchain pads functions
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %08x\nwant %08x", source, got, want)
		}
		if want := listedSP(listing, name, int32(len(text.Text))); !slices.Equal(text.SP, want) {
			t.Errorf("%s: RSP is at %v, want %v", source, text.SP, want)
		}
	}
}

// toolchainListing returns what go tool asm prints about the source.
func toolchainListing(t *testing.T, source string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "f.s"), []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("go", "tool", "asm", "-p=p", "-S", "-d=pctab=pctospadj", "f.s")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOOS=linux", "GOARCH=arm64")
	listing, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, listing)
	}
	return string(listing)
}

// listedLines returns the indented lines of a listing that follow a heading.
func listedLines(listing, heading string) []string {
	_, rest, _ := strings.Cut(listing, heading)
	lines := strings.Split(rest, "\n")[1:]
	return lines[:slices.IndexFunc(lines, func(line string) bool { return strings.TrimLeft(line, " \t") == line })]
}

var (
	listedBytes = regexp.MustCompile(`^\t0x\w+((?: [0-9a-f]{2})+)  `)
	listedValue = regexp.MustCompile(`^ *(\w+) +(-?\d+) \d{5} `)
)

func listedCode(listing, name string) []byte {
	var code []byte
	for _, line := range listedLines(listing, name+" STEXT") {
		if match := listedBytes.FindStringSubmatch(line); match != nil {
			row, _ := hex.DecodeString(strings.ReplaceAll(match[1], " ", ""))
			code = append(code, row...)
		}
	}
	return code
}

// listedSP returns the changes of a function's table of RSP that come before end.
func listedSP(listing, name string, end int32) []asm.PCValue {
	var table []asm.PCValue
	for _, line := range listedLines(listing, "funcpctab "+name+" [") {
		match := listedValue.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		pc, _ := strconv.ParseInt(match[1], 16, 32)
		value, _ := strconv.Atoi(match[2])
		if value != -1 && int32(pc) < end {
			table = append(table, asm.PCValue{PC: int32(pc), Value: int32(value)})
		}
	}
	return table
}

package assembler

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/asm"
)

// These tests read the toolchain's own test data, where it lies.

func toolchainFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src/cmd", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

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
			if strings.HasPrefix(statement, "ADR") {
				return // the data leave its distance out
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

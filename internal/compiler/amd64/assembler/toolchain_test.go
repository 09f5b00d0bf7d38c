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

// toolchainLines calls visit with each statement, and the comment after it, of
// the files that match pattern among the tests of the toolchain's assembler.
func toolchainLines(t *testing.T, pattern string, visit func(statement, comment string)) {
	files, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src/cmd/asm/internal/asm/testdata", pattern))
	if len(files) == 0 {
		t.Skipf("this GOROOT has no %s", pattern)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			statement, comment, _ := strings.Cut(line, "//")
			if strings.HasPrefix(line, "\t") && strings.TrimSpace(statement) != "" {
				visit(strings.TrimSpace(statement), strings.TrimSpace(comment))
			}
		}
	}
}

// encodings matches the end of a comment that gives the right bytes.
var encodings = regexp.MustCompile(`(^|// )([0-9a-f]+( or [0-9a-f]+)*)$`)

func TestToolchainEncodings(t *testing.T) {
	// Each statement becomes a function.
	var source strings.Builder
	var statements, wants []string
	for _, pattern := range []string{"amd64.s", "amd64enc.s", "amd64enc_extra.s", "avx512enc/*.s"} {
		before := len(statements)
		toolchainLines(t, pattern, func(statement, comment string) {
			if want := encodings.FindStringSubmatch(comment); want != nil {
				fmt.Fprintf(&source, "TEXT f%d(SB), 516, $0; %s\n", len(statements), statement)
				statements = append(statements, statement)
				wants = append(wants, want[2])
			}
		})
		if len(statements) == before {
			t.Errorf("%s has no encodings", pattern)
		}
	}
	object, err := asm.Assemble(&asm.Config{ISA: New("linux")}, "f.s", source.String())
	if err != nil {
		t.Fatal(err)
	}
	for i, statement := range statements {
		got := hex.EncodeToString(object.Texts[i].Text)
		if !slices.Contains(strings.Split(wants[i], " or "), got) {
			t.Errorf("%s: got %s, want %s", statement, got, wants[i])
		}
	}
	t.Logf("compared %d statements", len(statements))
}

func TestToolchainErrors(t *testing.T) {
	toolchainLines(t, "amd64error.s", func(statement, comment string) {
		_, err := assembleBody(statement)
		if (err != nil) != strings.HasPrefix(comment, "ERROR") {
			t.Errorf("%s: got error %v, want %q", statement, err, comment)
		}
	})
}

// A listing is what is compared of a function, in a form that both assemblers can give.
type listing struct {
	code     string   // in hexadecimal
	relocs   []string // the offset of each one's four bytes, and what they refer to
	depths   []asm.PCValue
	writesSP bool
}

func TestFunctions(t *testing.T) {
	const file = "testdata/functions.s"
	source, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, goos := range []string{"linux", "darwin"} {
		object, err := asm.Assemble(&asm.Config{ISA: New(goos), Prefix: "p"}, file, string(source))
		if err != nil {
			t.Fatal(err)
		}
		want := toolchainListings(t, goos, file)
		if len(want) != len(object.Texts) {
			t.Fatalf("%s: got %d functions, want %d", goos, len(object.Texts), len(want))
		}
		for _, text := range object.Texts {
			got, want := fmt.Sprint(listingOf(text)), fmt.Sprint(*want[text.Symbol.Name])
			if got != want {
				t.Errorf("%s: %s:\n got %s\nwant %s", goos, text.Symbol, got, want)
			}
		}
	}
}

func listingOf(text *asm.Text) listing {
	l := listing{code: hex.EncodeToString(text.Text), depths: text.SP, writesSP: text.WritesSP}
	for _, r := range text.Relocs {
		switch r.Kind {
		case asm.Call:
			r.Offset++
		case asm.Address:
			r.Offset += 3
		case asm.ThreadLocal:
			r.Symbol.Name = "TLS"
		}
		l.relocs = append(l.relocs, fmt.Sprintf("%d %s+%d", r.Offset, r.Symbol.Name, r.Addend))
	}
	return l
}

// The lines of the toolchain's output that toolchainListings reads.
var (
	functionLine = regexp.MustCompile(`^(?:funcpctab (\S+) |(\S+) STEXT)`)
	writesSPLine = regexp.MustCompile(`^auto-SPWRITE: (\S+)`)
	depthLine    = regexp.MustCompile(`^ +([0-9a-f]+) +(\d+) \d{5} `)
	codeLine     = regexp.MustCompile(`^\t0x\w{4} ((?:[0-9a-f]{2} )+) `)
	relocLine    = regexp.MustCompile(`^\trel (\d+)\+4 t=\w+ (\S+)`)
)

// toolchainListings runs go tool asm, and returns the functions by name.
func toolchainListings(t *testing.T, goos, file string) map[string]*listing {
	cmd := exec.Command("go", "tool", "asm", "-p=p", "-S", "-v", "-d=pctab=pctospadj",
		"-I", filepath.Join(build.Default.GOROOT, "pkg", "include"), "-o", filepath.Join(t.TempDir(), "o"), file)
	cmd.Env = append(os.Environ(), "GOOS="+goos, "GOARCH=amd64")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}

	listings := make(map[string]*listing)
	named := func(name string) *listing {
		if listings[name] == nil {
			listings[name] = new(listing)
		}
		return listings[name]
	}
	var current *listing
	for line := range strings.Lines(string(out)) {
		if m := functionLine.FindStringSubmatch(line); m != nil {
			current = named(m[1] + m[2])
		} else if m := writesSPLine.FindStringSubmatch(line); m != nil {
			named(m[1]).writesSP = true
		} else if m := depthLine.FindStringSubmatch(line); m != nil {
			pc, _ := strconv.ParseInt(m[1], 16, 32)
			depth, _ := strconv.ParseInt(m[2], 10, 32)
			current.depths = append(current.depths, asm.PCValue{PC: int32(pc), Value: int32(depth)})
		} else if m := codeLine.FindStringSubmatch(line); m != nil {
			current.code += strings.ReplaceAll(m[1], " ", "")
		} else if m := relocLine.FindStringSubmatch(line); m != nil {
			current.relocs = append(current.relocs, m[1]+" "+m[2])
		}
	}
	return listings
}

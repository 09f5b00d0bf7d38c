package x86

import (
	"encoding/hex"
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/asm"
)

// assemble assembles a file that has one function.
func assemble(goos, source string) (*asm.Text, error) {
	object, err := asm.Assemble(&asm.Config{ISA: New(goos), Prefix: "p"}, "f.s", source)
	if err != nil {
		return nil, err
	}
	return object.Texts[0], nil
}

// assembleBody assembles statements in a function that has no frame.
func assembleBody(body string) (*asm.Text, error) {
	return assemble("linux", "TEXT ·f(SB), 516, $0; "+body)
}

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
	for _, pattern := range []string{"amd64.s", "amd64enc.s", "amd64enc_extra.s", "avx512enc/*.s"} {
		compared := 0
		toolchainLines(t, pattern, func(statement, comment string) {
			want := encodings.FindStringSubmatch(comment)
			if want == nil {
				return
			}
			compared++
			text, err := assembleBody(statement)
			if err != nil {
				t.Errorf("%s: %v", statement, err)
				return
			}
			got := hex.EncodeToString(text.Text)
			if !slices.Contains(strings.Split(want[2], " or "), got) {
				t.Errorf("%s: got %s, want %s", statement, got, want[2])
			}
		})
		if compared == 0 {
			t.Errorf("%s has no encodings", pattern)
		}
	}
}

func TestToolchainErrors(t *testing.T) {
	toolchainLines(t, "amd64error.s", func(statement, comment string) {
		_, err := assembleBody(statement)
		if (err != nil) != strings.HasPrefix(comment, "ERROR") {
			t.Errorf("%s: got error %v, want %q", statement, err, comment)
		}
	})
}

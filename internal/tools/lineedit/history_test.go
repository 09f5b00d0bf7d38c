package lineedit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func historyWith(t *testing.T, text string) (file string) {
	file = filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// The first release wrote testdata/version1. Ctrl-C dropped the "for".
func TestHistoryOfVersion1(t *testing.T) {
	data, err := os.ReadFile("testdata/version1")
	if err != nil {
		t.Fatal(err)
	}
	written := string(data)
	want := []string{`name := "世界 \\n"`, "func twice(n int) int {\n    return 2 * n\n}", "for {", ":type twice", "twice(1 +\n2)", "`a\\b`"}
	const added = "f(`\n\n\tx\n`)"

	for name, text := range map[string]string{
		"as written":       written,
		"from Windows":     "\uFEFF" + strings.ReplaceAll(written, "\n", "\r\n"),
		"only returns":     strings.ReplaceAll(written, "\n", "\r"),
		"no final newline": strings.TrimSuffix(written, "\n"),
		"blank lines":      strings.ReplaceAll(written, "\n", "\n\n"),
	} {
		file := historyWith(t, text)
		OpenHistory(file).Add(added)
		if got := OpenHistory(file).inputs; !slices.Equal(got, append(want, added)) {
			t.Errorf("%s: got %q", name, got)
		}
		if now, _ := os.ReadFile(file); !strings.HasPrefix(string(now), text) {
			t.Errorf("%s: the old entries have been rewritten as %q", name, now)
		}
	}
}

func TestLongHistoryOpensWhole(t *testing.T) {
	h := OpenHistory(historyWith(t, strings.Repeat("1\n2\n", 2500)))
	if len(h.inputs) != 5000 {
		t.Errorf("%d of 5000 inputs", len(h.inputs))
	}
}

func TestTwoREPLsShareAHistory(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "history")
	inputs := make([][]string, 2)
	var repls sync.WaitGroup
	for who := range inputs {
		h := OpenHistory(file)
		repls.Go(func() {
			for i := range 100 {
				input := fmt.Sprintf("f(%d,\n\t%d)", who, i)
				inputs[who] = append(inputs[who], input)
				h.Add(input)
				h.Add(input) // neither a repeat nor a blank counts
				h.Add(" ")
			}
		})
	}
	repls.Wait()
	got, want := OpenHistory(file).inputs, slices.Concat(inputs...)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

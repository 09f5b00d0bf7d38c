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

// The second file has inputs that never end, which would take minutes to try in full.
func TestLongHistoryOpensWhole(t *testing.T) {
	const n = 100_000
	const last = "if x { // of version 1\n    y = `\n)` +\n1\n}"
	for _, pair := range []string{"1\nf(\n\t2)\n", "for {\nif x {\n"} {
		inputs := OpenHistory(historyWith(t, strings.Repeat(pair, n/2)+last)).inputs
		if len(inputs) != n+1 || inputs[n] != last {
			t.Errorf("%q: %d of %d inputs, and the last is %q", pair, len(inputs), n+1, inputs[len(inputs)-1])
		}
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

package graft_test

import (
	"os"
	"strings"
	"testing"
)

func TestReadmeShowsTheExample(t *testing.T) {
	between := func(file, from, to string) string {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		_, rest, _ := strings.Cut(strings.NewReplacer("\t", "", "\r", "").Replace(string(text)), from)
		part, _, found := strings.Cut(rest, to)
		if !found {
			t.Fatalf("%s has no %q followed by %q", file, from, to)
		}
		return part
	}
	if shown, run := between("README.md", "## Embedding\n\n```go\n", "```"), between("example_test.go", "func Example() {\n", "// Output"); shown != run {
		t.Errorf("the README shows\n%s\nbut the example is\n%s", shown, run)
	}
}

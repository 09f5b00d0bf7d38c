package graft_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

// Each link in the manual leads to a file of the project, and to a heading there if it names one.
func TestManualsLinks(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(string(text), ""), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), m[1]), m[2]
			if m[1] == "" {
				target = page
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

// anchorsOf returns the names that GitHub gives to the headings of a page.
func anchorsOf(page string) (anchors []string) {
	text, _ := os.ReadFile(page)
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(string(text), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(m[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

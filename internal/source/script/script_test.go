package script

import (
	"strings"
	"testing"
)

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"//graft:require a.com/m\npackage p":                              "s:1:1: usage",
		"#!graft\n//graft:require a.com/m v1 v2\npackage p":               "s:2:1: usage",
		"//graft:requires a.com/m v1\npackage p":                          "s:1:1: unknown directive",
		"//graft:require fmt v1\npackage p":                               "s:1:1: malformed module path",
		"package p\n\t//graft:require a.com/m v1":                         "s:2:2: misplaced",
		"//graft:require a.com/m v1\n//graft:require a.com/m v1\npackage": "s:2:1: repeated",
	} {
		_, err := Parse("s", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestEdit(t *testing.T) {
	const line = "//graft:require a.com/xv1 v2"
	for _, c := range []struct{ name, before, after string }{
		{"plain", "package p", line + "\npackage p"},
		{"comment", "// P.\npackage p", line + "\n\n// P.\npackage p"},
		{"mark", "\uFEFFpackage p\r\n", "\uFEFF" + line + "\r\npackage p\r\n"},
		{"interpreter", "\uFEFF#!graft\r\n\r\npackage p", "\uFEFF#!graft\r\n" + line + "\r\n\r\npackage p"},
		{"change", " //graft:require\ta.com/xv1  v1 // v1\r\npackage p", " //graft:require\ta.com/xv1  v2 // v1\r\npackage p"},
		{"remove", "// A\n\t//graft:require b.com v1\r\npackage p", "// A\n" + line + "\npackage p"},
		{"quoted", "package p\nconst s = `\n//graft:require b.com v1`", line + "\npackage p\nconst s = `\n//graft:require b.com v1`"},
		{"commented out", "/*\n//graft:require b.com v1\n*/package p", line + "\n\n/*\n//graft:require b.com v1\n*/package p"},
	} {
		f, err := Parse("s", []byte(c.before))
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if got := string(f.Edit(map[string]string{"a.com/xv1": "v2"})); got != c.after {
			t.Errorf("%s: got %q, want %q", c.name, got, c.after)
		}
	}
}

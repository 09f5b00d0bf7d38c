package bind_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/tools/bind"
)

var update = flag.Bool("update", false, "rewrite sample/binding.go")

func needGo(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	t.Setenv("GOPACKAGE", "")
}

// The tests of package hostpkg show that the golden file works.
func TestSample(t *testing.T) {
	needGo(t)
	result, err := bind.Generate(t.Context(), ".", bind.Config{Dir: "sample"})
	if err != nil {
		t.Fatal(err)
	}
	const golden = "sample/binding.go"
	if *update {
		if err := os.WriteFile(golden, result.Source, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(golden); string(result.Source) != string(want) {
		t.Errorf("%s is out of date; run the test with -update", golden)
	}

	var skipped []string
	for _, s := range result.Skipped {
		skipped = append(skipped, s.Name+" "+s.Reason)
	}
	want := []string{"Count uses the unexported name calls", "Counter uses Count, which uses the unexported name calls"}
	if !slices.Equal(skipped, want) {
		t.Errorf("skipped %q, want %q", skipped, want)
	}
	if want := []string{"cmp", "iter"}; !slices.Equal(result.Requires, want) {
		t.Errorf("requires %q, want %q", result.Requires, want)
	}
}

// module writes a module that can import Graft's package host.
func module(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	files["go.mod"] = "module example.com/m\n\ngo 1.26.0\n\nrequire github.com/graftgo/graft v0.0.0\n\nreplace github.com/graftgo/graft => ./graft\n"
	files["graft/go.mod"] = "module github.com/graftgo/graft\n\ngo 1.26.0\n"
	names, _ := filepath.Glob("../../../host/*.go")
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files["graft/host/"+filepath.Base(name)] = string(text)
	}
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestOutputCompiles(t *testing.T) {
	needGo(t)
	dir := module(t, map[string]string{
		"app.go":          "package app",
		"host/host.go":    "package host; const Name = `collides with the import of Graft's`",
		"only/only.go":    "package only; func Zero[T any]() (z T) { return }",
		"empty/empty.go":  "package empty",
		"internal/x/x.go": "package x; func F() {}",
		"odd/odd.go": `package odd
			import ("example.com/m/internal/x"; . "strings"; text "text/template"; html "html/template")
			func Internal[T any]() { x.F() }
			func Dot[T any]() string { return ToUpper("") }
			func Both[T any]() (*text.Template, *html.Template) { return nil, nil }`,
	})
	for name, skips := range map[string]int{"host": 0, "only": 0, "empty": 0, "odd": 2} {
		result, err := bind.Generate(t.Context(), "./"+name, bind.Config{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Skipped) != skips {
			t.Errorf("%s: skipped %v, want %d", name, result.Skipped, skips)
		}
		if err := os.WriteFile(filepath.Join(dir, name+"_bind.go"), result.Source, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if _, _, err := (&bind.Loader{Dir: dir}).Go(t.Context(), nil, "build", "."); err != nil {
		t.Error(err)
	}
}

func TestErrors(t *testing.T) {
	needGo(t)
	dir := module(t, map[string]string{
		"cmd/main.go": "package main; func main() {}",
		"bad/bad.go":  "package bad; var X int = ``",
		"two/a/a.go":  "package a",
		"two/b/b.go":  "package b",
	})
	for _, test := range []struct{ pattern, name, want string }{
		{"./cmd", "", "is a program"},
		{"./bad", "", "bad.go:1:26: cannot use"},
		{"./two/...", "", "matches 2 packages"},
		{"./missing", "", "directory not found"},
		{"unicode/utf8", "", "standard library"},
		{"./two/a", "a-b", `"a-b" is not an identifier`},
	} {
		_, err := bind.Generate(t.Context(), test.pattern, bind.Config{Dir: dir, Var: test.name})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got error %v, want %q", test.pattern, err, test.want)
		}
	}
}

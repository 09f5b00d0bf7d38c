package load_test

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/source/load"
)

// A trapHost has one package, whose variable V calls a function when its type is looked into.
type trapHost struct{ spring func() }

type trapType struct{ spring func() }

func (t *trapType) String() string { return "trap" }

func (t *trapType) Underlying() types.Type {
	t.spring()
	return types.Typ[types.Int]
}

func (h trapHost) Has(path string) bool { return path == "trap" }

func (h trapHost) Import(path string) (*types.Package, error) {
	pkg := types.NewPackage(path, path)
	pkg.Scope().Insert(types.NewVar(token.NoPos, pkg, "V", &trapType{h.spring}))
	pkg.MarkComplete()
	return pkg, nil
}

func TestPanicInChecker(t *testing.T) {
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer stderr.Close()
	defer func(real *os.File) { os.Stderr = real }(os.Stderr)
	os.Stderr = stderr

	cfg := &load.Config{Host: trapHost{func() { panic("sprung") }}, CheckFiles: goabi.CheckFiles}
	for source, want := range map[string]string{
		"var a = `a`\nvar b = len(a) + len(trap.V) + c\nvar c = 2":                           "p.go:4:",
		"var f = func() { println(1) }\nfunc g() {\nprintln(1)\nprintln(trap.V + 1)\nf()\n}": "p.go:6:",
	} {
		_, err := cfg.FS(t.Context(), fstest.MapFS{"p.go": {Data: []byte("package p\nimport \"trap\"\n" + source)}}, ".")
		if err == nil || !strings.HasPrefix(err.Error(), want) || !strings.Contains(err.Error(), "sprung") {
			t.Errorf("got %v, want an internal error at %s", err, want)
		}
	}
	if text, _ := os.ReadFile(stderr.Name()); len(text) > 0 {
		t.Errorf("written to standard error: %s", text)
	}
}

func TestCheckIsInterrupted(t *testing.T) {
	looks := func(uses int) int {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		n := 0
		cfg := &load.Config{Host: trapHost{func() { n++; cancel() }}}
		source := "package p\nimport \"trap\"\nfunc f() {\n" + strings.Repeat("println(-trap.V, int(1))\n", uses) + "}"
		if _, err := cfg.FS(ctx, fstest.MapFS{"p.go": {Data: []byte(source)}}, "."); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		return n
	}
	if one, many := looks(1), looks(100); many > one {
		t.Errorf("the check went on: %d looks at the type, not %d", many, one)
	}
}

// BenchmarkChain loads packages of which each imports the next. Time and memory for
// each package should not grow with their number.
func BenchmarkChain(b *testing.B) {
	for _, n := range []int{400, 4000} {
		dir := b.TempDir() // listing a directory of a MapFS looks at every file
		for i := range n + 1 {
			source := fmt.Sprintf("package p\nimport next \"p%d\"\nfunc F(x int) int { return next.F(x) }", i+1)
			if i == n {
				source = "package p\nfunc F(x int) int { return x }"
			}
			pkg := filepath.Join(dir, fmt.Sprint("p", i))
			if err := errors.Join(os.Mkdir(pkg, 0o777), os.WriteFile(filepath.Join(pkg, "p.go"), []byte(source), 0o666)); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			cfg := newConfig(b)
			b.ReportAllocs()
			for b.Loop() {
				prog, err := cfg.FS(b.Context(), os.DirFS(dir), "p0")
				if err != nil {
					b.Fatal(err)
				}
				prog.Release()
			}
		})
	}
}

package load_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/testing/hosttest"
	"github.com/graftgo/graft/std"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

func newConfig(t testing.TB) *load.Config {
	granted := slices.DeleteFunc(slices.Clone(std.All()), func(p *host.Package) bool { return p.Path == "net/http" })
	fset := token.NewFileSet()
	importer, err := hosttest.NewImporter(fset, granted)
	if err != nil {
		t.Fatal(err)
	}
	return &load.Config{Host: importer, Fset: fset, CheckFiles: goabi.CheckFiles}
}

// TestCases runs the archives in testdata. Each top directory of one is a case.
// Its file "want" gives a command to carry out there, and then the result. A case
// whose name ends in _linux is for that system alone.
func TestCases(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		fsys, err := txtar.FS(archive)
		if err != nil {
			t.Fatal(err)
		}
		for i, file := range archive.Files {
			dir, ok := strings.CutSuffix(file.Name, "/want")
			if !ok {
				continue
			}
			t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar")+"/"+dir, func(t *testing.T) {
				if strings.HasSuffix(dir, "_linux") && runtime.GOOS != "linux" {
					t.Skip("only for Linux")
				}
				sub, _ := fs.Sub(fsys, dir)
				command, _, _ := strings.Cut(string(file.Data), "\n")
				got := command + "\n" + carryOut(t, sub, strings.Fields(command)[1:]) + "\n\n"
				if *update {
					archive.Files[i].Data = []byte(got)
				} else if strings.TrimSpace(got) != strings.TrimSpace(string(file.Data)) {
					t.Errorf("got:\n%swant:\n%s", got, file.Data)
				}
			})
		}
		if *update {
			if err := os.WriteFile(name, txtar.Format(archive), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func carryOut(t *testing.T, fsys fs.FS, words []string) string {
	dir := filepath.Join(t.TempDir(), "mön [dir]")
	if err := os.CopyFS(dir, fsys); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	c := newConfig(t)
	c.Unsafe, c.Main = words[0] != "fs", words[0] != "fs"
	if tag, ok := strings.CutPrefix(words[len(words)-1], "tags="); ok {
		c.Tags = []string{tag}
	}

	var prog *load.Program
	var err error
	var lines []string
	switch words[0] {
	case "files":
		prog, err = c.Files(t.Context(), words[1:]...)
	case "dir":
		prog, err = c.Dir(t.Context(), words[1])
	case "fs":
		prog, err = c.FS(t.Context(), fsys, words[1])
	case "test":
		var tests *load.Tests
		if tests, err = c.Tests(t.Context(), load.Target{From: filepath.Join(dir, words[1])}); err == nil {
			prog, err = tests.Load([]byte("package main; func main() {}"))
		}
	case "match":
		var targets []load.Target
		targets, lines, err = c.Match(t.Context(), words[1:]...)
		for i := range lines {
			lines[i] = "unmatched " + lines[i]
		}
		for _, target := range targets {
			lines = append(lines, strings.TrimSpace(target.From+" "+target.Import))
		}
	}
	if err != nil {
		lines = append(lines, err.Error())
	} else if prog != nil {
		lines = describe(prog)
	}
	text := strings.ReplaceAll(strings.Join(lines, "\n"), dir, "$DIR")
	return strings.ReplaceAll(filepath.ToSlash(text), modules.Latest(), "latest")
}

func describe(prog *load.Program) (lines []string) {
	for _, p := range prog.Packages {
		line := p.Path + ":"
		for _, f := range p.Files {
			line += fmt.Sprintf(" %s (%s)", filepath.Base(prog.Fset.File(f.Pos()).Name()), p.Info.FileVersions[f])
		}
		var notes []string
		for v, files := range p.Embeds {
			for _, f := range files {
				notes = append(notes, fmt.Sprintf("\tembed %s %02d %s: %s", v.Name(), slices.Index(files, f), f.Name, f.Data))
			}
		}
		for obj, symbol := range p.Linknames {
			notes = append(notes, fmt.Sprintf("\tlinkname %s %s", obj.Name(), symbol))
		}
		for obj, fn := range p.Funcs {
			if fn.Pragmas != 0 {
				notes = append(notes, fmt.Sprintf("\tpragma %s %#b", obj.Name(), fn.Pragmas))
			}
		}
		slices.Sort(notes)
		lines = append(lines, line)
		for _, note := range notes {
			lines = append(lines, strings.TrimRight(note, " \n"))
		}
	}
	if prog.HostImports != nil {
		lines = append(lines, "host: "+strings.Join(prog.HostImports, " "))
	}
	// The rest of GODEBUG depends on the release.
	for setting := range strings.SplitSeq(prog.GODEBUG, ",") {
		if key, _, _ := strings.Cut(setting, "="); key == "panicnil" || key == "netdns" || key == "httpmuxgo121" {
			lines = append(lines, "GODEBUG: "+setting)
		}
	}
	return lines
}

func oneFile(text string) fs.FS { return fstest.MapFS{"p/p.go": {Data: []byte(text)}} }

func TestUncleanText(t *testing.T) {
	windows := func(text string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"))}
	}
	prog, err := newConfig(t).FS(t.Context(), fstest.MapFS{
		"go.mod": windows("module m\n\ngo 1.22\n"),
		"a.txt":  {Data: []byte("a")},
		"off.go": windows("//go:build never\n\npackage off\n"),
		"p.go": windows("#!/usr/bin/env graft\npackage p\nimport _ \"embed\"\n//go:embed a.txt\nvar S string\n" +
			"//line x.y:10\nconst C = `a\nb`\n"),
	}, ".")
	if err != nil {
		t.Fatal(err)
	}
	scope := prog.Root.Types.Scope()
	got := fmt.Sprint(describe(prog), prog.Fset.Position(scope.Lookup("S").Pos()), prog.Fset.Position(scope.Lookup("C").Pos()))
	if want := "[m: p.go (go1.22) \tembed S 00 a.txt: a host: embed] p.go:5:5 x.y:10"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPositionsAreAbsolute(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("m.go", []byte("package main\n//line :5\nfunc main() {}\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	prog, err := newConfig(t).Files(t.Context(), "m.go")
	if err != nil {
		t.Fatal(err)
	}
	file := prog.Root.Files[0]
	if got, want := prog.Fset.Position(file.Pos()).Filename, filepath.ToSlash(filepath.Join(dir, "m.go")); got != want {
		t.Errorf("the file is %s, want %s", got, want)
	}
	if got := prog.Fset.Position(file.Decls[0].Pos()).String(); got != "??:5" {
		t.Errorf("after a line directive with no name, main is at %s", got)
	}
}

func TestReloadKeepsNothing(t *testing.T) {
	c := newConfig(t)
	good := oneFile("package p\nimport (\"slices\"; \"sync/atomic\")\ntype T int\nvar P atomic.Pointer[T]\nvar _ = slices.Max([]T{1})")
	bad := oneFile("package p\nvar _ = x")
	heapAfter := func(rounds int) int64 {
		for range rounds {
			prog, err := c.FS(t.Context(), good, "p")
			if err != nil {
				t.Fatal(err)
			}
			prog.Release()
			if _, err := c.FS(t.Context(), bad, "p"); err == nil {
				t.Fatal("the bad package loaded")
			}
		}
		runtime.GC()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heapAfter(10)
	if grown := heapAfter(1000) - before; grown > 64<<10 {
		t.Errorf("1000 reloads kept %d bytes", grown)
	}
	for f := range c.Fset.Iterate {
		if f.Name() == "p/p.go" {
			t.Fatal("a loaded file is still in the set")
		}
	}
}

// Under the race detector, this shows that checkers can share the host's types.
func TestManyPackages(t *testing.T) {
	fsys := fstest.MapFS{}
	root := "package root\n"
	for i := range 16 {
		root += fmt.Sprintf("import _ \"p%d\"\n", i)
		for _, name := range []string{"a", "b"} {
			fsys[fmt.Sprintf("p%d/%s.go", i, name)] = &fstest.MapFile{Data: []byte(`package p
				import ("io"; "maps"; "os"; "slices"; "sync/atomic")
				var _ io.ReadWriter = os.Stdin
				var _ = slices.Sorted(maps.Keys(map[string]int{}))
				var _ = new(atomic.Pointer[os.FileInfo]).Load()`)}
		}
	}
	fsys["root/root.go"] = &fstest.MapFile{Data: []byte(root)}
	prog, err := newConfig(t).FS(t.Context(), fsys, "root")
	if err != nil || len(prog.Packages) != 17 {
		t.Fatalf("got %v, %v; want 17 packages", prog, err)
	}
}

// A cancellingFS ends a context when a given file is opened.
type cancellingFS struct {
	fs.FS
	at     string
	cancel func()
}

func (c cancellingFS) Open(name string) (fs.File, error) {
	if name == c.at {
		c.cancel()
	}
	return c.FS.Open(name)
}

func TestCancel(t *testing.T) {
	fsys := fstest.MapFS{
		"p/p.go":  {Data: []byte("package p\nimport _ \"q\"")},
		"q/q.go":  {Data: []byte("package q\nimport _ \"embed\"\n//go:embed q.txt\nvar s string")},
		"q/q.txt": {},
	}
	for _, at := range []string{"p", "p/p.go", "q/q.go", "q/q.txt"} {
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := newConfig(t).FS(ctx, cancellingFS{fsys, at, cancel}, "p"); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled at %s: got %v", at, err)
		}
	}
}

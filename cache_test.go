package graft_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std"
)

// twoPackages returns a plugin whose function Run prints expr, which is in a package that it imports.
func twoPackages(imports, expr string) fstest.MapFS {
	return fstest.MapFS{
		"plug/plug.go": {Data: []byte(`package plug; import ("fmt"; "lib")
			var Count int
			func Run() string { return fmt.Sprint(lib.Value()) }`)},
		"lib/lib.go": {Data: []byte("package lib; import (" + imports + "); func Value() any { return " + expr + " }")},
	}
}

// outcome returns all that a host can learn from compiling a plugin and calling its function Run.
func outcome(t *testing.T, eng *graft.Engine, files fstest.MapFS) string {
	prog, err := eng.Compile(t.Context(), files, "plug")
	if err != nil {
		return err.Error()
	}
	pkg, err := prog.Start(t.Context(), graft.Options{})
	if err != nil {
		return err.Error()
	}
	run, err := graft.Lookup[func() string](pkg, "Run")
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s\nexports %v\nuses %v\n", run(), prog.Exports(), prog.Uses())
}

// entriesOf returns the names and times of the entries in a cache.
func entriesOf(t *testing.T, cache string) (entries []string) {
	list, _ := os.ReadDir(filepath.Join(cache, "objects"))
	for _, entry := range list {
		info, err := entry.Info()
		if err != nil {
			t.Fatal(err)
		}
		entries = append(entries, fmt.Sprint(info.Name(), info.ModTime()))
	}
	return entries
}

// childVariable has the argument of a test that is run again, in a process of its own.
const childVariable = "GRAFT_TEST_CHILD"

// ownBinary returns the file by which a test starts itself again. It skips the test
// if GRAFT_EMULATED says that the binary is for another processor.
func ownBinary(t *testing.T) string {
	if os.Getenv("GRAFT_EMULATED") != "" {
		t.Skip("the system cannot run this binary by itself")
	}
	return os.Args[0]
}

// inChild runs the test again in another process, and returns what that prints.
func inChild(t *testing.T, argument string) string {
	cmd := exec.Command(ownBinary(t), "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childVariable+"="+argument)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func TestCacheServesOtherEnginesAndProcesses(t *testing.T) {
	files := twoPackages(`"slices"; "strings"; "time"`, `strings.ToUpper(slices.Max([]string{"a", time.Hour.String()}))`)
	with := func(cache string) string {
		return outcome(t, newEngine(t, graft.Config{Imports: std.All(), Cache: cache}), files)
	}
	if cache := os.Getenv(childVariable); cache != "" {
		fmt.Print(with(cache))
		return
	}
	cache := filepath.Join(t.TempDir(), "cache")
	want := with("")
	mustContain(t, want, "A\n", "Count", "strings.ToUpper", "fmt.Sprint")
	mustContain(t, with(cache), want)
	written := entriesOf(t, cache)

	mustContain(t, with(cache), want)
	mustContain(t, inChild(t, cache), want)
	if now := entriesOf(t, cache); written == nil || !slices.Equal(now, written) {
		t.Errorf("the entries were\n%q\nand are now\n%q", written, now)
	}
}

func TestWithoutCacheNothingIsWritten(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"GRAFTCACHE", "HOME", "XDG_CACHE_HOME", "LocalAppData", "TMPDIR", "TMP"} {
		t.Setenv(name, dir)
	}
	mustContain(t, outcome(t, newEngine(t, graft.Config{Imports: std.All()}), twoPackages("", "42")), "42\n")
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("wrote %v", entries)
	}
}

// One executable may give each of its engines something else under one name.
func TestEnginesThatDifferShareACache(t *testing.T) {
	api := func(x any) graft.Config { return exporting(map[string]any{"X": x}) }
	edited := func(path string, edit func(*host.Package) *host.Package) graft.Config {
		all := std.All()
		i := slices.IndexFunc(all, func(p *host.Package) bool { return p.Path == path })
		return graft.Config{Imports: []*host.Package{edit(all[i])}}
	}
	with := func(path, name string, value any) graft.Config {
		return edited(path, func(p *host.Package) *host.Package { return p.With(map[string]any{name: value}) })
	}
	without := func(path, name string) graft.Config {
		return edited(path, func(p *host.Package) *host.Package { return p.Without(name) })
	}
	generic := func(body string, x any) graft.Config {
		cfg := api(x)
		cfg.Imports[0].Source = func() []host.File {
			return []host.File{{Name: "g.go", Text: "package api; func G[T any]() any { return " + body + " }"}}
		}
		return cfg
	}
	structOf := func(field reflect.Type) reflect.Type {
		return reflect.StructOf([]reflect.StructField{{Name: "F", Type: field}})
	}
	type small struct{ F int8 }
	type large struct{ _, _, F int64 }
	text := t.Name()
	onHeap := new(3)

	for _, c := range []struct {
		name, imports, expr string
		engines             []graft.Config
	}{
		{"constants and variables", `"example.com/api"`, "api.X", []graft.Config{api(1), api(2), api("1"), api(onHeap), api(&os.ErrExist), exporting(nil)}},
		{"functions", `"example.com/api"`, `api.X(" a")`, []graft.Config{
			api(strings.ToUpper), api(strings.TrimSpace), api(strings.Fields), api(func(string) string { return text }),
		}},
		{"types", `"example.com/api"; "reflect"`, "[]any{api.X{F: 1}, reflect.TypeFor[api.X]().Size()}", []graft.Config{
			api(reflect.TypeFor[small]()), api(reflect.TypeFor[large]()), api(structOf(reflect.TypeFor[int]())), api(structOf(reflect.TypeFor[any]())),
		}},
		{"generic source", `"example.com/api"`, "api.G[int]()", []graft.Config{generic("X", 1), generic("X", 2), generic("X", onHeap), generic("-X", 1), api(1)}},
		{"With", `"math"`, "math.Sqrt(math.Pi)", []graft.Config{
			{}, with("math", "Pi", 4.0), with("math", "Pi", 9.0), with("math", "Sqrt", func(float64) float64 { return 5 }), without("math", "Sqrt"),
		}},
		{"Without", `"slices"`, "slices.Max([]int{1, 2})", []graft.Config{{}, without("slices", "Max")}},
		{"Unsafe", `"unsafe"`, "unsafe.Sizeof(0)", []graft.Config{{Unsafe: true}, {}}},
		{"Process", `"os"`, "os.Args[0]", []graft.Config{{Process: true}, {Args: []string{"a"}}, {Args: []string{"b"}}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := twoPackages(c.imports, c.expr)
			run := func(cfg graft.Config, cache string) string {
				cfg.Imports = append(std.All(), cfg.Imports...)
				cfg.Cache = cache
				return outcome(t, newEngine(t, cfg), files)
			}
			var want []string
			for _, cfg := range c.engines {
				got := run(cfg, "")
				if slices.Contains(want, got) {
					t.Fatalf("two engines give %s", got)
				}
				want = append(want, got)
			}
			cache := filepath.Join(t.TempDir(), "cache")
			for range 2 {
				for i, cfg := range c.engines {
					if got := run(cfg, cache); got != want[i] {
						t.Errorf("engine %d:\n%s\nwithout the cache:\n%s", i, got, want[i])
					}
				}
			}
		})
	}
}

// A host exports a variable of one plugin to another. In the next process the first plugin
// has changed, though not the name of the variable's type, nor its hash.
func TestCacheWithATypeThatLoadedCodeMade(t *testing.T) {
	if cache, fields, ok := strings.Cut(os.Getenv(childVariable), "|"); ok {
		pkg := newRig(t, graft.Config{}).load("type T struct{" + fields + " int}; var v = T{A: 1, B: 2}; var P any = &v")
		cfg := exporting(map[string]any{"V": *lookup[*any](t, pkg, "P")})
		cfg.Imports = append(cfg.Imports, std.All()...)
		cfg.Cache = cache
		fmt.Print("A is ", outcome(t, newEngine(t, cfg), twoPackages(`"example.com/api"`, "api.V.A")))
		return
	}
	cache := filepath.Join(t.TempDir(), "cache")
	for _, fields := range []string{"A, B", "B, A"} {
		mustContain(t, inChild(t, cache+"|"+fields), "A is 1\n")
	}
}

// Wherever it is cancelled, a compile leaves no goroutine behind, and nothing wrong in the cache.
func TestCancelledCompilesShareACache(t *testing.T) {
	files := func(n int) fstest.MapFS {
		return twoPackages(`"maps"; "slices"`, fmt.Sprintf("slices.Sorted(maps.Keys(map[int]bool{-1: true, %d: true}))", n))
	}
	eng := newEngine(t, graft.Config{Imports: std.All(), Cache: filepath.Join(t.TempDir(), "cache")})
	start := time.Now()
	mustContain(t, outcome(t, eng, files(0)), "[-1 0]")
	whole := time.Since(start)

	const steps = 20
	for n := 1; n <= steps; n++ {
		var both sync.WaitGroup
		for _, share := range []int{n, steps - n} {
			both.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), whole*time.Duration(share*share)/(steps*steps))
				defer cancel()
				if _, err := eng.Compile(ctx, files(n), "plug"); err != nil && !errors.Is(err, context.DeadlineExceeded) {
					t.Error(err)
				}
			})
		}
		both.Wait()
		mustContain(t, outcome(t, eng, files(n)), fmt.Sprintf("[-1 %d]", n))
	}
	eng.Close()
	collectUntil(t, "the compiles have ended", func() bool {
		var stacks strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
		return !regexp.MustCompile(`internal/(source|compiler|engine/build)`).MatchString(stacks.String())
	})
}

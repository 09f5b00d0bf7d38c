package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/engine/slot"
)

// In this program, each A|B between « and » is a place where an edit can switch from one to the other.
const editable = `
-- go.mod --
module example.com/m
go «1.21|1.26»
-- main.go --
package main
import ("embed"; "fmt"; "io/fs"; "runtime"; "runtime/debug"; "unsafe"; "example.com/m/lib")
//go:embed data
var data embed.FS
var version = "none"
func main() {
	var each []func() int
	for i := 0; i < 2; i++ { each = append(each, func() int { return i }) }
	x := 1
	lib.Touch(&x)
	_, isShape := any(lib.Pair{}).(lib.Shape)
	_, _, line, _ := runtime.Caller(0)
	fmt.Println(each[0](), x, lib.Kept != nil, isShape, line, lib.Line(), version)
	fmt.Println(lib.Size, unsafe.Sizeof(lib.Pair{}), lib.Inlined(3), lib.Pick("a", "b"), lib.Tagged, lib.Assembled())
	names, _ := fs.Glob(data, "data/*")
	text, _ := data.ReadFile("data/text")
	info, _ := debug.ReadBuildInfo()
	fmt.Println(names, string(text), info.Path, info.Settings)
}
-- lib/lib.go --
package lib
import "runtime"
const Size = «1|2»
type Pair struct{ A, B «int16|int32» }
type Shape interface{ Area() }
func (Pair) «Area|Aria»() {}
func Inlined(x int) int { return x «+|*» 4 }
func Pick[T any](a, b T) T { return «a|b» }
var Kept *int
func Touch(p *int) { «*p = 500|Kept = p» }
« |
»func Line() int { _, _, line, _ := runtime.Caller(0); return line }
func Assembled() int64
-- lib/lib_amd64.s --
#include "value.h"
TEXT ·Assembled(SB), 0, $0-8
	MOVQ $(VALUE+«1|2»), ret+0(FP)
	RET
-- lib/lib_arm64.s --
#include "value.h"
TEXT ·Assembled(SB), 0, $0-8
	MOVD $(VALUE+«1|2»), R0
	MOVD R0, ret+0(FP)
	RET
-- lib/value.h --
#define VALUE «10|20»
-- lib/on.go --
//go:build extra
package lib
const Tagged = true
-- lib/off.go --
//go:build !extra
package lib
const Tagged = false
-- data/text --
«one|two»
`

// padding makes a program large enough to be kept.
var padding = "-- padding.go --\npackage main\n//" + strings.Repeat(".", slot.MinSource) + "\n"

// An edited is the editable program on disk, in one of its versions.
type edited struct {
	t       *testing.T
	dir     string
	choices []int
}

// save writes the current version over the last. Each file keeps its time, and most their size.
func (e *edited) save() {
	var archive strings.Builder
	for i, piece := range strings.Split(editable, "«") {
		if options, rest, ok := strings.Cut(piece, "»"); ok {
			piece = strings.Split(options, "|")[e.choices[i-1]] + rest
		}
		archive.WriteString(piece)
	}
	fresh := unpack(e.t, archive.String()+padding)
	if e.dir == "" {
		e.dir = fresh
		return
	}
	err := filepath.WalkDir(fresh, func(name string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, _ := os.ReadFile(name)
		name = filepath.Join(e.dir, strings.TrimPrefix(name, fresh))
		before, _ := os.Stat(name)
		if err := os.WriteFile(name, text, 0o666); err != nil {
			return err
		}
		return os.Chtimes(name, before.ModTime(), before.ModTime())
	})
	if err != nil {
		e.t.Fatal(err)
	}
}

// cacheEntries returns the files of the entries in a cache.
func cacheEntries(root string) []os.FileInfo {
	names, _ := filepath.Glob(filepath.Join(root, "objects", "[0-9a-f]*"))
	var entries []os.FileInfo
	for _, name := range names {
		if f, err := os.Open(name); err == nil {
			info, _ := f.Stat() // from an open file, which is when Windows reads its identity
			entries = append(entries, info)
			f.Close()
		}
	}
	return entries
}

func runWithCache(t *testing.T, root, dir string, args ...string) result {
	t.Setenv("GRAFTCACHE", root)
	return execute(t, dir, self(t), args...)
}

func TestCacheNeverChangesWhatAProgramDoes(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("the program has assembly")
	}
	root := filepath.Join(t.TempDir(), "cache")
	e := &edited{t: t, choices: make([]int, strings.Count(editable, "«"))}
	e.save()

	flags := []string{"-tags=", "-ldflags=-s", "-guard=false"}
	toggle := func(i int, a, b string) func() {
		return func() { flags[i] = map[string]string{a: b, b: a}[flags[i]] }
	}
	edits := []func(){
		toggle(0, flags[0], "-tags=extra"),
		toggle(1, flags[1], "-ldflags=-X=main.version=one"),
		toggle(2, flags[2], "-guard=true"),
		func() { os.WriteFile(filepath.Join(e.dir, "data", fmt.Sprint(e.choices)), nil, 0o666) },
	}
	for i := range e.choices {
		edits = append(edits, func() { e.choices[i] ^= 1; e.save() })
	}

	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2 {
		for _, i := range random.Perm(len(edits)) {
			edits[i]()
			args := append(append([]string{"run"}, flags...), ".")
			t.Setenv("GRAFTDEBUG", "whole")
			want := runWithCache(t, "off", e.dir, args...)
			t.Setenv("GRAFTDEBUG", "")
			if want.status != 0 {
				t.Fatalf("round %d, edit %d: %+v", round, i, want)
			}
			for range 2 {
				if got := runWithCache(t, root, e.dir, args...); got != want {
					t.Fatalf("round %d, edit %d:\ncached   %+v\nuncached %+v", round, i, got, want)
				}
			}
		}
	}
	if len(cacheEntries(root)) == 0 {
		t.Error("nothing was cached")
	}
}

func TestUnchangedProgramIsNotCompiledAgain(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	dir := unpack(t, "-- go.mod --\nmodule m\n-- main.go --\npackage main\nfunc main() { print(1) }\n"+padding)
	runOnce := func() os.FileInfo {
		t.Helper()
		got := runWithCache(t, root, dir, "run", ".")
		entries := cacheEntries(root)
		if got != (result{stderr: "1"}) || len(entries) != 1 {
			t.Fatalf("%+v, with %d entries", got, len(entries))
		}
		return entries[0]
	}
	first := runOnce()
	if !os.SameFile(first, runOnce()) {
		t.Error("the entry was written again")
	}

	if err := os.Truncate(filepath.Join(root, "objects", first.Name()), first.Size()/2); err != nil {
		t.Fatal(err)
	}
	if runOnce().Size() != first.Size() {
		t.Error("a truncated entry was not replaced")
	}

	if got := runWithCache(t, root, dir, "clean"); got != (result{}) || len(cacheEntries(root)) != 0 {
		t.Errorf("clean: %+v, with %d entries left", got, len(cacheEntries(root)))
	}
}

// A few lines can take far longer to compile than to read back.
func TestShortProgramIsKeptIfItHasMuchCode(t *testing.T) {
	for body, want := range map[string]int{
		"print(slices.Index([]int{2, 1}, 1))":           0,
		"s := []int{2, 1}; slices.Sort(s); print(s[0])": 1,
	} {
		root := filepath.Join(t.TempDir(), "cache")
		dir := unpack(t, "-- main.go --\npackage main\nimport \"slices\"\nfunc main() { "+body+" }\n")
		got := runWithCache(t, root, dir, "run", "main.go")
		if entries := len(cacheEntries(root)); got != (result{stderr: "1"}) || entries != want {
			t.Errorf("%s: %+v, with %d entries, want %d", body, got, entries, want)
		}
	}
}

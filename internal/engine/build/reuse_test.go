package build_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/load"
)

// In this module, one and two import mid, which imports low.
const chain = `
-- go.mod --
module example.com/m
go 1.26
-- one/main.go --
package main
import ("fmt"; "example.com/m/mid")
func Run() string { return fmt.Sprint(mid.Sum(), mid.Small()) }
-- two/main.go --
package main
import ("fmt"; "example.com/m/mid")
func Run() string { return fmt.Sprint(mid.Small(), mid.Sum()) }
-- mid/mid.go --
package mid
import "example.com/m/low"
func Small() int { return low.Small() }
//go:noinline
func Sum() int {
	var r low.Record
	return low.Large(&r) + low.Limit + low.Table[1] + low.Max(1, 2)
}
func Spare() int { return 1 }
-- mid/mid_test.go --
package mid
func Check() bool { return Sum() > 0 }
-- low/low.go --
package low
const Limit = 100
type Record struct {
	A int
}
var Table = []int{10, 20}
var kept *Record
func Small() int { return 7 }
func Max[T int](a, b T) T { return max(a, b) }
//go:noinline
func Large(r *Record) int {
	r.A = 1000
	return r.A
}
func Unused() {}
// end
`

func (b *builder) wantCompiled(want string) {
	b.t.Helper()
	if got := strings.Join(b.compiled, " "); got != want {
		b.t.Errorf("compiled %q, want %q", got, want)
	}
}

func (b *builder) mustRun(dir string) string {
	b.t.Helper()
	result, ok := b.run(dir)
	if !ok {
		b.t.Fatal(result)
	}
	return result
}

func TestAnEditCompilesOnlyWhatUsedIt(t *testing.T) {
	for _, c := range []struct{ name, old, new, compiled, result string }{
		{"nothing", "", "", "", "1122 7"},
		{"main", "mid.Sum(), mid.Small()", "mid.Sum(), -mid.Small()", "main", "1122 -7"},
		{"a body that is not inlined", "r.A = 1000", "r.A = 2000\nr.A++", "low", "2123 7"},
		{"a comment", "// end", "// the end", "low", "1122 7"},
		{"a comment in a declaration", "A int", "A int // the first", "low", "1122 7"},
		{"white space in a declaration", "A int", "A    int", "low", "1122 7"},
		{"a new init", "// end", "func init() { Table[1]++ }", "low", "1123 7"},
		{"a new function", "// end", "func New() {}", "low", "1122 7"},
		{"an unused signature", "Unused()", "Unused(int)", "low", "1122 7"},
		{"an initialiser", "{10, 20}", "{10, 30, 40}", "low", "1132 7"},
		{"a constant", "Limit = 100", "Limit = 200", "low mid", "1222 7"},
		{"a layout", "A int", "B, A int", "low mid", "1122 7"},
		{"a generic body", "max(a, b)", "min(a, b)", "low mid", "1121 7"},
		{"a parameter that escapes", "r.A = 1000", "r.A, kept = 1000, r", "low mid", "1122 7"},
		{"an inlined body", "return 7", "return 8", "low main mid", "1122 8"},
		{"a new use", "mid.Sum(), mid.Small()", "mid.Spare()", "main mid", "1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir, cache := t.TempDir(), newCache(t)
			save(t, dir, chain)
			b := newBuilder(t, cache, false)
			b.mustRun(filepath.Join(dir, "one"))
			b.wantCompiled("low main mid")

			save(t, dir, strings.Replace(chain, c.old, c.new, 1))
			b = newBuilder(t, cache, false)
			if got := b.mustRun(filepath.Join(dir, "one")); got != c.result {
				t.Errorf("got %q, want %q", got, c.result)
			}
			b.wantCompiled(c.compiled)
		})
	}
}

func TestProgramsAndTestsShareTheirDependencies(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, chain)
	b := newBuilder(t, newCache(t), true)
	b.mustRun(filepath.Join(dir, "one"))
	b.mustRun(filepath.Join(dir, "two"))
	b.wantCompiled("main")

	_, err := b.build(filepath.Join(dir, "mid"), func(cfg *load.Config, target load.Target) (*load.Graph, error) {
		tests, err := cfg.Tests(t.Context(), target)
		if err != nil {
			return nil, err
		}
		return tests.Read([]byte(`package main; import "example.com/m/mid"; func main() { mid.Check() }`))
	})
	must(t, err)
	b.wantCompiled("main mid")

	b.mustRun(filepath.Join(dir, "one"))
	b.wantCompiled("")
}

// If programs need different parts of a package, its entry comes to have both.
func TestEntryGrows(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, strings.Replace(chain, "mid.Small(), mid.Sum()", "mid.Spare()", 1))
	b := newBuilder(t, newCache(t), true)
	for _, step := range [][2]string{{"two", "low main mid"}, {"one", "low main mid"}, {"two", ""}, {"one", ""}} {
		b.mustRun(filepath.Join(dir, step[0]))
		b.wantCompiled(step[1])
	}
}

func TestSettingsThatChangeTheCodeHaveTheirOwnEntries(t *testing.T) {
	dir, cache := t.TempDir(), newCache(t)
	save(t, dir, chain)
	for _, want := range []string{"low main mid", ""} {
		for _, cfg := range []engine.Config{{}, {Process: true}, {SharesGlobals: true}, {ListUses: true}} {
			cfg.Cache = cache
			b := builderWith(t, cfg)
			b.mustRun(filepath.Join(dir, "one"))
			b.wantCompiled(want)
		}
	}
}

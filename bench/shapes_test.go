//go:build unix

package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/internal/testing/harness"
)

// A shape is a program that grows in one direction, along which compiling it
// could take more than linear time or memory.
//
// In its source, a line that has # stands for n lines, in each of which # is that
// line's number and @ the next. LAST is n. The body is compiled, but not run.
type shape struct{ name, decls, body string }

var shapes = []shape{
	{"call_chain", "func F#(x int) int { return F@(x) }\nfunc FLAST(x int) int { return x + 1 }", "x = F0(x)"},
	{"generic_chain", "func F#[T any](x T) T { return F@(x) }\nfunc FLAST[T any](x T) T { return x }", "x = F0(x)"},
	{"call_tree", "func F#(x int) int { return F@(F@(x)) }\nfunc FLAST(x int) int { return x }", "x = F0(x)"},
	{"call_cycle", `func F#(p *int) { if more() { hub(nil) }; F@(p) }
		func FLAST(p *int) { sink = p }
		func hub(p *int) { switch g {
		case #: F#(p)
		} }`, "hub(&x)"},
	{"switch", "", "for more() { switch g {\ncase 3 * #: x += g * #; if x > g { continue }; x--\n} }"},
	{"select", "var c chan int", "select {\ncase v := <-c: x += v + #\n}"},
	{"branches", "", "if g == # { x += g; more() }"},
	{"gotos", "", "L#: if more() { goto L@ }; x++; if more() { goto L0 }\nLLAST:"},
	{"loops", "var s []int", "for i := range s { x += s[i]*g + # }"},
	{"numbers", "", "a# := g + #; if more() { more() }\nx += a#"},
	{"pointers", "", "a# := pointer()\nx += *a#"},
	{"shifted_variables", "", "a# := g + #\naLAST := 0\nfor more() {\na# = a@\n}\nx += a#"},
	{"arguments", "//go:noinline\nfunc take(...*int) {}", "take(\npointer(), // #\n)"},
	{"linked_objects", "type node struct{ next *node }\n//go:noinline\nfunc see(*node) {}", "for more() { var a0 *node\na@ := &node{a#}\nsee(aLAST) }"},
	{"reslicing", "var s []*int", "t := s\nt[0] = t[1]; t = t[x:] // #"},
	{"closures", "//go:noinline\nfunc call(f func()) { f() }", "call(func() { x += # })"},
	{"captures", "//go:noinline\nfunc call(f func()) { f() }", "a# := g\ncall(func() {\na#++\n})"},
	{"defers", "", "defer func() { x += # }()"},
	{"table", "type row struct{ n int; s []int }", "sink = []*row{\n{x + #, []int{x, #}},\n}"},
	{"wide_interface", "type I interface {\nM#() int\n}\ntype T int\nfunc (T) M#() int { return # }\nvar i I = T(0)", "for more() {\nx += i.M#()\n}"},
}

func (s shape) source(n int) string {
	const frame = `var g int
var sink any
//go:noinline
func more() bool { return g > 0 }
//go:noinline
func pointer() *int { return &g }
func main() { if g > 0 { body(g) } }
%s
func body(x int) int {
%s
return x
}
`
	var out strings.Builder
	template := strings.ReplaceAll(fmt.Sprintf(frame, s.decls, s.body), "LAST", strconv.Itoa(n))
	for line := range strings.Lines(template) {
		if !strings.Contains(line, "#") {
			out.WriteString(line)
			continue
		}
		for i := range n {
			numbered := strings.ReplaceAll(line, "#", strconv.Itoa(i))
			out.WriteString(strings.ReplaceAll(numbered, "@", strconv.Itoa(i+1)))
		}
	}
	return out.String()
}

// BenchmarkShapes compiles each shape at two sizes. Its figures are the larger's
// CPU time and peak memory, and their ratios to those of one a tenth the size.
func BenchmarkShapes(b *testing.B) {
	const n = 2000
	command, err := harness.Graft("", b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			smallModule, largeModule := writeModule(b, s.source(n), 0), writeModule(b, s.source(10*n), 0)
			var small, large usage
			for b.Loop() {
				small.run(b, command, smallModule)
				large.run(b, command, largeModule)
			}
			b.ReportMetric(large.cpu.Seconds()/float64(b.N), "cpu-s")
			b.ReportMetric(large.peak/1e6, "peak-MB")
			b.ReportMetric(large.cpu.Seconds()/small.cpu.Seconds(), "cpu-ratio")
			b.ReportMetric(large.peak/small.peak, "peak-ratio")
		})
	}
}

// Unlike its time, what compiling allocates does not depend on how busy the machine is.
func TestAllocationIsLinear(t *testing.T) {
	const n, factor = 750, 4
	engine, err := graft.New(graft.Config{})
	if err != nil {
		t.Skip(err)
	}
	defer engine.Close()
	allocated := func(source string) float64 {
		// Two collections empty the compiler's pools.
		runtime.GC()
		runtime.GC()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := engine.Load(t.Context(), fstest.MapFS{"main.go": {Data: []byte("package main\n" + source)}}, "."); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for _, s := range shapes {
		switch s.name {
		case "call_chain", "generic_chain", "call_tree", "numbers", "pointers", "arguments":
			if ratio := allocated(s.source(factor*n)) / allocated(s.source(n)); ratio > 1.5*factor {
				t.Errorf("%s: %d times the source allocates %.1f times as much", s.name, factor, ratio)
			}
		}
	}
}

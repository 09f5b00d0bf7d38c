//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft/internal/testing/harness"
)

// unit is 50 lines of a package: a type, two methods and a function, all of which get compiled.
const unit = `
type table# struct {
	name  string
	sizes []int
	next  *table#
	index map[string]int
}

func (t *table#) Add(key string, size int) error {
	if size < 0 {
		return fmt.Errorf("size %d: %w", size, errNegative)
	}
	if t.index == nil {
		t.index = make(map[string]int)
	}
	t.index[key] += size
	t.sizes = append(t.sizes, size*#)
	return nil
}

func (t *table#) Total() (n int) {
	for ; t != nil; t = t.next {
		for _, size := range t.sizes {
			n += size % 7
		}
	}
	return n
}

func count#(text string) int {
	t := &table#{name: text}
	for i, word := range strings.Fields(text) {
		switch {
		case len(word) > 3 && word[0] == 'a':
			t.name += word
		case strings.HasPrefix(word, "x"):
			continue
		default:
			if err := t.Add(word, i); err != nil {
				return -1
			}
		}
	}
	sort.Slice(t.sizes, func(i, j int) bool { return t.sizes[i] > t.sizes[j] })
	return t.Total() + len(t.name)
}

// This makes the function reachable.
var _ = register(count#)

`

// repeat returns n copies of text, each with its number in place of "#".
func repeat(text string, n int) string {
	var s strings.Builder
	for i := range n {
		s.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return s.String()
}

func packageOf(lines int) string {
	return `import ("errors"; "fmt"; "sort"; "strings")
var errNegative = errors.New("negative")
var all []func(string) int
func register(f func(string) int) int { all = append(all, f); return len(all) }
func main() {}` + repeat(unit, lines/strings.Count(unit, "\n"))
}

func functionOf(lines int) string {
	const step = "a# := half(x) + #\nif a#%3 == 0 {\ns = strconv.Itoa(a# + len(s))\n} else { list = append(list, s) }\nx += a# & 15\n"
	return `import "strconv"
func half(x int) int { if x > 1000 { return half(x / 2) }; return x }
func main() { x, s, list := 1, "", []string{}
` + repeat(step, lines/5) + "}"
}

func literalOf(elements int) string {
	return "var table = []struct{ n int; s string }{\n" + repeat("{#, \"#\"},\n", elements) + "}\nfunc main() {}"
}

// callsOf has a literal in a function, all of whose calls run before it is built.
func callsOf(elements int) string {
	return `import "strconv"
var scale = 1
func main() { _ = []struct{ n int; s string }{
` + repeat("{scale, strconv.Itoa(#)},\n", elements) + "} }"
}

// embeddingOf has a chain of types, each of which embeds a pointer to the one before and adds
// a method. Their method tables have n² entries, under gc too.
func embeddingOf(n int) string {
	var s strings.Builder
	s.WriteString("type t0 struct{}\n")
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&s, "type t%d struct{ *t%d }\nfunc (t%[1]d) M%[1]d() {}\n", i, i-1)
	}
	fmt.Fprintf(&s, "var last any = t%d{}\nfunc main() {}", n)
	return s.String()
}

// writeModule returns the directory of a program with the given source, which imports copies of itself.
func writeModule(b *testing.B, source string, copies int) string {
	files := fstest.MapFS{
		"go.mod":  {Data: []byte("module m\ngo 1.26\n")},
		"main.go": {Data: []byte("package main\n" + repeat("import _ \"m/p#\"\n", copies) + source)},
	}
	for i := range copies {
		files[fmt.Sprintf("p%d/p.go", i)] = &fstest.MapFile{Data: []byte("package p\n" + source)}
	}
	dir := b.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		b.Fatal(err)
	}
	return dir
}

// A usage is what some runs of the command have taken.
type usage struct {
	cpu  time.Duration // in all
	peak float64       // bytes of memory
}

func (u *usage) run(b *testing.B, graft []string, module string) {
	cmd := exec.Command(graft[0], append(graft[1:], "run", module)...)
	cmd.Env = append(cmd.Environ(), "GRAFTCACHE=off")
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // where it is in bytes already
		peak *= 1024
	}
	u.peak = max(u.peak, peak)
	u.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// BenchmarkCompile times the whole command, from start to exit, on programs that do next to nothing.
func BenchmarkCompile(b *testing.B) {
	graft, err := harness.Graft("", b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name, source string
		copies       int // further packages with the same source
	}{
		{"hello", "import \"fmt\"\nfunc main() { fmt.Println() }", 0},
		{"package=10000", packageOf(10_000), 0}, {"package=100000", packageOf(100_000), 0},
		{"packages=20x5000", packageOf(5000), 19},
		{"function=2000", functionOf(2000), 0}, {"function=20000", functionOf(20_000), 0},
		{"literal=10000", literalOf(10_000), 0}, {"literal=100000", literalOf(100_000), 0},
		{"calls=1000", callsOf(1000), 0}, {"calls=10000", callsOf(10_000), 0},
		{"embedding=20", embeddingOf(20), 0}, {"embedding=200", embeddingOf(200), 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			module := writeModule(b, c.source, c.copies)
			var used usage
			for b.Loop() {
				used.run(b, graft, module)
			}
			b.ReportMetric(float64(b.N*(1+c.copies)*strings.Count(c.source, "\n"))/b.Elapsed().Seconds(), "lines/s")
			b.ReportMetric(used.peak/1e6, "peak-MB")
		})
	}
}

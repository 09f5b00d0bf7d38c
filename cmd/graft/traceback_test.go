package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestArgumentsInTracebacks(t *testing.T) {
	dir := unpack(t, `
-- main.go --
package main

import "runtime"

type point struct{ x, y int32 }

var sink []any

//go:noinline
func (p point) method(ok bool, n int8, f float64) { loop(3, 9); sink = append(sink, p, ok, n, f) }

//go:noinline
func loop(n, step int) {
	for i := 0; i < n; i += step {
		wide([3]int{1, 2, 3}, struct{}{}, [][1]int(nil), [9]uint16{4, 5, 6, 7})
	}
}

//go:noinline
func wide(a [3]int, _ struct{}, s [][1]int, b [9]uint16) { dead(7, 8); sink = append(sink, s) }

//go:noinline
func dead(kept, lost int) { pointer(new(int), ""); sink = append(sink, kept) }

//go:noinline
func pointer(p *int, s string) { runtime.GC(); index(nil, 5); sink = append(sink, *p, s) }

//go:noinline
func index(s []int, i int) int { return s[i] }

func main() { point{1, 2}.method(true, -1, 2) }
`)
	got := execute(t, dir, self(t), "run", "main.go").stderr
	// These are the lines that gc's build prints. An X stands for any number.
	for line := range strings.Lines(`main.index({X?, X?, X?}, X?)
main.pointer(X, {0x0, 0x0})
main.dead(0x7, X?)
main.wide({0x1, 0x2, 0x3}, {}, {0x0, 0x0, 0x0}, {0x4, 0x5, 0x6, ...})
main.loop(0x3, 0x9)
main.point.method({0x1, 0x2}, 0x1, 0xff, 0x4000000000000000)
main.main()
`) {
		if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(line), "X", "0x[0-9a-f]+")).MatchString(got) {
			t.Errorf("no line %q in\n%s", line, got)
		}
	}
}

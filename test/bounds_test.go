package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/testing/harness"
)

// numbered returns n copies of a line. In each, # is its number and @ the next.
func numbered(line string, n int) string {
	var s strings.Builder
	for i := range n {
		s.WriteString(strings.NewReplacer("#", strconv.Itoa(i), "@", strconv.Itoa(i+1)).Replace(line))
		s.WriteByte('\n')
	}
	return s.String()
}

// triangle returns the sum of the numbers below n.
func triangle(n int) int { return n * (n - 1) / 2 }

const boundsPrelude = `package main

import ("fmt"; "runtime")

type node struct {
	next *node
	n    int
}

var kept []*node

//go:noinline
func fresh(n int) *node {
	if n%500 == 0 {
		runtime.GC()
	}
	return &node{n: n}
}

//go:noinline
func value(p *node) int { return p.n }

// deep makes the stack move.
func deep(n int) {
	var room [1000]byte
	if n > 0 {
		deep(n - 1)
	}
	runtime.KeepAlive(&room)
}
`

// Each of these programs goes past a bound of some analysis, or is large enough to be compiled another way.
func TestPastTheBounds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, source, want string
	}{{
		name: "values evicted to the frame",
		source: "func main() {\nsum := 0\nfor turn := range 2 {\n" +
			numbered("p# := fresh(#); f# := float64(p#.n); b# := uint8(turn); if #%2 == turn { p# = &node{p#, #} }", 900) +
			"deep(2000)\nruntime.GC()\n" + numbered("sum += value(p#) + int(f#) + int(b#)", 900) + "}\nfmt.Println(sum)\n}",
		want: fmt.Sprintln(4*triangle(900) + 900),
	}, {
		name: "a leak that takes many sweeps to go round a cycle",
		source: "func f0(p *node, up bool) { if up { kept = append(kept, p) } else { f1(nil, false) } }\n" +
			numbered("func f@(p *node, up bool) { if up { f#(p, up) } else { g@() } }\nfunc g#() { f@(nil, false) }", 60) +
			"func g60() {}\n//go:noinline\nfunc keep(n int) { f60(&node{n: n}, true) }\n" +
			"func main() { f0(nil, false); keep(1); keep(2); fmt.Println(kept[0].n, kept[1].n) }",
		want: "1 2\n",
	}, {
		name: "many loops whose objects reach a long list",
		source: "func main() {\na0 := &node{}\n" + numbered("a@ := &node{a#, 0}", 400) +
			numbered("for i := range 2 { value(&node{a400, i}) }", 400) +
			"var list *node\nfor i := range 3 { list = &node{list, i} }\nfmt.Println(list.n, list.next.n, list.next.next.n)\n}",
		want: "2 1 0\n",
	}, {
		name: "a leak through many dereferences",
		source: "//go:noinline\nfunc leak(p *node) { kept = append(kept, p" + strings.Repeat(".next", 20) + ") }\n" +
			"//go:noinline\nfunc keep(n int) {\na0 := &node{n: n}\n" + numbered("a@ := &node{next: a#}", 20) + "leak(a20)\n}\n" +
			"func main() { keep(1); keep(2); fmt.Println(kept[0].n, kept[1].n) }",
		want: "1 2\n",
	}, {
		name: "a store at the end of a long chain of offsets",
		source: "func main() {\nvar a [50]int\ns, one := a[:], value(fresh(1))\n" + numbered("s = s[one:]", 40) +
			"a[40] = 1\ns[0] = 2\nfmt.Println(a[40])\n}",
		want: "2\n",
	}, {
		name: "a wide join, with a long cycle of moves",
		source: "func main() {\n" + numbered("a# := #", 50) + "for i := range 100 {\nswitch i {\n" + numbered("case 2 * #:", 40) +
			"default: continue\n}\nfirst := a0\n" + numbered("a# = a@", 49) + "a49 = first\n}\n" +
			"fmt.Println(a0, a10,\n" + numbered("a# +", 50) + "0)\n}",
		want: fmt.Sprintln(40, 0, triangle(50)),
	}} {
		t.Run(c.name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "large.go")
			if err := os.WriteFile(file, []byte(boundsPrelude+c.source), 0o666); err != nil {
				t.Fatal(err)
			}
			job := harness.Default.Job(file, *limit)
			job.Env = []string{"GRAFTDEBUG=verify", "GODEBUG=clobberfree=1"}
			r := run(t, graftCommand(t), job)
			if r.Status != 0 || r.Stdout != c.want {
				t.Errorf("exit status %d and output %q, want %q\n%.2000s", r.Status, r.Stdout, c.want, r.Stderr)
			}
		})
	}
}

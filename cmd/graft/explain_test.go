package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	dir := unpack(t, `
-- go.mod --
module example.com/m
go 1.26
-- lib/a.go --
package lib
import "example.com/m/dep"
func New() *int { n := 1; return dep.Same(&n) }
-- lib/b.go --
package lib
func init() { panic("ran") }
-- dep/dep.go --
package dep
func Same(p *int) *int { return p }
-- lib/a_test.go --
package lib
import "io"
func use(w io.Writer, data []byte) *int { defer w.Write(data[1:]); return New() }
-- lib/x_test.go --
package lib_test
import "example.com/m/lib"
var kept = lib.New()
-- lib/only/only_test.go --
package only
-- overlay.json --
{"Replace": {"bad.go": "mended.txt"}}
-- mended.txt --
package main
func main() { println("mended") }
-- marked.go --
`+"\uFEFF"+`package main
func main() {}
-- bad.go --
package main
func main() { x := 1 }
`)
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"./lib", 0, "&n is returned from New"},
		{"lib/a.go lib/b.go", 0, "dep.Same is inlined"},
		{"-json -only heap lib", 0, `"Place": "heap"`},
		{"-asm New lib", 0, "CALL runtime.mallocgc"},
		{"-html -o page.html lib", 0, ""},
		{"./lib/... ./dep", 0, "dep.go\n"},
		{"-json ./dep/... ./lib", 0, "}\n{\n"},
		{"-ir Same ./lib ./dep", 0, "IR of example.com/m/dep.Same"},
		{"./lib/only/...", 1, "matched no packages"},
		{"lib/a_test.go", 0, "New is inlined"},
		{"-json lib/a_test.go", 0, `"Name": "data[1:]"`},
		{"lib/a_test.go lib/a.go", 0, "the method's code"},
		{"lib/x_test.go lib/a_test.go", 0, "lib.New is inlined"},
		{"-ir Old lib", 1, "no function Old is compiled"},
		{"bad.go", 1, "bad.go:2:15: declared and not used: x"},
		{"-overlay overlay.json bad.go", 0, `println("mended")`},
		{"marked.go", 0, "1 │ package main"},
		{"-only heaps lib", 2, `there is no kind "heaps"`},
		{"-json -html lib", 2, "usage: graft explain"},
		{"lib -html", 2, "usage: graft explain"},
	} {
		r := execute(t, dir, self(t), strings.Fields("explain "+c.args)...)
		if r.status != c.status || !strings.Contains(r.stdout+r.stderr, c.want) || strings.Contains(r.stdout, "#operand") {
			t.Errorf("explain %s: want status %d and %q, got %+v", c.args, c.status, c.want, r)
		}
	}
	if page, err := os.ReadFile(filepath.Join(dir, "page.html")); err != nil || !strings.Contains(string(page), "b.go</h2>") {
		t.Errorf("the page lacks the second file: %v", err)
	}
}

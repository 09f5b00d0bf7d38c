package console

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/graftgo/graft/internal/engine"
)

var library = txtar.Parse([]byte(`
-- go.mod --
module m
go 1.26
-- base/base.go --
package base
type Shape interface{ Area() int }
type Square struct{ Side int }
func (s Square) Area() int { return s.Side * s.Side }
type List[T any] struct{ Items []T }
func (l *List[T]) Add(x T) { l.Items = append(l.Items, x); Added++ }
var Added int
func hidden() {}
-- left/left.go --
package left
import "m/base"
func Unit() base.Shape { return base.Square{Side: 1} }
-- right/right.go --
package right
import "m/base"
func Is(s any) bool { _, ok := s.(*base.List[base.Square]); return ok }
-- fails/fails.go --
package fails
type T struct{ A int }
var V any = T{1}
func init() { panic("not yet") }
`)).Files

func TestImportsComeFromTheCache(t *testing.T) {
	const transcript = `> left.Unit().(base.Square).Side
1 (int)
> var squares base.List[base.Square]
> squares.Add(base.Square{3})
> right.Is(&squares)
true (bool)
> type Tile struct{ base.Square }
> base.Shape(Tile{squares.Items[0]}).Area() + base.Added
10 (int)
`
	newConsole(t, library...)
	cache := t.TempDir()
	for _, want := range [][]string{{"m/base", "m/left", "m/right"}, nil} {
		var compiled []string
		note := func(_, _ int, path string) { compiled = append(compiled, path) }
		c, s := openConsole(t, engine.Config{Cache: cache, Progress: note})
		compareLines(t, replay(c, s, transcript), transcript)
		if !slices.Equal(compiled, want) {
			t.Errorf("compiled %q, want %q", compiled, want)
		}
	}
}

func TestImportAgainAfterAFailedInitialiser(t *testing.T) {
	c, s := newConsole(t, library...)
	if got := replay(c, s, "> fails.V\n"); !strings.Contains(got, "panic: not yet") {
		t.Fatalf("got %s", got)
	}
	mended := "package fails\nimport \"m/left\"\ntype T struct{ A string; B int }\nvar V any = T{\"a\", left.Unit().Area()}\n"
	if err := os.WriteFile("fails/fails.go", []byte(mended), 0o666); err != nil {
		t.Fatal(err)
	}
	const transcript = `> left.Unit().Area()
1 (int)
> fmt.Sprintf("%+v", fails.V.(fails.T))
"{A:a B:1}" (string)
`
	compareLines(t, replay(c, s, transcript), transcript)
}

func TestNameThatIsNotExported(t *testing.T) {
	c, s := newConsole(t, library...)
	if got := replay(c, s, "> base.hidden()\n"); !strings.Contains(got, "name hidden not exported by package base") {
		t.Errorf("got %s", got)
	}
}

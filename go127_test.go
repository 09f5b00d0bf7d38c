//go:build go1.27

package graft_test

import (
	"testing"

	"github.com/graftgo/graft"
)

func TestLanguageOfGo127(t *testing.T) {
	const decls = `
type List[E any] []E
func (l List[E]) Map[F any](f func(E) F) (out List[F]) {
	for _, e := range l { out = append(out, f(e)) }
	return out
}
type counter struct{ n int }
func (c *counter) Add[N ~int | ~int8](n N) N { c.n += int(n); return N(c.n) }
func (counter) Name() string { return "counter" }
type outer struct{ counter; id int }
func id[T any](x T) T { return x }
var table = []func(int) int{id}
`
	for expr, want := range map[string]string{
		`List[int]{1, 2}.Map(func(n int) string { return fmt.Sprint("#", n) })`:           "[#1 #2]",
		`func() any { m := List[int]{3}.Map[int]; return m(id) }()`:                       "[3]",
		`List[string].Map[int](List[string]{"ab"}, func(s string) int { return len(s) })`: "[2]",
		`func() any { var o outer; o.Add(2); return o.Add(int8(3)) }()`:                   "5",
		`(*outer).Add[int](&outer{}, 4)`:                                                  "4",
		`reflect.TypeFor[*outer]().NumMethod()`:                                           "1",
		`outer{n: 7, id: 1}`:                                                              "{{7} 1}",
		`table[0](5) + map[int]func(int) int{1: id}[1](4)`:                                "9",
	} {
		r := newRig(t, graft.Config{})
		pkg := r.load(decls + "func Run() string { return fmt.Sprint(" + expr + ") }")
		if got := lookup[func() string](t, pkg, "Run")(); got != want {
			t.Errorf("%s is %s, want %s", expr, got, want)
		}
	}
}

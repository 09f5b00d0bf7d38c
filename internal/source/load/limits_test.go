package load_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	nest := func(n int, open, middle, close string) string {
		return strings.Repeat(open, n) + middle + strings.Repeat(close, n)
	}
	// In a step, the first number is its own and the second is that of the last.
	steps := func(n int, first, step string) string {
		lines := []string{first}
		for i := range n {
			lines = append(lines, fmt.Sprintf(step, i+1, i))
		}
		return strings.Join(lines, "\n")
	}
	const twice = `type P[A, B any] struct{ a A; b B }
func pair[A, B any](a A, b B) P[A, B] { return P[A, B]{a, b} }
func twice[T any](x T) P[T, T] { return pair(x, x) }
func swap[A, B any](p P[A, B]) P[B, A] { return pair(p.b, p.a) }
func first[A, B any](p P[A, B]) A { return p.a }
`
	for _, c := range []struct{ name, source, want string }{
		{"file", "//" + strings.Repeat(" ", 32<<20), "file too large"},
		{"parentheses", "var _ = " + nest(3000, "(", "1", ")"), "nested too deeply: the limit is 2500 levels"},
		{"parser", "var _ = " + nest(110_000, "!", "true", ""), "nested too deeply"},
		{"structs", steps(60, "type T0 int", "type T%d struct{ a, b T%d }"), "type T19 expands too much"},
		{"interfaces", steps(60, "type T0 any", "type T%d interface{ T%d; T%[2]d }"), "expands too much"},
		{"aliases", steps(60, "type T0 = int", "type T%d = func(a, b T%d)"), "expands too much"},
		{"generics", steps(60, "type T0[P any] struct{ a, b P }", "type T%d[P any] T%d[T%[2]d[P]]"), "expands too much"},
		{"local", "func _() {\n" + steps(60, "type T0 int", "type T%d struct{ a, b T%d }") + "\n}", "expands too much"},
		{"literal", "var _ " + nest(60, "struct{ a, b ", "int", "}"), "type expands too much"},
		{"chain", steps(3000, "type T0 int", "type T%d [1]T%d"), "type T500 is nested too deeply"},
		{"constant", steps(60, `const s0 = "x"`, "const s%d = s%d + s%[2]d"), "constant s24 is too long"},
		{"variable", "var a [1 << 40]byte", "p.a: symbol too large"},
		{"nested calls", twice + "var _ = " + nest(60, "twice(", "0", ")"), "inferred type expands too much"},
		{"variables", twice + "var last = x60\n" + steps(60, "var x0 = 0", "var x%d = twice(x%d)"), "inferred type expands too much"},
		{"locals", twice + "func _() {\n" + steps(60, "x0 := 0", "x%d := pair(x%d, &x%[2]d)") + "\n}", "inferred type expands too much"},

		{"steady calls", twice + "var _ = " + nest(60, "swap(", "pair(1, 2)", ")"), ""},
		{"taken apart", twice + "var _ = " + nest(60, "twice(", "0", ").a"), ""},
		{"taken apart by calls", twice + "var _ = " + nest(15, "first(twice(", "0", "))"), ""},
		{"long sum", `var _ = ""` + strings.Repeat(` + "x"`, 10_000), ""},
		{"long if", "func _(b bool) {" + nest(500, "if b {} else ", "{}", "") + "}", ""},
		{"pointers", steps(1000, "type T0 int", "type T%d struct{ a, b *T%d }"), ""},
		{"numbers", steps(60, "const n0 = 1", "const n%d = n%d + n%[2]d"), ""},
		{"cycle", "type T struct{ a, b T }\nconst c = c + c", "invalid recursive type"},
	} {
		_, err := newConfig(t).FS(t.Context(), oneFile("package p\n"+c.source), "p")
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

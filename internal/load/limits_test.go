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

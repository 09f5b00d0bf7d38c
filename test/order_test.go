package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/testing/harness"
)

// TestOrder checks when an operand is read, relative to a call that changes it.
//
// It crosses each form of statement with each kind of read. A cell of that table is a
// function in one generated program, which prints what the form saw. gc wrote the
// expectation; see the flags -gc and -update.
func TestOrder(t *testing.T) {
	t.Parallel()
	const expectation = "testdata/order/table.txt"
	file := filepath.Join(t.TempDir(), "table.go")
	if err := os.WriteFile(file, []byte(orderProgram()), 0o666); err != nil {
		t.Fatal(err)
	}
	if *checkGC || *update {
		r := runNative(t, file, harness.Job{Limit: *limit})
		if *update {
			if err := os.WriteFile(expectation, []byte(r.Stdout), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		compareTables(t, "gc", r, readFile(t, expectation))
	}
	for _, mode := range selectedModes(t, harness.Default) {
		compareTables(t, mode.Name, run(t, graftCommand(t), mode.Job(file, *limit)), readFile(t, expectation))
	}
}

// compareTables names each cell in which the output of a run differs from want.
func compareTables(t *testing.T, who string, r harness.Result, want string) {
	t.Helper()
	gotRows, wantRows := strings.Split(r.Stdout, "\n"), strings.Split(want, "\n")
	if r.Status != 0 || len(gotRows) != len(forms)+1 || len(wantRows) != len(gotRows) {
		t.Fatalf("%s: status %d, %d lines for %d expected\n%.2000s", who, r.Status, len(gotRows), len(wantRows), r.Stderr)
	}
	for i, form := range forms {
		got, want := strings.Split(gotRows[i], "\t"), strings.Split(wantRows[i], "\t")
		for j, read := range reads {
			if got[j] != want[j] {
				t.Errorf("%s: %s, with $ as %s (%s %s): got %s, want %s", who, form.code, read.expr, read.name, form.operand.typ, got[j], want[j])
			}
		}
	}
}

// A read is a way to get at an operand of type T, which is A before the call and B after it.
type read struct{ name, setup, expr, change string }

var reads = []read{
	{"local", "var x T = A", "x", ""},
	{"captured", "var x T = A", "x", "x = B"},
	{"address taken", "var x T = A; p := &x", "x", "*p = B"},
	{"global", "G = A", "G", "G = B"},
	{"parenthesised", "G = A", "(G)", "G = B"},
	{"field", "x := box[T]{A}", "x.v", "x.v = B"},
	{"pointer", "p := new(T); *p = A", "(*p)", "*p = B"},
	{"moved pointer", "p := &box[T]{A}", "p.v", "p = &box[T]{B}"},
	{"element", "s := []T{A}", "s[0]", "s[0] = B"},
	{"moved index", "a, i := [2]T{A, B}, 0", "a[i]", "i = 1"},
	{"element of a result", "a, i := [2]T{A, B}, 0", "same(a)[i]", "i = 1"},
	{"map element", "m := map[int]T{0: A}", "m[0]", "m[0] = B"},
	{"computed key", "m, k := map[byte]T{1: A, 2: B}, byte(0)", "m[k+1]", "k = 1"},
	{"borrowed key", `m, k := map[string]T{"a": A}, []byte("a")`, "m[string(k)]", `m["a"] = B`},
	{"conversion", "var x T = A", "(T)(x)", "x = B"},
	{"assertion", "e := any((T)(A))", "e.(T)", "e = (T)(B)"},
	{"literal", "var x T = A", "(box[T]{x}).v", "x = B"},
	{"unsafe", "p := &box[T]{A}", "unsafe.Slice(p, 1)[0].v", "p = &box[T]{B}"},

	// These panic if they come before the call.
	{"nil pointer", "var p *box[T]", "p.v", "p = &box[T]{B}"},
	{"bad index", "s, i := []T{B}, 1", "s[i]", "i = 0"},
	{"division by zero", "s, n := []T{B}, 0", "s[0/n]", "n = 1"},
	{"short slice", "var s []T", "[1]T(s)[0]", "s = []T{B}"},
	// This one panics if it comes after.
	{"cleared pointer", "p := &box[T]{A}", "p.v", "p = nil"},
}

// An operand is a type with two values.
type operand struct{ typ, before, after string }

var (
	anInt     = operand{"int", "1", "2"}
	aByte     = operand{"byte", "1", "2"}
	anInt16   = operand{"int16", "1", "2"}
	aUint64   = operand{"uint64", "1", "2"}
	aFloat    = operand{"float64", "1", "2"}
	aBool     = operand{"bool", "true", "false"}
	aString   = operand{"string", `"1"`, `"22"`}
	aLabel    = operand{"label", "1", "2"}
	aPair     = operand{"pair", "pair{1, 1}", "pair{2, 2}"}
	aWord     = operand{"[2]int32", "[2]int32{1}", "[2]int32{2}"}
	aText     = operand{"box[string]", `box[string]{"1"}`, `box[string]{"22"}`}
	anArray   = operand{"[5]int", "[5]int{1}", "[5]int{2}"}
	aPointer  = operand{"*label", "&labels[1]", "&labels[2]"}
	aSlice    = operand{"[]int", "ints[1:]", "ints[2:]"}
	someBytes = operand{"[]byte", `[]byte("1")`, `[]byte("22")`}
	aMap      = operand{"map[int]int", "tables[1]", "tables[2]"}
	lists     = operand{"map[int][]int", "groups[1]", "groups[2]"}
	aChan     = operand{"chan int", "lanes[1]", "lanes[2]"}
	aFunc     = operand{"func(int)", "label(1).show", "label(2).show"}
	anIface   = operand{"shower", "label(1)", "label(2)"}
	anAny     = operand{"any", "1", "2"}
)

// A form is code in which $ is read and f is called. The call returns zero.
type form struct {
	operand operand
	code    string
}

// each returns a form for each of the operands.
func each(code string, operands ...operand) (list []form) {
	for _, o := range operands {
		list = append(list, form{o, code})
	}
	return list
}

var forms = slices.Concat(
	// Calls.
	each("two($, f())", anInt, anArray),
	each("two(f(), $)", anInt),
	each("see($, f())", anInt, aByte, anInt16, aString, aPair, aWord, aText, anArray, aPointer, aSlice, anIface),
	each("$(f())", aFunc),
	each("$(zeros(f))", operand{"func(int, int)", "label(1).show2", "label(2).show2"}),
	each("$.show(f())", aLabel, aPointer, anIface),
	each("shower($).show(f())", aLabel, aPointer, anIface),
	each("any($).(shower).show(f())", aLabel),
	each("[]struct{ shower }{{$}}[same(0)].show(f())", anIface),
	each("[]label{$}[same(0)].show(f())", aLabel),
	each("label.show($, f())", aLabel),
	each("both($.show, f())", aLabel, anIface),
	each("func() { defer two($, f()) }()", anInt),
	each("func() { defer see($, f()) }()", aByte),
	each("func() { defer shower($).show(f()) }()", aLabel),
	each("func() { defer $(f()) }()", aFunc),
	each("c := make(chan int); go put(c, $, f()); see(<-c)", anInt),
	each("two(func() (T, int) { return $, f() }())", anInt, anArray),
	each("two(func() (any, int) { return $, f() }())", aByte),

	// Operators.
	each("see($ + f())", anInt),
	each("two(-$, f())", anInt),
	each("two($ << 1, f())", anInt),
	each("two(float64($), f())", anInt),
	each(`two($ + "x", f())`, aString),
	each(`two("x" + string($), f())`, someBytes),
	each("two([]byte($), f())", aString),
	each("two([]rune($), f())", aString),
	each("two($ && true, f())", aBool),
	each("see($ == (f() == 0))", aBool),
	each("two($ == A, f())", anInt, aString, aPair, anArray),
	each("two(any(T(A)) == $, f())", anInt, aByte, aPair),
	each("if $ == after[T](f(), A) { see(1) }", aPair),
	each("two(<-$, f())", aChan),
	each("two($.(label), f())", anIface),
	each("two($.(*label), f())", operand{"shower", "&labels[1]", "&labels[2]"}),
	each("two(*$, f())", aPointer),
	each("two(*&$[0], f())", aSlice),

	// Indexing and slicing.
	each("see($[f()])", aSlice, aString, anArray, aMap),
	each("two(ints[$], f())", anInt),
	each("see($[f():][0])", aSlice, aString),
	each("two($[:1], f())", aSlice),
	each("see(ints[$:3+f()])", anInt, aByte),
	each("see(ints[:$:3+f()])", anInt),
	each(`see("abc"[$-1:3+f()])`, anInt),
	each("two(map[T]int{A: 1}[$], f())", anInt, aByte, aFloat, aString, aPair, aWord, aText, aPointer, anAny),
	each("two(map[any]int{T(A): 1}[$], f())", anInt),
	each("two(map[T][20]int{A: {1}}[$][0], f())", anInt),
	each(`two(map[box[string]]int{{"1"}: 1}[box[string]{string($)}], f())`, someBytes),
	each("see($[string(make([]byte, f()))])", operand{"map[string]int", `map[string]int{"": 1}`, `map[string]int{"": 2}`}),

	// Built-in functions.
	each("two(len($), f())", aSlice, aString),
	each("see(min($, 9+f()))", anInt),
	each("two(max($, 0), f())", anInt),
	each("two(real(complex($, 0)), f())", aFloat),
	each("see(len(make([]int, $, 3+f())))", anInt),
	each("two(new($), f())", aLabel),
	each("see(append($[:1:1], f()))", aSlice),
	each("see(append($, f()))", aSlice),
	each("see(append($, make([]int, f())...))", aSlice),
	each("see(append([]int{}, $, f()))", anInt),
	each("see(append([]any{}, $, f()))", aByte),
	each("x0 := &box[[]any]{}; x0.v = append(x0.v, $, f()); see(x0.v)", aByte),
	each("copy($, []int{9 + f()}); see(ints)", aSlice),
	each("delete($, f()); see(tables[1:])", aMap),
	each("two((*label)(unsafe.Add(unsafe.Pointer($), 0)), f())", aPointer),
	each("two(unsafe.String(unsafe.StringData($), 1), f())", aString),

	// Literals.
	each("see(pair{$, f()})", anInt),
	each("see(*&pair{b: $, a: f()})", anInt),
	each("two([]int{$}, f())", anInt),
	each("see([]any{$, f()})", aByte),
	each("two(&box[T]{$}, f())", anInt),
	each("see(map[T]int{$: f()})", anInt, aByte, aWord),
	each("see(map[int]int{0: $, 1: f()})", anInt),
	each("see([]int{$, "+strings.Repeat("0, ", 70)+"f()}[0])", anInt),
	each("two([]int{"+strings.Repeat("len(out), ", 70)+"$, len(out)}[70], f())", anInt),

	// Assignments.
	each("y, z := $, f(); two(y, z)", anInt, anArray),
	each("var y, z any = $, f(); two(y, z)", aByte),
	each("$[0] = 9 + f(); see(ints, tables[1:])", aSlice, aMap),
	each("$[f()]++; see(ints, tables[1:])", aSlice, aMap),
	each("*$ += label(9 + f()); see(labels[1], labels[2])", aPointer),
	each("ints[$] = 9 + f(); see(ints)", anInt),
	each("ints[$], _ = 9, f(); see(ints)", anInt),
	each("ints[$], _ = zeros(f); see(ints)", anInt),
	each("ints[$], _ = tables[1][f()+1]; see(ints)", anInt),
	each("ints[f()], _ = $[0]; see(ints)", aMap),
	each("ints[f()], _ = $.(int); see(ints)", anAny),
	each("ints[f()], _ = <-$; see(ints)", aChan),
	each("y := map[T]int{}; y[$] = f(); see(y)", anInt, aByte, aWord),
	each("y := map[T]int{}; y[$] /= 1 + f(); see(y)", anInt, aByte),
	each("y := map[T]int{}; y[$], _ = zeros(f); see(y)", aByte),
	each("y := map[T][]int{}; y[$] = append(y[$], f()); see(y)", anInt, aUint64, aByte, aString, aPair, anAny),
	each("y := map[any][]int{}; y[$] = append(y[$], f()); see(y)", anInt),
	each("y := map[T][]int{}; y[$] = append(y[$], make([]int, f())...); see(y)", anInt),
	each("$[0] = append($[0], f()); see(groups[1:])", lists),
	each("y := make([][]int, 3); y[$] = append(y[$], f()); see(y)", anInt),
	each("y := map[T]*box[[]int]{1: {}, 2: {}}; y[$].v = append(y[$].v, f()); see(y[1])", aByte),

	// Statements.
	each("$ <- f(); see(len(lanes[1]))", aChan),
	each("select { case $ <- f(): default: }; see(len(lanes[1]))", aChan),
	each("select { case lanes[0] <- $: case chan int(nil) <- f(): }; <-lanes[0]; see(<-lanes[0])", anInt),
	each("select { case y := <-$: see(y); case chan int(nil) <- f(): }", aChan),
	each("var y [1]bool; select { case ints[$], y[f()] = <-lanes[0]: }; see(ints)", anInt),
	each("switch $ { case 1 + f(): see(1) }", anInt),
	each("switch $ + f() { case 1: see(1) }", anInt),
	each("for _, y := range $ { f(); see(y); break }", aSlice, anArray),
	each("for ints[$], ints[f()] = range []int{9} { }; see(ints)", anInt),
	each("for ints[$], ints[f()] = range slices.All([]int{9}) { }; see(ints)", anInt),
)

func orderProgram() string {
	var program, rows strings.Builder
	program.WriteString(orderSupport)
	for i, form := range forms {
		// An alias and a global for each row give T and G their meaning.
		fmt.Fprintf(&program, "\ntype T%d = %s\nvar G%[1]d T%[1]d\n", i, form.operand.typ)
		names := strings.NewReplacer("All", "All", "Add", "Add",
			"T", fmt.Sprint("T", i), "G", fmt.Sprint("G", i), "A", form.operand.before, "B", form.operand.after)
		rows.WriteString("\trow(")
		for j, read := range reads {
			body := fmt.Sprintf("%s\n\tf := hide(func() { %s })\n\t%s", read.setup, read.change, strings.ReplaceAll(form.code, "$", read.expr))
			fmt.Fprintf(&program, "func cell%d_%d() {\n\t%s\n}\n", i, j, names.Replace(body))
			fmt.Fprintf(&rows, "cell%d_%d, ", i, j)
		}
		rows.WriteString(")\n")
	}
	fmt.Fprintf(&program, "\nfunc main() {\n%s}\n", &rows)
	return program.String()
}

// orderSupport is what the cells use. The calls that change operands are hidden from gc's
// inliner, whose choices would otherwise show.
const orderSupport = `package main

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

type box[T any] struct{ v T }
type pair struct{ a, b int }
type label int
type shower interface{ show(int) }

func (l label) show(int)        { see(int(l)) }
func (l label) show2(_, _ int)  { see(int(l)) }
func (l *label) String() string { return fmt.Sprint(int(*l)) }

var (
	out    []string
	labels [3]label
	ints   []int
	tables [3]map[int]int
	groups [3]map[int][]int
	lanes  [3]chan int
)

func reset() {
	out, ints = nil, []int{0, 1, 2}
	for i := range 3 {
		labels[i], tables[i], groups[i] = label(i), map[int]int{0: i}, map[int][]int{}
		lanes[i] = make(chan int, 2)
		lanes[i] <- i
	}
}

//go:noinline
func hide(change func()) func() int {
	return func() int {
		change()
		out = append(out, "f")
		return 0
	}
}

//go:noinline
func see(values ...any) { out = append(out, fmt.Sprint(values...)) }

//go:noinline
func two[X, Y any](x X, y Y) { see(x, y) }

//go:noinline
func same[T any](x T) T { return x }

func after[T any](_ int, x T) T        { return x }
func both(show func(int), n int)       { show(n) }
func put(c chan int, x, _ int)         { c <- x }
func zeros(f func() int) (int, int)    { return f(), 0 }

// row prints, for each cell, its calls of f, what it saw, and a ! if it panicked.
func row(cells ...func()) {
	for _, cell := range cells {
		reset()
		func() {
			defer func() {
				if recover() != nil {
					out = append(out, "!")
				}
			}()
			cell()
		}()
		fmt.Print(strings.Join(out, ""), "\t")
	}
	fmt.Println()
}
`

// The parts of gc's order that do not fit the table of TestOrder.
package main

import "fmt"

var turn int

//go:noinline
func next() int { turn++; return 0 }

//go:noinline
func hide(f func() int) func() int { return f }

// The literal of a package-level variable is built an element at a time.
type pair struct{ a, b int }

var (
	list    = []int{turn, next(), turn}
	nested  = &[2]pair{{turn, next()}, {turn, next()}}
	boxed   = any(pair{turn, next()})
	within  = []pair{first(pair{turn, next()})}
	entries = map[int]pair{0: {turn, next()}}
)

func first(p pair) pair { return p }

type label int

func (l label) show(int) { fmt.Println("label", int(l)) }

type other struct{ a, b int }

func (o other) show(int) { fmt.Println("other") }

type shower interface{ show(int) }

// An interface that only ever holds one type is read before the arguments.
func receivers(param shower) {
	var one shower = label(1)
	one.show(hide(func() int { one = label(2); return 0 })())

	var two shower = label(1)
	two.show(hide(func() int { two = other{}; return 0 })())

	copied := one
	copied.show(hide(func() int { copied = label(3); return 0 })())

	param.show(hide(func() int { param = label(2); return 0 })())

	defer func() { fmt.Println(recover()) }()
	var unset shower
	unset.show(hide(func() int { unset = label(2); return 0 })())
}

// An assertion to a type parameter stays in place.
func assertions[T any](x, y T) {
	e, n := any(x), any(1)
	fmt.Println(e.(T), n.(int), hide(func() int { e, n = y, 2; return 0 })())
}

// So does a receiver whose type is one.
func methods[T shower](x, y T) {
	all := []T{x}
	all[next()].show(hide(func() int { all[0] = y; return 0 })())
}

//go:noinline
func name(n int) string { return fmt.Sprint("n", turn+n+next()) }

type row struct {
	early string
	late  int
	wide  [3]string
}

// More results wait for the end of this literal than are kept as values.
func table() []row {
	r := func() [3]string { return [3]string{name(1), name(2), name(3)} }
	return []row{
		{name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()},
		{name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()},
		{name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()},
		{name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()},
		{name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()},
		{name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()},
		{name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()}, {name(0), turn, r()},
	}
}

func main() {
	fmt.Println(list, *nested, boxed, within, entries)
	receivers(label(1))
	assertions(1, 2)
	methods[shower](label(1), label(2))
	rows := table()
	fmt.Println(rows[0], rows[31:])
}

// Maps whose keys are looked up by compiled code must agree with the runtime's view of them,
// which reflect, growth and iteration take.
package main

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
)

type (
	name   string
	point  struct{ x, y, z int32 }
	padded struct {
		a int8
		b int64
		c int16
		d int32
	}
	odd struct {
		_ int16
		a int16
		b int32
		_ float64
		c bool
		d [1]uint16
	}
	labelled struct {
		label name
		n     int
	}
	nested struct {
		p    *int
		pair [2]labelled
		none struct{}
	}
	wide struct{ a, b, c, d, e, f, g, h int }
	five struct{ a, b, c, d, e int }
	open struct {
		x any
		f float64
		s [5]string
	}
	large struct{ words [12]*int }
)

var targets [7]int

// text returns strings of all lengths up to 40, which differ in one byte anywhere.
func text(i int) string {
	b := []byte(strings.Repeat("-", i%41))
	if len(b) > 0 {
		b[i/41%len(b)] = byte(i / 41)
	}
	return string(b)
}

// exercise runs random operations on a map of n keys, and checks it against a slice.
func exercise[K comparable, V any](n int, key func(int) K, elem func(int) V) {
	// Some numbers may give the same key. The first stands for it.
	var numbers []int
	seen := map[any]bool{}
	for i := range n {
		if !seen[key(i)] {
			seen[key(i)] = true
			numbers = append(numbers, i)
		}
	}

	m := map[K]V{}
	model := make([]int, n) // what the element was made from, or 0
	count := 0
	seed := uint32(n)
	for step := 1; step <= 8*n+40; step++ {
		seed = seed*1664525 + 1013904223
		i := numbers[int(seed>>8)%len(numbers)]
		var want V
		if model[i] != 0 {
			want = elem(model[i])
			count--
		}
		got, ok := m[key(i)]
		theirs := reflect.ValueOf(m).MapIndex(reflect.ValueOf(key(i)))
		if ok != (model[i] != 0) || ok != theirs.IsValid() || !reflect.DeepEqual(got, want) {
			panic(fmt.Sprintf("%T: step %d finds %v, %t for %v", m, step, got, ok, key(i)))
		}
		model[i] = 0
		switch seed >> 29 {
		case 0, 1:
			delete(m, key(i))
		case 2:
			reflect.ValueOf(m).SetMapIndex(reflect.ValueOf(key(i)), reflect.Value{})
		case 3:
			reflect.ValueOf(m).SetMapIndex(reflect.ValueOf(key(i)), reflect.ValueOf(elem(step)))
			model[i] = step
		default:
			m[key(i)] = elem(step)
			model[i] = step
		}
		if model[i] != 0 {
			count++
		}
		if len(m) != count {
			panic(fmt.Sprintf("%T: step %d leaves %d entries, not %d", m, step, len(m), count))
		}
	}

	cloned := maps.Clone(m)
	for k := range m {
		if _, ok := cloned[k]; !ok {
			panic(fmt.Sprintf("%T: the clone lacks %v", m, k))
		}
		delete(m, k)
	}
	fmt.Print(" ", len(cloned), "/", len(m))
}

func sizes[K comparable, V any](key func(int) K, elem func(int) V) {
	for _, n := range []int{3, 12, 40, 1800} {
		exercise(n, key, elem)
	}
	fmt.Println()
}

func nilMap() {
	defer func() { fmt.Println(recover()) }()
	var m map[point]string
	delete(m, point{})
	fmt.Printf("%q\n", m[point{}])
	m[point{}] = "x"
}

// reuse checks that a slot which has been freed starts from zero again, and that tombstones do not pile up.
func reuse() {
	m := map[labelled]int{}
	for i := range 3000 {
		m[labelled{"k", i}] += i
		m[labelled{"k", i}]++
		delete(m, labelled{"k", i - 100})
	}
	sum := 0
	for _, n := range m {
		sum += n
	}
	clear(m)
	m[labelled{}]++
	fmt.Println(sum, m)
}

func equality() {
	x := nested{pair: [2]labelled{{"a", 1}, {"b", 2}}}
	y := x
	y.pair[1].label = name(strings.ToLower("B"))
	fmt.Println(x == y, x.pair != y.pair)
	y.pair[1].n++
	fmt.Println(x == y, x.pair != y.pair)

	// A field that differs hides a later one that cannot be compared.
	type boxes struct {
		s [2]string
		x [2]any
	}
	a, b := boxes{x: [2]any{1, []int{}}}, boxes{x: [2]any{2, []int{}}}
	fmt.Println(a == b)
	defer func() { fmt.Println(recover()) }()
	b.x[0] = 1
	fmt.Println(a == b)
}

func main() {
	number := func(i int) int { return i }
	nothing := func(int) struct{} { return struct{}{} }
	pointers := func(i int) large { return large{[12]*int{11: &targets[i%7]}} }

	sizes(text, number)
	sizes(func(i int) name { return name(text(i)) }, nothing)
	sizes(text, pointers)
	sizes(func(i int) point { return point{int32(-i), int32(i % 3), int32(i >> 4)} }, text)
	sizes(func(i int) padded { return padded{int8(-i), int64(i >> 9), int16(-i >> 5), -1} }, func(i int) byte { return byte(i) })
	sizes(func(i int) odd { return odd{a: int16(-i), b: int32(-i << 20), c: i%2 == 0, d: [1]uint16{65000}} }, nothing)
	sizes(func(i int) labelled { return labelled{name(text(i / 2)), i % 2} }, pointers)
	sizes(func(i int) nested { return nested{p: &targets[i%7], pair: [2]labelled{{}, {name(text(i / 7)), 1}}} }, number)
	sizes(func(i int) wide { return wide{h: i} }, number)
	sizes(func(i int) five { return five{a: i % 5, e: i} }, number)
	sizes(func(i int) [11]byte { return [11]byte{0: byte(i), 10: byte(i >> 8)} }, number)
	sizes(func(i int) [2]int { return [2]int{i % 9, i / 9} }, text)
	sizes(func(i int) struct{ a, b int } { return struct{ a, b int }{i % 9, i / 9} }, number)
	sizes(func(i int) open { return open{i % 3, float64(i % 5), [5]string{4: text(i)}} }, number)
	nilMap()
	reuse()
	equality()
}

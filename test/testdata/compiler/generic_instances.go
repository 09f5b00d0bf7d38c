// Generic code in which a constant, a length or an operation has another meaning than it seems to.
package main

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"
)

func try(name string, f func() any) {
	defer func() {
		if r := recover(); r != nil {
			fmt.Println(name, "panics:", r)
		}
	}()
	fmt.Println(name, f())
}

func integers[T ~int8 | ~uint8 | ~int64 | ~uint64](x T) {
	n := 7
	try("wrap", func() any { return []T{T(100) + T(100), T(1) << n, 1 << n, -T(1), ^T(0), T(127) * 2, T(7) / 2, T(2.0)} })
	try("divide", func() any { return x / T(0) })
	try("shift", func() any { return T(1) << (T(0) - 1) })
	try("index", func() any { return []int{1, 2}[T(1)-2] })
	try("slice", func() any { return []int{1, 2}[T(1)-2:] })
	try("make", func() any { return len(make([]int, T(1)-T(1)+3)) })
	try("count", func() any {
		s := T(0)
		for i := range []T{3} {
			s += T(i)
		}
		return s
	})
	try("string", func() any { return string(rune(T(65))) })
	try("switch", func() any {
		switch x {
		case 1:
			return "one"
		case T(1), T(3):
			return "three"
		}
		return "none"
	})
	try("min", func() any { return []T{min(x, 2), max(T(0)-1, 1)} })
	try("box", func() any { return fmt.Sprintf("%T %T", T(1), x+1) })
}

func floats[T ~float32 | ~float64 | ~int](x T) {
	try("float", func() any {
		return []T{T(7) / 2, 7 / 2, x / 2, T(1<<24 + 1), 1<<24 + 1, -T(0), T('a'), T(1e3), T(9007199254740993.0)}
	})
	try("zero", func() any { return x / T(0) })
	try("sign", func() any { return math.Signbit(float64(-T(0))) })
}

func fractions[T ~float32 | ~float64]() {
	try("fraction", func() any {
		return []float64{float64(T(0.1)), float64(T(0.1) + T(0.2)), float64(T(1e-60)), float64(T(float32(0.1))), float64(T(1 + 1.0/(1<<24) + 1.0/(1<<60)))}
	})
}

func wide[T ~uint64 | ~float64]() { try("wide", func() any { return []T{T(1 << 62), 1<<64 - 1} }) }

func runes[T ~string | ~int32]() { try("rune", func() any { return []T{T('a'), T(0x4e16), T(-1)} }) }

func texts[T ~string | ~[]byte](x T) {
	try("text", func() any {
		return fmt.Sprint(T("ab"), len(T("")), x[1], x[1:], string(x), []byte(x), append([]byte{1}, x...), copy(make([]byte, 9), x))
	})
	try("bounds", func() any { return x[:9] })
	try("key", func() any { return map[string]int{"abc": 1}[string(x)] })
	try("alias", func() any { b := []byte(x); b[0] = 'X'; return string(x) })
	try("range", func() any {
		n := 0
		b := []byte(x)
		for _, c := range []byte(x) {
			b[1] = 0
			n += int(c)
		}
		return n
	})
}

func nils[T ~[]int | ~map[int]int | ~*int | ~func() | ~chan int]() {
	var x T
	try("nil", func() any { x = nil; return fmt.Sprint(x == nil, T(nil) == nil, any(x) == nil, any(T(nil)) == nil) })
}

func boxes[T comparable](x, y T) {
	try("equal", func() any { return x == y })
	try("equal any", func() any { return any(x) == y })
	try("key", func() any { return len(map[T]int{x: 1, y: 2}) })
	try("missing", func() any { return map[T]int(nil)[x] })
	try("is nil", func() any { var zero T; return any(zero) == nil })
	try("assert", func() any { var zero T; return any(zero).(T) })
	try("assert ok", func() any { _, ok := any(nil).(T); return ok })
	try("switch", func() any {
		switch v := any(x).(type) {
		case T:
			return fmt.Sprintf("T %T", v)
		case int:
			return "int"
		}
		return "none"
	})
	try("switch 2", func() any {
		switch any(nil).(type) {
		case T:
			return "T"
		case nil:
			return "nil"
		}
		return "none"
	})
	try("switch 3", func() any {
		switch v := any(x).(type) {
		case int, T:
			return fmt.Sprintf("%T", &v)
		}
		return "none"
	})
	try("switch 4", func() any {
		switch any(1) {
		case x:
			return "x"
		}
		return "none"
	})
	try("type", func() any { return reflect.TypeFor[struct{ x []T }]() })
}

type name string

func (n name) String() string { return string(n) }

type wrapped struct{ fmt.Stringer }
type pointing struct{ *name }

func methods[T fmt.Stringer](x T) {
	try("call", func() any { return x.String() })
	try("value", func() any { f := x.String; return f != nil })
	try("value call", func() any { f := x.String; return f() })
	try("expression", func() any { return T.String(x) })
	try("defer", func() (r any) {
		defer func() { r = fmt.Sprint(r, recover() != nil) }()
		defer x.String()
		return "deferred"
	})
	try("convert", func() any { return fmt.Stringer(x) == nil })
}

func bound[T fmt.Stringer](x T, change func()) { f := x.String; change(); fmt.Println("bound", f()) }

func literals[P ~*struct{ n int }, S ~[]P, M ~map[string]P]() {
	try("literal", func() any { return fmt.Sprint(*S{{1}}[0], *M{"a": {2}}["a"]) })
}

func truth[B ~bool](x B) {
	try("bool", func() any { var y B = 1 < 2; z := B(true) && !x; return fmt.Sprintf("%T %v %v", y, y, z) })
}

func pointers[P ~*int | ~uintptr](p P) {
	try("pointer", func() any { return unsafe.Pointer(p) == nil })
}

type level int8
type flag bool

func main() {
	integers[level](3)
	integers[uint8](3)
	integers[uint64](3)
	floats[float32](7)
	floats[int](7)
	fractions[float32]()
	fractions[float64]()
	wide[uint64]()
	wide[float64]()
	runes[string]()
	runes[int32]()
	texts("abc")
	texts([]byte("abc")[:3:3])
	nils[[]int]()
	nils[func()]()
	boxes(1, 1)
	boxes[any](1, 1)
	boxes[any]([]int{}, []int{})
	boxes[error](nil, nil)
	boxes(math.NaN(), math.NaN())
	methods(name("n"))
	methods[*name](nil)
	methods[fmt.Stringer](nil)
	methods(wrapped{})
	methods(pointing{})
	methods[*wrapped](nil)
	n := name("before")
	bound(&n, func() { n = "after" })
	w := &wrapped{name("before")}
	bound(w, func() { w.Stringer = name("after") })
	literals[*struct{ n int }, []*struct{ n int }, map[string]*struct{ n int }]()
	truth(flag(false))
	pointers[*int](nil)
	pointers[uintptr](0)
}

// One generic body means different operations for different type arguments.
package main

import (
	"fmt"
	"strconv"
)

func halve[T int8 | uint8 | float32 | complex128](x T) T { return (x + 101) / 2 }

func tail[S string | []byte](s S) S { return S(append([]byte("<"), s[1:]...)) }

func second[A [2]int | *[2]int | []int](a A) int { return a[1] + len(a) }

func classify[T any](v any) string {
	switch v.(type) {
	case T:
		return "T"
	case int:
		return "int"
	case []T, func(T):
		return "made of T"
	}
	return "other"
}

type number int

func (n *number) set(s string) { v, _ := strconv.Atoi(s); *n = number(v) }

func parse[T any, P interface {
	*T
	set(string)
}](s string) (v T) {
	P.set(&v, s)
	return v
}

func isNil[T any](v T) bool { return any(v) == nil }

func main() {
	fmt.Println(halve[int8](100), halve[uint8](100), halve[float32](100), halve(100i))
	fmt.Println(tail("abc"), tail([]byte("ab")))
	fmt.Println(second([2]int{1, 2}), second(&[2]int{3, 4}), second([]int{5, 6, 7}))
	fmt.Println(classify[int](1), classify[string](1), classify[int]([]int{}), classify[any](nil), classify[any](1))
	fmt.Println(parse[number]("42"), isNil[error](nil), isNil[*int](nil))
}

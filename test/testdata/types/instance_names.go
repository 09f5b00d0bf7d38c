// An instance of a generic type is named with its arguments in full, as gc spells them.
package main

import (
	"fmt"
	"io"
	"iter"
	"reflect"
	"sync/atomic"
	"text/template"
)

type box[T any] struct{ v T }

type pair[K comparable, V any] struct{}

type alias[T any] = pair[string, T]

type meters float64

func local[T any]() any {
	type inside struct{ v T }
	return inside{}
}

func main() {
	for _, v := range []any{
		box[int]{}, box[byte]{}, box[any]{}, box[error]{}, box[meters]{}, box[*template.Template]{},
		box[box[[]meters]]{}, box[map[string]io.Reader]{}, box[func(int, ...string) (bool, error)]{},
		box[<-chan [2]rune]{}, box[struct{ A, b int }]{}, box[interface{ M() }]{},
		alias[meters]{}, local[meters](), iter.Seq[meters](nil), &atomic.Pointer[meters]{},
	} {
		fmt.Printf("%T | %s\n", v, reflect.TypeOf(v).Name())
	}
}

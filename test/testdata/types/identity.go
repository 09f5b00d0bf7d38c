// A type has one descriptor, whether the program, the library or reflect made it first.
package main

import (
	"fmt"
	"iter"
	"reflect"
	"strings"
)

type item struct{ N int }

func local[T any]() any {
	type inside struct{}
	return inside{}
}

func sliceOf[T any]() any { return []T(nil) }

func main() {
	t := reflect.TypeFor[item]()
	fmt.Println(reflect.SliceOf(t) == reflect.TypeOf([]item{}))
	fmt.Println(reflect.PointerTo(reflect.PointerTo(t)) == reflect.TypeFor[**item]())
	fmt.Println(reflect.ArrayOf(3, t) == reflect.TypeFor[[3]item]())
	fmt.Println(reflect.MapOf(t, t) == reflect.TypeFor[map[item]item]())
	fmt.Println(reflect.ChanOf(reflect.RecvDir, t) == reflect.TypeFor[<-chan item]())
	fmt.Println(reflect.FuncOf([]reflect.Type{t}, nil, false) == reflect.TypeFor[func(item)]())
	fmt.Println(reflect.StructOf([]reflect.StructField{{Name: "X", Type: t}}) == reflect.TypeFor[struct{ X item }]())
	fmt.Println(reflect.TypeOf(strings.Lines).Out(0) == reflect.TypeFor[iter.Seq[string]]())
	fmt.Println(reflect.TypeOf(strings.Fields).Out(0) == reflect.TypeOf(sliceOf[string]()))

	fmt.Println(local[int]() == local[int](), local[int]() == local[uint]())
	fmt.Println(any(struct{ N int }{}) == any(item{}), any(struct{ N int }{}) == any(struct {
		N int `tag:""`
	}{}))
}

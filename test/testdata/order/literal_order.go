// Function literals are numbered, and the computed entries of a map are added, in the order of the source.
package main

import (
	"fmt"
	"reflect"
	"runtime"
)

//go:noinline
func name(f func()) string { return runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name() }

//go:noinline
func names(f func(), s string) { fmt.Println(name(f), s) }

func one() int { return 1 }
func two() int { return 2 }

var key = 1

func main() {
	names(func() {}, name(func() {}))
	fmt.Println(map[int]func() int{key: one, 1: two}[1](), map[int]int{key: 1, 1: 2})
}

// Each kind of bounds failure has its own message, which shows the index as its own type would.
package main

import (
	"fmt"
	"math"
	"runtime"
)

func try(f func()) {
	defer func() {
		r := recover()
		_, isRuntime := r.(runtime.Error)
		fmt.Println(r, isRuntime)
	}()
	f()
}

func main() {
	s, text, array := make([]int, 2, 4), "abc", new([3]int)
	one, two, five, minus := 1, 2, 5, int8(-1)
	huge := uint64(math.MaxUint64)
	try(func() { _ = s[two] })
	try(func() { _ = s[minus] })
	try(func() { _ = s[huge] })
	try(func() { _ = text[five] })
	try(func() { array[five] = 0 })
	try(func() { _ = s[:five] })
	try(func() { _ = s[five:] })
	try(func() { _ = s[two:one] })
	try(func() { _ = s[minus:] })
	try(func() { _ = s[:huge] })
	try(func() { _ = text[:five] })
	try(func() { _ = array[:five] })
	try(func() { _ = s[:one:five] })
	try(func() { _ = array[:one:five] })
	try(func() { _ = s[:two:one] })
	try(func() { _ = s[two:one:two] })
	try(func() { _ = s[:one:minus] })
	try(func() { _ = [3]int(s) })
	try(func() { _ = (*[3]int)(s) })
	try(func() { _ = make([]int, minus) })
	try(func() { _ = make([]int, two, one) })
	try(func() { _ = make([]int, 0, huge) })
}

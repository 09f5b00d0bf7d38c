// The run-time errors that are not about bounds, in gc's words.
package main

import (
	"fmt"
	"runtime"
	"unsafe"
)

func try(f func()) {
	defer func() {
		r := recover()
		_, isRuntime := r.(runtime.Error)
		fmt.Println(r, isRuntime)
	}()
	f()
}

type named struct{}

func (named) String() string { return "named" }

func main() {
	zero, minus := 0, -1
	closed := make(chan int)
	close(closed)
	try(func() { _ = 1 / zero })
	try(func() { _ = uint8(1) % uint8(zero) })
	try(func() { _ = 1 << minus })
	try(func() { map[int]int(nil)[0] = 1 })
	try(func() { _ = map[any]int{}[[]int{}] })
	try(func() { map[any]int{}[func() {}] = 1 })
	try(func() { _ = any([]int{}) == any([]int{}) })
	try(func() { _ = [1]any{map[int]int{}} == [1]any{map[int]int{}} })
	try(func() { closed <- 1 })
	try(func() { close(closed) })
	try(func() { close((chan int)(nil)) })
	try(func() { _ = make(chan int, minus) })
	try(func() { _ = any(nil).(fmt.Stringer) })
	try(func() { _ = any(named{}).(error) })
	try(func() { _ = fmt.Stringer(named{}).(*named) })
	try(func() {
		outer := any(named{})
		type named struct{}
		_ = outer.(named)
	})
	try(func() { _ = unsafe.Slice(new(int), minus) })
	try(func() { _ = unsafe.String(nil, zero+1) })

	defer func() { fmt.Printf("%T\n", recover()) }() // its text differs between releases
	panic(nil)
}

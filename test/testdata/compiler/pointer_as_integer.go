// In the valid patterns of package unsafe, an object neither dies nor moves while its address is an integer.
//
//skip:gc it inlines UnsafeAddr away from its conversion, and looks the key up in the midst of the arithmetic
package main

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"
)

type record [8]int

var litter *record

// collect frees what is not reachable, and writes over it.
func collect() {
	runtime.GC()
	for range 5000 {
		litter = &record{-1}
	}
}

func fresh(n int) reflect.Value {
	collect()
	return reflect.ValueOf(&record{n})
}

func show(a, b unsafe.Pointer) { fmt.Println((*record)(a)[0], (*record)(b)[0]) }

type pair struct{ a, b *record }

func results() {
	show(unsafe.Pointer(fresh(1).Pointer()), unsafe.Pointer(fresh(2).Pointer()))
	show(unsafe.Pointer((fresh(3).Elem().UnsafeAddr())), unsafe.Pointer(fresh(4).Elem().UnsafeAddr()))
	p := pair{(*record)(unsafe.Pointer(fresh(5).Pointer())), (*record)(unsafe.Pointer(fresh(6).Pointer()))}
	fmt.Println(p.a[0], p.b[0])
	(*record)(unsafe.Pointer(fresh(7).Pointer()))[0], p.a = 70, fresh(8).Interface().(*record)
	fmt.Println(litter[0], p.a[0])
}

// nest makes a key that takes a deep recursion to hash, so that looking it up moves the stack.
func nest(depth int) (key any) {
	for range depth {
		key = [2]any{key}
	}
	return key
}

//go:noinline
func arithmetic(offsets map[any]uintptr, key any) int {
	var r record
	p := (*int)(unsafe.Pointer(uintptr(unsafe.Pointer(&r)) + offsets[key]))
	*p = 9
	return r[1]
}

func main() {
	results()

	key := nest(1000)
	offsets, done := map[any]uintptr{key: unsafe.Sizeof(0)}, make(chan int)
	go func() { done <- arithmetic(offsets, key) }()
	fmt.Println(<-done)
}

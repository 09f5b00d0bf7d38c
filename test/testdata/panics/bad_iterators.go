// An iterator that misuses its yield function is caught.
package main

import (
	"fmt"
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
	try(func() {
		for range func(yield func() bool) { yield(); yield() } {
			break
		}
	})
	try(func() {
		var saved func() bool
		for range func(yield func() bool) { saved = yield } {
		}
		saved()
	})
	try(func() {
		for range func(yield func() bool) {
			defer func() { recover() }()
			yield()
		} {
			panic("swallowed")
		}
	})
	try(func() {
		for range func(yield func() bool) {
			defer func() { recover(); yield() }()
			yield()
		} {
			panic("resumed")
		}
	})
}

// Recover works only in a function that a defer called directly, though wrappers in between do not count.
package main

import (
	"fmt"
	"reflect"
)

type handler struct{ pad [3]int }

func (handler) Handle() { fmt.Print("handled ", recover(), "; ") }

type embedding struct{ *handler }

func generic[T any]() { fmt.Print("handled ", recover(), "; ") }

func indirect() any { return recover() }

func try(f func()) {
	defer func() { fmt.Println("left over", recover()) }()
	f()
}

func main() {
	var viaPointer, promoted interface{ Handle() } = &handler{}, embedding{&handler{}}
	bound := promoted.Handle
	try(func() { defer handler{}.Handle(); panic("method") })
	try(func() { defer viaPointer.Handle(); panic("pointer wrapper") })
	try(func() { defer promoted.Handle(); panic("promoted") })
	try(func() { defer bound(); panic("method value") })
	try(func() { defer (*handler).Handle(&handler{}); panic("method expression") })
	try(func() { defer generic[int](); panic("instance") })
	try(func() { defer reflect.ValueOf(handler{}).Method(0).Interface().(func())(); panic("reflect") })
	try(func() { defer func() { indirect() }(); panic("too deep") })
	try(func() { defer recover(); panic("not called by a deferred function") })
}

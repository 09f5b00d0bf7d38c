// Calls and receives happen left to right, in every kind of expression and statement.
package main

import (
	"fmt"
	"strings"
)

var trace []string

func at[T any](name string, v T) T {
	trace = append(trace, name)
	return v
}

func show(what string) {
	fmt.Println(what+":", strings.Join(trace, " "))
	trace = nil
}

type point struct{ x, y int }

func (p point) add(int) {}

func main() {
	m, s, c := map[int]int{}, make([]int, 4), make(chan int, 2)
	at("map", m)[at("key", 1)] = at("value", 2)
	show("map store")
	at("slice", s)[at("index", 1)] += at("value", 2)
	show("update")
	s[at("a", 0)], m[at("b", 0)] = at("c", 1), at("d", 2)
	show("tuple")
	_ = at("slice", s)[at("low", 0):at("high", 1):at("max", 2)]
	show("slicing")
	_ = point{y: at("y", 1), x: at("x", 2)}
	show("fields")
	_ = []int{2: at("two", 1), 0: at("zero", 2)}
	show("elements")
	_ = map[int]int{at("k1", 1): at("v1", 1), at("k2", 2): at("v2", 2)}
	show("entries")
	at("receiver", point{}).add(at("argument", 1))
	show("method")
	at("function", func(int, ...int) {})(at("first", 1), at("rest", 2))
	show("call")
	at("channel", c) <- at("value", 1)
	show("send")
	_ = at("a", false) && at("b", true) || at("c", true) || at("d", true)
	show("logic")
	switch at("tag", 2) {
	case at("one", 1), at("two", 2), at("three", 3):
	case at("four", 4):
	}
	show("switch")
	select {
	case s[at("destination", 0)] = <-at("ready", c):
	case at[chan int]("nil", nil) <- at("unsent", 1):
	case s[at("unused", 1)] = <-at[chan int]("never", nil):
	}
	show("select")
}

// References order initialisation, through closures, method values and generic functions; interfaces do not.
package main

import "fmt"

func set(name string, v int) int {
	fmt.Println(name, v)
	return v
}

type gauge struct{}

func (gauge) level() int { return deep }

func first[T any]() int { return viaGeneric }

var (
	hidden     = set("hidden", any(gauge{}).(interface{ level() int }).level())
	mentions   = set("mentions", len([]func(gauge) int{gauge.level}))
	closure    = set("closure", func() int { return late }())
	instance   = set("instance", first[string]())
	found, ok  = table["k"]
	table      = map[string]int{"k": set("entry", 5)}
	late       = set("late", 3)
	deep       = set("deep", 2)
	viaGeneric = set("viaGeneric", 4)
	self       = &ring{next: &other}
	other      ring
)

type ring struct{ next *ring }

func init() { fmt.Println("init", hidden, mentions, closure, instance, found, ok, self.next == &other) }

func main() { fmt.Println("main") }

// A nil pointer faults however far the field is from its start, and whether or not the value is used.
package main

import "fmt"

type wide struct {
	near int
	_    [1 << 26]byte
	far  int
	none struct{}
}

type inner struct{ n int }

func (i inner) value() int { return 0 }
func (i *inner) pointer()  {}

type outer struct {
	pad int
	inner
}

func try(what string, f func()) {
	defer func() { fmt.Println(what+":", recover()) }()
	f()
}

func main() {
	var w *wide
	var o *outer
	var array *[4]int
	var f func()
	var s fmt.Stringer
	try("far load", func() { fmt.Println(w.far) })
	try("far store", func() { w.far = 1 })
	try("address", func() { _ = &w.near })
	try("unused", func() { _ = *o })
	try("no size", func() { _ = w.none })
	try("promoted", func() { o.pointer() })
	try("method value", func() { _ = o.value })
	try("interface method value", func() { _ = s.String })
	try("slice of array", func() { _ = array[:0] })
	try("length of array", func() { _ = len(array) })
	try("range values", func() {
		for _, v := range array {
			_ = v
		}
	})
	try("deferred", func() {
		defer f()
		fmt.Println("the defer statement itself succeeds")
	})
}

// A range clause skips its array only if the length is constant, which that of a type parameter never is.
package main

import (
	"fmt"
	"unsafe"
)

func try(name string, f func() any) {
	defer func() {
		if r := recover(); r != nil {
			fmt.Println(name, "panics:", r)
		}
	}()
	fmt.Println(name, f())
}

type holder[A any] struct {
	n int
	a A
}

func ranges[A ~[3]int, P ~*[3]int, Z ~[0]int]() {
	var p *A
	var q P
	var z *Z
	var h *holder[A]
	var plain *holder[[3]int]
	var list []A
	n := 0
	try("range *p", func() any {
		for range *p {
			n++
		}
		return n
	})
	try("i := range *p", func() any {
		for i := range *p {
			n += i
		}
		return n
	})
	try("i, _ := range *p", func() any {
		for i, _ := range *p {
			n += i
		}
		return n
	})
	try("range q", func() any {
		for range q {
			n++
		}
		return n
	})
	try("i, _ := range q", func() any {
		for i, _ := range q {
			n += i
		}
		return n
	})
	try("_, x := range q", func() any {
		for _, x := range q {
			n += x
		}
		return n
	})
	try("range *q", func() any {
		for range *q {
			n++
		}
		return n
	})
	try("i, _ := range *q", func() any {
		for i, _ := range *q {
			n += i
		}
		return n
	})
	try("range *z", func() any {
		for range *z {
			n++
		}
		return n
	})
	try("_, x := range *z", func() any {
		for _, x := range *z {
			n += x
		}
		return n
	})
	try("range h.a", func() any {
		for range h.a {
			n++
		}
		return n
	})
	try("range plain.a", func() any {
		for range plain.a {
			n++
		}
		return n
	})
	try("i, _ := range plain.a", func() any {
		for i, _ := range plain.a {
			n += i
		}
		return n
	})
	try("range &plain.a", func() any {
		for range &plain.a {
			n++
		}
		return n
	})
	try("range P(&plain.a)", func() any {
		for range P(&plain.a) {
			n++
		}
		return n
	})
	try("range list[0]", func() any {
		for range list[0] {
			n++
		}
		return n
	})
	try("range A(nil slice)", func() any {
		for range A([]int(nil)) {
			n++
		}
		return n
	})
	try("len *p", func() any { return len(*p) })
	try("cap h.a", func() any { return cap(h.a) })
	try("len q", func() any { return len(q) })
	try("len *q", func() any { return len(*q) })
	try("len list[0]", func() any { return len(list[0]) })
	try("Sizeof *p", func() any { return unsafe.Sizeof(*p) + unsafe.Offsetof(h.a) + unsafe.Alignof(list[0]) })
	try("_ = *z", func() any { _ = *z; return 0 })
	try("q[:]", func() any { return q[:0] })
}

func main() { ranges[[3]int, *[3]int, [0]int]() }

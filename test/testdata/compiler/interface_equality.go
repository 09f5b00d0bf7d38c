// Interfaces of two types have different itabs even if their methods are the same.
package main

import "fmt"

type (
	left  interface{ m() }
	right interface{ m() }
	impl  int
)

func (impl) m() {}

func main() {
	var l left = impl(1)
	var r right = impl(1)
	fmt.Println(l == r, r == any(l), l == right(impl(2)), l != impl(1))
}

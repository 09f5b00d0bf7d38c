// A panic in a deferred call replaces the first, unless it is recovered inside that call.
package main

import "fmt"

func replaced() (r any) {
	defer func() { r = recover() }()
	defer panic("second")
	panic("first")
}

func contained() (inner, outer any) {
	defer func() { outer = recover() }()
	defer func() {
		defer func() { inner = recover() }()
		panic("second")
	}()
	panic("first")
}

func resumed() (log []int) {
	for i := range 3 {
		defer func() {
			log = append(log, i)
			if recover() != nil && i == 2 {
				panic("again")
			}
		}()
	}
	panic("first")
}

func zeroed() (int, string) {
	defer func() { recover() }()
	panic("unnamed results are zero")
}

func main() {
	fmt.Println(replaced())
	fmt.Println(contained())
	fmt.Println(resumed())
	fmt.Println(zeroed())
}

// The report of an uncaught panic lists those it interrupted, and names a defined type.
//
//skip:guard the guard recovers the last panic, and so never sees the others
package main

type code int

func main() {
	defer func() {
		recover()
		panic(code(3))
	}()
	defer panic("second")
	panic(1.5 > 1)
}

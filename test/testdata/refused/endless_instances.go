// A generic function whose instances never end is refused, not expanded.
package main

func nest[T any](n int) {
	if n > 0 {
		nest[*T](n - 1)
	}
}

func main() { nest[int](3) }

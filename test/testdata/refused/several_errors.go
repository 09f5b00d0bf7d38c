// Every type error is reported, each with its position.
package main

import "os"

func count() int {
	unused := 1
	return "three"
}

func main() {
	println(count(), missing)
}

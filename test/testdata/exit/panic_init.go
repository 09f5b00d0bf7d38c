// A panic in an initialiser is a run-time failure, and main never starts.
package main

import "fmt"

var zero int

var _, _ = fmt.Println("initialising")

var ratio = 1 / zero

func main() { fmt.Println(ratio) }

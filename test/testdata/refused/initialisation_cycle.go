// A variable may not depend on itself, even through a function.
package main

var total = sum()

func sum() int { return total + 1 }

func main() { println(total) }

// An embed pattern must match something.
package main

import _ "embed"

//go:embed absent.txt
var text string

func main() { println(text) }

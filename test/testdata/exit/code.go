// os.Exit sets the status and runs no deferred call.
//
//skip:guard a guarded exit unwinds the stack, so deferred calls run
package main

import (
	"fmt"
	"os"
)

func main() {
	defer fmt.Println("deferred")
	fmt.Println("leaving")
	os.Exit(7)
}

// A panic in any goroutine ends the program.
package main

import (
	"fmt"
	"time"
)

func main() {
	fmt.Println("starting")
	go func(s []int) { s[3] = 1 }(nil)
	time.Sleep(30 * time.Second)
	fmt.Println("survived")
}

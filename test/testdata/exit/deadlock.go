// The runtime notices when every goroutine is blocked, so Graft keeps none of its own running.
//
//skip:guard a guarded call can still be stopped from outside, so it is not deadlocked
package main

import "fmt"

func main() {
	fmt.Println("waiting")
	<-make(chan int)
}

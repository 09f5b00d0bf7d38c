// The program ends when main returns, whatever other goroutines are doing.
package main

import "fmt"

func main() {
	go func() { select {} }()
	go func() {
		for {
		}
	}()
	fmt.Println("done")
}

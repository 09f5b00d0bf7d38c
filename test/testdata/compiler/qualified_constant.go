// A constant of another package may be the receiver of a method, or be indexed.
package main

import (
	"fmt"
	"time"
)

func main() {
	i := 1
	fmt.Println(time.Second.String(), time.Kitchen[i], time.Kitchen[i:], (time.May.String)())
}

// A constant count of a shift may be any that a uint can hold, whatever its form.
package main

import (
	"fmt"
	"math"
)

func main() {
	x := 1
	const most = math.MaxUint
	fmt.Println(x<<most, x<<(most+0.), x<<2.0, -x>>most)
	x <<= most
	fmt.Println(x)
}

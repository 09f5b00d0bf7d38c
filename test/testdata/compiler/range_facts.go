// Checks that look needless, but are not once a number wraps around or is negative.
package main

import (
	"fmt"
	"math"
)

var s = []int{1, 2, 3}

func try(name string, f func(n int) int, args ...int) {
	for _, n := range args {
		func() {
			defer func() {
				if r := recover(); r != nil {
					fmt.Println(name, n, r)
				}
			}()
			fmt.Println(name, n, f(n))
		}()
	}
}

func main() {
	edges := []int{math.MinInt, -1, 0, 2, 3, math.MaxInt - 1, math.MaxInt}
	try("successor", func(n int) int {
		if n >= 0 && n+1 < len(s) {
			return s[n]
		}
		return -1
	}, edges...)
	try("predecessor", func(n int) int {
		if n-1 >= 0 && n <= len(s) {
			return s[n-1]
		}
		return -1
	}, edges...)
	try("remainder", func(n int) int { return s[n%len(s)] }, edges...)
	try("half", func(n int) int {
		if n < len(s) {
			return s[n/2] + s[n>>1]
		}
		return -1
	}, edges...)
	try("stride", func(n int) (sum int) {
		for i := n; i < math.MaxInt; i += 2 {
			if i < 0 {
				return -1
			} else if sum++; sum > 3 {
				break
			}
		}
		return sum
	}, 0, math.MaxInt-1)
	try("inclusive", func(n int) (sum int) {
		for i := int32(math.MaxInt32 - 1); i <= int32(n) && sum < 5; i++ {
			if sum++; i < 0 {
				return -sum
			}
		}
		return sum
	}, math.MaxInt32)
	try("difference", func(n int) int { return len(s[len(s)-n:]) }, edges...)
}

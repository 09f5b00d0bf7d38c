// Each time control passes a declaration there is a new, zeroed variable, also after a backward goto.
package main

import "fmt"

func main() {
	var seen []*int
	n := 0
again:
	var fresh int
	var local [8]int
	local[n]++
	fresh += local[0] + 10*n
	seen = append(seen, &fresh)
	if n++; n < 3 {
		goto again
	}
	fmt.Println(*seen[0], *seen[1], *seen[2])

	// The closure in the post statement captures the next iteration's copy.
	var later []func() int
	for i := 0; i < 3; later, i = append(later, func() int { return i }), i+1 {
		if i == 1 {
			continue
		}
	}
	for _, f := range later {
		fmt.Print(f(), " ")
	}
	fmt.Println()
}

// A function that cannot open-code its defers keeps the record of each that runs at most once in
// its frame, with the closure. They must mix with the others, and survive a stack that moves.
package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// churn moves the stack, and collects.
func churn(depth int) int {
	if depth == 0 {
		runtime.GC()
		return len(strings.Repeat("x", 100))
	}
	var pad [64]int
	pad[depth%64] = depth
	return churn(depth-1) + pad[0]
}

func mixed(fail bool) (log []string) {
	kept := &struct{ name string }{fmt.Sprint("kept", 1)}
	defer func() { log = append(log, "first "+kept.name, fmt.Sprint(recover())) }()
	for i := range 2 {
		defer func() { log = append(log, fmt.Sprint("loop ", i, churn(200))) }()
	}
	if fail {
		defer func(note string) { log = append(log, note) }(strings.ToUpper("branch"))
	}
	for range 2 {
		for v := range slices.Values([]int{7, 8}) {
			defer func() { log = append(log, fmt.Sprint("body ", v)) }()
		}
	}
	count := 0
	defer func() { log = append(log, fmt.Sprint("last ", count)) }()
	count = churn(2000)
	if fail {
		var none []int
		_ = none[count]
	}
	return log
}

// jumps has a loop without a for statement.
func jumps() (sum int) {
	base := 100
	defer func() { sum += base }()
	i := 0
again:
	defer func(n int) { sum = sum*10 + n }(i)
	if i++; i < 3 {
		goto again
	}
	base++
	return 1
}

func exits(done chan<- string) {
	text := []string{fmt.Sprint("exit", 2)}
	defer func() { done <- strings.Join(text, " ") }()
	for range 2 {
		defer churn(500)
	}
	defer func() { text = append(text, "deferred") }()
	runtime.Goexit()
}

func show(what string, n int, p *int) { fmt.Println(what, n, p == nil) }

// constants defers calls whose thunks capture nothing, or only some of their operands.
func constants() {
	var missing func(int)
	defer func() { fmt.Println(recover()) }()
	for i := range 2 {
		defer show("constant", 3, nil)
		defer show("varying", i, &i)
	}
	defer missing(1)
}

func main() {
	fmt.Printf("%q\n", mixed(false))
	fmt.Printf("%q\n", mixed(true))
	fmt.Println(jumps())
	done := make(chan string)
	go exits(done)
	fmt.Println(<-done)
	constants()
}

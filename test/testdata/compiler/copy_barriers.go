// Copies with pointers that are done in line must show the collector what they move.
package main

import (
	"fmt"
	"runtime"
)

type bundle struct {
	n        int
	pointers [7]*[4]int
}

//go:noinline
func move(to, from *bundle) {
	*to = *from
	*from = bundle{}
}

func main() {
	bundles := make([]*bundle, 2000)
	for i := range bundles {
		bundles[i] = new(bundle)
		for k := range bundles[i].pointers {
			bundles[i].pointers[k] = &[4]int{i, k, i, k}
		}
	}
	done := make(chan bool)
	go func() {
		for range 10 {
			runtime.GC()
		}
		close(done)
	}()
	for collecting := true; collecting; {
		select {
		case <-done:
			collecting = false
		default:
		}
		// A new object is not scanned in the cycle that makes it.
		for i, old := range bundles {
			bundles[i] = new(bundle)
			move(bundles[i], old)
		}
	}
	wrong := 0
	for i, b := range bundles {
		for k, p := range b.pointers {
			if *p != [4]int{i, k, i, k} {
				wrong++
			}
		}
	}
	fmt.Println(wrong)
}

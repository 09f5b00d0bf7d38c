//go:build usecgo

package main

// extern void enterGo(void);
// static inline void throughC(void) { enterGo(); }
import "C"

var pending func()

//export enterGo
func enterGo() { pending() }

func init() {
	others = func(callback func()) {
		pending = callback
		C.throughC()
	}
}

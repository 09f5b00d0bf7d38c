package goabi

import "unsafe"

// ItabOf returns the itab in x, whose type is an interface with methods. It is how compiled
// code gets the itab of a type that the standard library keeps private.
func ItabOf[I any](x I) *Itab { return *(**Itab)(unsafe.Pointer(&x)) }

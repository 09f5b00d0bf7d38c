package host

import "reflect"

// The linker drops every method that the host does not call, unless it sees a
// method being chosen by reflection. Then it keeps all exported methods of all
// types that reflection can reach, also through fields and signatures, and
// those are the methods that loaded code can call.
//
// Every engine calls Validate, which is what makes this function reachable.
//
//go:noinline
func keepMethods(t reflect.Type) {
	for i := range t.NumMethod() {
		t.Method(i)
	}
}

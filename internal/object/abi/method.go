package abi

import "reflect"

// A Method is an entry of a type's method table, or a method of an interface.
type Method struct {
	Name    string
	PkgPath string       // empty if Name is exported
	Type    reflect.Type // without the receiver; nil if the linker pruned it
	Ifn     uintptr      // the entry whose receiver is the data word of an interface
	Tfn     uintptr      // the entry whose receiver is the value
	Pruned  bool         // the linker found that nothing calls it; the entries crash
}

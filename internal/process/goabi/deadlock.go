package goabi

import _ "unsafe" // for go:linkname

//go:linkname iscgo runtime.iscgo
var iscgo bool

// ReportDeadlocks makes a process that is linked with cgo end, as any other does,
// when all its goroutines are asleep. It must be called only once, and only if no
// C code will call Go.
//
// With cgo the runtime keeps an M ready for such a call, and checkdead takes
// that M for one that is running. Here it is counted among the idle ones.
func ReportDeadlocks() {
	if !iscgo {
		return
	}
	if incidlelocked := FindFunc("runtime.incidlelocked"); incidlelocked != 0 {
		funcAt[func(int32)](incidlelocked)(1)
	}
}

package goabi

import (
	"runtime"
	"slices"
	"unsafe"
)

// FindFunc returns the entry, under Go's internal ABI, of the host's function with
// the given symbol name, or 0. It serves go:linkname.
func FindFunc(symbol string) uintptr {
	const funcFlagAsm = 4
	for name, f := range hostFuncs {
		if name != symbol || isABIWrapper(f) {
			continue
		}
		// Assembly may follow either ABI, and its tables do not say which.
		entry := (*runtime.Func)(unsafe.Pointer(f)).Entry()
		if f.flag&funcFlagAsm == 0 || slices.Contains(helperAddrs[:], entry) || symbol == "runtime.memhash" || symbol == "runtime.strhash" {
			return entry
		}
	}
	return 0
}

// The runtime has these only for the libraries that reach them by go:linkname, so
// the linker would drop them. They are never called from here.
func keepLinknamed() []func() {
	return []func(){mapiterinit, mapiternext, mapiterkey, mapiterelem, runtimeMapiterinit, runtimeMapiternext, fastrand, fastrandn, fastrand64}
}

//go:linkname mapiterinit reflect.mapiterinit
func mapiterinit()

//go:linkname mapiternext reflect.mapiternext
func mapiternext()

//go:linkname mapiterkey reflect.mapiterkey
func mapiterkey()

//go:linkname mapiterelem reflect.mapiterelem
func mapiterelem()

//go:linkname runtimeMapiterinit runtime.mapiterinit
func runtimeMapiterinit()

//go:linkname runtimeMapiternext runtime.mapiternext
func runtimeMapiternext()

//go:linkname fastrand runtime.fastrand
func fastrand()

//go:linkname fastrandn runtime.fastrandn
func fastrandn()

//go:linkname fastrand64 runtime.fastrand64
func fastrand64()

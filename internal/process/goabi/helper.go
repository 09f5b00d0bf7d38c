package goabi

import (
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// helperAddrs has the entry of each function of the runtime that compiled code calls.
var helperAddrs [abi.NumHelpers]uintptr

// HelperAddr returns the entry of h. Check must have succeeded.
func HelperAddr(h abi.Helper) uintptr { return helperAddrs[h] }

//go:linkname writeBarrier runtime.writeBarrier
var writeBarrier struct{ enabled bool }

// WriteBarrierFlag returns the address of the 32-bit word that is nonzero while
// stores of pointers need a barrier.
func WriteBarrierFlag() uintptr { return uintptr(unsafe.Pointer(&writeBarrier)) }

// findHelpers looks the helpers up in the host's function table, as the linker
// would not let us name most of them. The runtime comes first in that table, so
// the search ends early.
func findHelpers() error {
	missing := make(map[string]abi.Helper, abi.NumHelpers)
	for h := range abi.NumHelpers {
		missing[h.String()] = h
	}
	for name, f := range hostFuncs {
		h, wanted := missing[name]
		if !wanted || isABIWrapper(f) {
			continue
		}
		helperAddrs[h] = f.entry()
		delete(missing, name)
		if len(missing) == 0 {
			return nil
		}
	}
	var names []string
	for h := range abi.NumHelpers {
		if HelperAddr(h) == 0 {
			names = append(names, h.String())
		}
	}
	return fmt.Errorf("this program, built with %s, lacks %s", runtime.Version(), strings.Join(names, ", "))
}

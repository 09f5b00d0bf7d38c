package goroutine

import (
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// A Thread is the address of the runtime's record of a thread.
type Thread uintptr

// LockedThread returns the thread that g is wired to, as by runtime.LockOSThread, or zero.
//
//go:nocheckptr
func (g *G) LockedThread() Thread { return *(*Thread)(unsafe.Add(unsafe.Pointer(g), abi.GLockedM)) }

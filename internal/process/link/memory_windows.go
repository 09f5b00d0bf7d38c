package link

import (
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/graftgo/graft/internal/process/goabi"
)

// reserve returns inaccessible address space, at hint if that is free.
func reserve(hint uintptr, size int) ([]byte, error) {
	addr, err := windows.VirtualAlloc(hint, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		addr, err = windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	}
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(goabi.Pointer(addr)), size), nil
}

// commit makes reserved pages writable.
func commit(pages []byte) error {
	_, err := windows.VirtualAlloc(start(pages), uintptr(len(pages)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

var flushInstructionCache = windows.NewLazySystemDLL("kernel32.dll").NewProc("FlushInstructionCache")

// seal makes written pages executable on every thread, and no longer writable.
func seal(pages []byte) error {
	var old uint32
	if err := windows.VirtualProtect(start(pages), uintptr(len(pages)), windows.PAGE_EXECUTE_READ, &old); err != nil {
		return err
	}
	// An x86 does not need this, but Windows on Arm does when it emulates one.
	ok, _, err := flushInstructionCache.Call(uintptr(windows.CurrentProcess()), start(pages), uintptr(len(pages)))
	if ok == 0 {
		return err
	}
	return nil
}

func start(pages []byte) uintptr { return uintptr(unsafe.Pointer(&pages[0])) }

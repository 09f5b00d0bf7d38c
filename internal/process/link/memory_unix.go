//go:build linux || darwin

package link

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/graftgo/graft/internal/process/goabi"
)

// reserve returns inaccessible address space, at hint if that is free.
func reserve(hint uintptr, size int) ([]byte, error) {
	p, err := unix.MmapPtr(-1, 0, goabi.Pointer(hint), uintptr(size), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(p), size), nil
}

// commit makes reserved pages writable.
func commit(pages []byte) error { return unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE) }

// seal makes written pages executable on every thread, and no longer writable.
//
// On macOS that needs no MAP_JIT, which is for memory that is both at once. A
// program with the hardened runtime needs an entitlement; see docs/platforms.md.
func seal(pages []byte) error {
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return err
	}
	publish(pages)
	return nil
}

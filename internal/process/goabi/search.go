package goabi

import "unsafe"

// FindPointerTo returns the address of a word that points to target, among those of the
// host's variables that start as zero. It returns nil if there is none. See variables.go.
//
//go:norace
//go:nocheckptr
func FindPointerTo(target unsafe.Pointer) unsafe.Pointer {
	words := bssWords()
	for i := range words {
		if words[i] == uintptr(target) {
			return unsafe.Pointer(&words[i])
		}
	}
	return nil
}

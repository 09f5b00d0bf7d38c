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

// findString returns the first variable of the host that the linker has set to text,
// or nil if there is none or text is empty.
//
//go:norace
//go:nocheckptr
func findString(text string) *string {
	if text == "" {
		return nil
	}
	words := dataWords()
	for i := range len(words) - 1 {
		// A string is a pointer and a length.
		if words[i+1] != uintptr(len(text)) || !isPointerInData(i) {
			continue
		}
		variable := (*string)(unsafe.Pointer(&words[i]))
		// It is safe to compare the bytes only if they lie in the host's image.
		if InHost(unsafe.Pointer(unsafe.StringData(*variable))) && *variable == text {
			return variable
		}
	}
	return nil
}

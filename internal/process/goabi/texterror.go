package goabi

import (
	"errors"
	"unsafe"
)

// TextErrorItab returns the itab of what errors.New returns, which is a pointer to just a string.
func TextErrorItab() *Itab {
	err := errors.New("")
	return *(**Itab)(unsafe.Pointer(&err))
}

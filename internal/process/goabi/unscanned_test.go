package goabi

import (
	"strings"
	"testing"
	"unsafe"
)

var staticNames = [...]string{"before", "static", "on the heap", "after"}

func TestStopScanning(t *testing.T) {
	staticNames[2] = strings.Clone(staticNames[2])
	StopScanning(staticNames[1:3])
	for i, want := range []bool{true, false, true, true} {
		word := (uintptr(unsafe.Pointer(&staticNames[i])) - host.data) / wordSize
		if got := isPointerInData(int(word)); got != want {
			t.Errorf("the text %q is scanned: %t", staticNames[i], got)
		}
	}
}

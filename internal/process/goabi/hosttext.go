package goabi

import "unsafe"

// HostText returns the machine code of the host, for reading.
func HostText() []byte { return unsafe.Slice((*byte)(Pointer(host.text)), host.etext-host.text) }

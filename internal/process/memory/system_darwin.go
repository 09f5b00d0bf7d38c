package memory

import (
	"encoding/binary"
	"syscall"
)

// askSystem gives the process the whole machine, as macOS swaps others out to make room.
func askSystem() allowance {
	text, err := syscall.Sysctl("hw.memsize")
	if err != nil {
		return allowance{residentLeft: unlimited, addressesLeft: unlimited}
	}
	var size [8]byte
	copy(size[:], text) // Sysctl takes the number for a string, and drops its last zero.
	return allowance{residentLeft: int64(binary.LittleEndian.Uint64(size[:])), addressesLeft: unlimited}
}

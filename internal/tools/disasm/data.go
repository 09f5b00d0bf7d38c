package disasm

import (
	"encoding/binary"
	"fmt"
	"math"
)

// refer notes that the instruction at off uses a datum, if addr is further on in the function.
func (f *function) refer(off int, addr uint64, size int) {
	if at, ok := f.within(addr); ok && at > off && at+size <= len(f.text) {
		f.data[at] = size
	}
}

// cases returns the entries of the jump table at start, which ends where a word
// does not lead to an instruction.
func (f *function) cases(start int) (lines []Line) {
	for off := start; off+4 <= len(f.text) && (off == start || f.data[off] == 0); off += 4 {
		target := start + int(int32(binary.LittleEndian.Uint32(f.text[off:])))
		// On arm64 a table comes before its cases, and no instruction is a small number.
		if ahead := f.arch == "arm64" && off < target && target < len(f.text); !ahead && !f.isCode[target] {
			break
		}
		lines = append(lines, Line{Offset: off, Text: fmt.Sprintf("CASE %d, 0x%04x", len(lines), target)})
	}
	return lines
}

// constant returns a float, or a mask for one.
func (f *function) constant(off, size int) string {
	switch b := f.text[off:]; {
	case size == 16:
		return fmt.Sprintf("DATA $%#x, $%#x", binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:]))
	case size == 8 && binary.LittleEndian.Uint32(b[4:]) != 0:
		return fmt.Sprintf("DATA $(%v)", math.Float64frombits(binary.LittleEndian.Uint64(b)))
	default:
		return fmt.Sprintf("DATA $(%v)", math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
}

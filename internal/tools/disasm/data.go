package disasm

import (
	"encoding/binary"
	"fmt"
	"math"
)

// markData notes that the instruction at off uses a datum, if addr is further on in the function.
func (f *function) markData(off int, addr uint64, size int) {
	if at, ok := f.within(addr); ok && at > off && at+size <= len(f.text) {
		f.data[at] = size
	}
}

// cases returns the entries of the jump table at start. It ends at the next datum, or
// where a word does not lead to an instruction.
func (f *function) cases(start int) (lines []Line) {
	for off := start; off+jumpTableEntrySize <= len(f.text); off += jumpTableEntrySize {
		if off > start && f.data[off] != 0 {
			break
		}
		distance := int32(binary.LittleEndian.Uint32(f.text[off:]))
		target := start + int(distance)
		// On arm64 a table comes before its cases, which are not decoded yet. But no
		// instruction is a small number, so a word that leads into the function is an entry.
		ahead := f.arch == "arm64" && off < target && target < len(f.text)
		if !ahead && !f.isCode[target] {
			break
		}
		lines = append(lines, Line{Offset: off, Text: fmt.Sprintf("CASE %d, 0x%04x", len(lines), target)})
	}
	return lines
}

// constant returns a float, or a mask for one. Eight bytes whose upper half is zero
// are taken for a float32.
func (f *function) constant(off, size int) string {
	b := f.text[off:]
	switch {
	case size == 16:
		return fmt.Sprintf("DATA $%#x, $%#x", binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:]))
	case size == 8 && binary.LittleEndian.Uint32(b[4:]) != 0:
		return fmt.Sprintf("DATA $(%v)", math.Float64frombits(binary.LittleEndian.Uint64(b)))
	default:
		return fmt.Sprintf("DATA $(%v)", math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
}

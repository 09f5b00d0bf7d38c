package goabi

import (
	"bytes"
	"sync/atomic"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// When an edit moves the source of code that is running, each function gets a new table of
// lines. The runtime reads a function's offset of that table anew each time, and caches what it
// finds by that offset, so one store makes the change.

// MoveLines corrects the lines of a module's functions that start in the file of a move.
// Reserve is told how many bytes of the data table each needs, and reports whether there is room.
func MoveLines(m *Module, move *object.LineMove, reserve func(n int) bool) {
	data := m.tables.Data.All()
	name := append([]byte(move.File), 0)
	for _, entry := range m.md.ftab[:m.nfunc] {
		f := record[_func](data, entry.funcoff)
		if f.pcfile == 0 || f.pcln == 0 {
			continue
		}
		isMoved := func(file int32) bool {
			return file >= 0 && bytes.HasPrefix(data[m.md.cutab[f.cuOffset+uint32(file)]:], name)
		}
		if !isMoved(abi.FirstPCValue(data[f.pcfile:])) {
			continue
		}
		files, _ := abi.DecodePCTable(data[f.pcfile:])
		lines, size := abi.DecodePCTable(data[f.pcln:])
		moved, changed := movedLines(lines, files, isMoved, move)
		if !changed {
			continue
		}
		table := abi.EncodePCTable(moved, size)
		if !reserve(len(table)) {
			return
		}
		atomic.StoreUint32(&f.pcln, m.put(table, 1))
		atomic.StoreInt32(&f.startLine, move.Line(f.startLine))
	}
}

// movedLines returns a table of lines after a move. What was inlined from other files stays as it is.
func movedLines(lines, files []abi.PCValue, isMoved func(file int32) bool, move *object.LineMove) (moved []abi.PCValue, changed bool) {
	// Each step goes to the next place at which either table changes.
	var line, file int32
	for len(lines) > 0 || len(files) > 0 {
		var pc int32
		if len(files) == 0 || len(lines) > 0 && lines[0].PC <= files[0].PC {
			pc = lines[0].PC
		} else {
			pc = files[0].PC
		}
		if len(lines) > 0 && lines[0].PC == pc {
			line, lines = lines[0].Value, lines[1:]
		}
		if len(files) > 0 && files[0].PC == pc {
			file, files = files[0].Value, files[1:]
		}
		now := line
		if isMoved(file) {
			now = move.Line(line)
		}
		changed = changed || now != line
		moved = append(moved, abi.PCValue{PC: pc, Value: now})
	}
	return moved, changed
}

// FuncEnd returns where the function at entry ends and the next begins.
func FuncEnd(entry uintptr) uintptr {
	start, _ := findfunc(entry)
	end := entry
	for step := uintptr(1) << 30; step > 0; step /= 2 { // a binary search, from the highest bit of its size
		if f, _ := findfunc(end + step); f == start {
			end += step
		}
	}
	return end + 1
}

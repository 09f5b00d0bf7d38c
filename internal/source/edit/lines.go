package edit

import (
	"cmp"
	"slices"

	"github.com/graftgo/graft/internal/object"
)

// An edit moves the lines below it, and tracebacks and loggers are to show where they are
// now. The code on them is not compiled again. The process is told how to correct its tables.

// Moves collects how far the lines of each file have moved. The zero value has none.
type Moves struct{ byFile map[string][]object.LineStep }

// Add notes that what stood on a line of a file is now on another line of it.
func (m *Moves) Add(file string, from, to int) {
	if m.byFile == nil {
		m.byFile = make(map[string][]object.LineStep)
	}
	m.byFile[file] = append(m.byFile[file], object.LineStep{From: int32(from), By: int32(to - from)})
}

// AddLiterals notes where the literals of a declaration start and end, for the frames that are
// still in its old code. Those of main are there for good.
func (m *Moves) AddLiterals(before, after *Decl, pairs []Pair) {
	for _, p := range pairs[1:] {
		if p.New != nil && before.File == after.File {
			m.Add(before.File, before.LineNow(p.Old.Pos()), after.LineNow(p.New.Pos()))
			m.Add(before.File, before.LineNow(p.Old.End()), after.LineNow(p.New.End()))
		}
	}
}

// List returns the moves of the files in which any line has moved.
func (m *Moves) List() (list []object.LineMove) {
	for file, steps := range m.byFile {
		slices.SortStableFunc(steps, func(a, b object.LineStep) int { return cmp.Compare(a.From, b.From) })
		steps = slices.CompactFunc(steps, func(a, b object.LineStep) bool { return a.By == b.By })
		if len(steps) > 1 || steps[0].By != 0 {
			list = append(list, object.LineMove{File: file, Steps: steps})
		}
	}
	return list
}

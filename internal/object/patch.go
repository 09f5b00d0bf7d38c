package object

import "sort"

// A program that is compiled to be patched calls each of its own functions through a stub,
// which jumps to the address in a word of data. A patch is a further object of its session,
// with the changes below.

// A Redirect says that the word of a stub is to have the address of other code.
type Redirect struct{ Word, Code SymbolID }

// A LineMove says where an edit has put the lines of a file.
type LineMove struct {
	File  string
	Steps []LineStep // in order of From
}

// A LineStep says that the lines from From on, up to those of the next step, have moved by By.
type LineStep struct{ From, By int32 }

// Line returns the number that a line has after the move.
func (m *LineMove) Line(line int32) int32 {
	next := sort.Search(len(m.Steps), func(i int) bool { return m.Steps[i].From > line })
	if next == 0 {
		return line
	}
	return max(line+m.Steps[next-1].By, 1)
}

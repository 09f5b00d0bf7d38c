// Package diagram draws boxes and arrows, as text, for Graphviz, and as SVG. Its users
// say only what the boxes hold and where their rows point; each format has its own layout.
//
//	d := new(diagram.Diagram)
//	pointer := d.Box("p", diagram.Stack)
//	value := d.Box("int", diagram.Heap)
//	pointer.Arrow(value, "0xc000012340")
//	value.Row("42")
//	fmt.Println(d)
package diagram

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Diagram is some boxes, and sentences about them.
type Diagram struct {
	Boxes []*Box // those that nothing points to come first
	Notes []string
}

// A Box is a piece of memory, or a table.
type Box struct {
	Title string
	Place Place
	Rows  []Row
}

// A Row is a line of a box. Its cells line up with those of the other rows.
type Row struct {
	Cells []string
	To    *Box // where its arrow leads, if it has one
}

// A Place says where a box's memory is. It is shown beside the title, and as a colour.
type Place string

const (
	Anywhere  Place = ""
	Registers Place = "registers"
	Stack     Place = "stack"
	Heap      Place = "heap"
	Static    Place = "static"
)

// colours returns the fill of a box's title, and its outline.
func (p Place) colours() (fill, stroke string) {
	switch p {
	case Registers:
		return "#dcf5e3", "#2b8a4b"
	case Stack:
		return "#dcebfd", "#2f6fc4"
	case Heap:
		return "#ffe6d1", "#c8611a"
	case Static:
		return "#ece4fb", "#7653c0"
	}
	return "#e9edf2", "#667085"
}

// Box adds an empty box.
func (d *Diagram) Box(title string, place Place) *Box {
	b := &Box{Title: title, Place: place}
	d.Boxes = append(d.Boxes, b)
	return b
}

// Notef adds a sentence.
func (d *Diagram) Notef(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

// Row adds a row.
func (b *Box) Row(cells ...string) { b.Arrow(nil, cells...) }

// Arrow adds a row that points to another box of the diagram, unless to is nil.
func (b *Box) Arrow(to *Box, cells ...string) { b.Rows = append(b.Rows, Row{cells, to}) }

// gap is the number of spaces between cells.
const gap = 2

func width(s string) int { return utf8.RuneCountInString(s) }

// columns returns the offset of each cell in characters, and the width of the
// longest row. The last cell of a row may run on under the columns after it.
func (b *Box) columns() (starts []int, total int) {
	count := 0
	for _, r := range b.Rows {
		count = max(count, len(r.Cells))
	}
	starts = make([]int, count)
	for i := 1; i < count; i++ {
		// A column starts after the widest cell before it, among the rows that reach it.
		starts[i] = starts[i-1]
		for _, r := range b.Rows {
			if i < len(r.Cells) && r.Cells[i-1] != "" {
				starts[i] = max(starts[i], starts[i-1]+width(r.Cells[i-1])+gap)
			}
		}
	}
	for _, r := range b.Rows {
		for i, cell := range r.Cells {
			total = max(total, starts[i]+width(cell))
		}
	}
	return starts, total
}

// Lines returns the rows with their cells lined up.
func (b *Box) Lines() []string {
	starts, _ := b.columns()
	lines := make([]string, len(b.Rows))
	for i, r := range b.Rows {
		for j, cell := range r.Cells {
			lines[i] = pad(lines[i], starts[j], " ") + cell
		}
	}
	return lines
}

// pad extends s to n characters, if it is shorter.
func pad(s string, n int, with string) string { return s + strings.Repeat(with, max(n-width(s), 0)) }

// Wrap breaks a sentence into lines of at most n characters, where its words allow.
func Wrap(sentence string, n int) (lines []string) {
	for word := range strings.FieldsSeq(sentence) {
		last := len(lines) - 1
		if last >= 0 && width(lines[last])+1+width(word) <= n {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

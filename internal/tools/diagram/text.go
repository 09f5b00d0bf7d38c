package diagram

import (
	"cmp"
	"slices"
	"strings"
)

// String stacks the boxes, and runs the arrows down their right side:
//
//	┌─ func() int ───────────┐
//	│ 0xc000012340           ├─╮
//	└────────────────────────┘ │
//	┌─ funcval ─────── heap ─┐◀╯
//	│ +0  code  main.f.func1 │
//	└────────────────────────┘
func (d *Diagram) String() string {
	inner := 0 // the width of the text in a box; all have the same
	for _, b := range d.Boxes {
		_, rows := b.columns()
		inner = max(inner, rows, width(b.Title)+width(string(b.Place))+5)
	}
	var lines []string
	ends := make(map[*Box][]int) // the lines of the rows that point to each box
	tops := make(map[*Box]int)   // the line of each title
	for _, b := range d.Boxes {
		place := "─"
		if b.Place != Anywhere {
			place = " " + string(b.Place) + " ─"
		}
		tops[b] = len(lines)
		lines = append(lines, "┌"+pad("─ "+b.Title+" ", inner+2-width(place), "─")+place+"┐")
		for i, text := range b.Lines() {
			edge := " │"
			if to := b.Rows[i].To; to != nil {
				edge = " ├"
				ends[to] = append(ends[to], len(lines))
			}
			lines = append(lines, "│ "+pad(text, inner, " ")+edge)
		}
		lines = append(lines, "└"+pad("", inner+2, "─")+"┘")
	}

	var arrows [][]int
	for _, b := range d.Boxes {
		if ends[b] != nil {
			arrows = append(arrows, append(ends[b], tops[b]))
		}
	}
	for i, wires := range route(arrows, len(lines)) {
		lines[i] += strings.TrimRight(string(wires), " ")
	}
	const noteWidth = 76
	for _, note := range d.Notes {
		lines = append(lines, Wrap(note, noteWidth)...)
	}
	return strings.Join(lines, "\n")
}

// A joint is the set of sides on which lines leave a character.
type joint uint8

const (
	up joint = 1 << iota
	down
	left
	right
)

// route draws arrows beside n lines. Each arrow is the lines that it starts
// from, and then the one that it ends at. The shortest get the inner lanes.
func route(arrows [][]int, n int) [][]rune {
	slices.SortStableFunc(arrows, func(a, b []int) int {
		return cmp.Compare(slices.Max(a)-slices.Min(a), slices.Max(b)-slices.Min(b))
	})
	grid := make([][]joint, n)
	for i := range grid {
		grid[i] = make([]joint, 2*len(arrows))
	}
	for _, ends := range arrows {
		top, bottom := slices.Min(ends), slices.Max(ends)
		lane := freeLane(grid[top : bottom+1])
		for y := top; y < bottom; y++ {
			grid[y][lane] |= down
			grid[y+1][lane] |= up
		}
		for _, y := range ends {
			for x := range lane {
				grid[y][x] |= left | right
			}
			grid[y][lane] |= left
		}
	}
	glyphs := []rune(" ╵╷│╴╯╮┤╶╰╭├─┴┬┼") // by joint
	wires := make([][]rune, n)
	for y, line := range grid {
		for _, j := range line {
			wires[y] = append(wires[y], glyphs[j])
		}
	}
	for _, ends := range arrows {
		target := ends[len(ends)-1]
		wires[target][0] = '◀'
	}
	return wires
}

// freeLane returns the first column in which none of the lines has a vertical wire.
// Lanes are the odd columns, so that there is a space between them.
func freeLane(lines [][]joint) int {
	lane := 1
	isTaken := func(line []joint) bool { return line[lane]&(up|down) != 0 }
	for slices.ContainsFunc(lines, isTaken) {
		lane += 2
	}
	return lane
}

package diagram

import (
	"fmt"
	"html"
	"strings"
)

// Measures, in pixels. Text is stretched to charWidth, so any monospaced font fits.
const (
	charWidth = 7.2
	rowHeight = 22.0
	padding   = 9.0
	columnGap = 46.0
	boxGap    = 16.0
	margin    = 10.0
)

// A rect is where a box is drawn.
type rect struct{ x, y, w, h float64 }

// layOut puts each box in the column after that of the first box to point to it,
// and as near as it can to the height of that arrow.
func (d *Diagram) layOut() (rects map[*Box]rect, w, h float64) {
	// Until its column is laid out, the rect of a box has just the y that it would like.
	rects = make(map[*Box]rect)

	// The first column has the boxes that no earlier one points to.
	pointed := make(map[*Box]bool)
	var column []*Box
	for _, b := range d.Boxes {
		if !pointed[b] {
			column = append(column, b)
			rects[b] = rect{}
		}
		for _, r := range b.Rows {
			pointed[r.To] = true
		}
	}
	for x := margin; len(column) > 0; x = w + columnGap {
		var next []*Box
		y := margin
		for _, b := range column {
			at := rect{x: x, y: max(y, rects[b].y)}
			at.w, at.h = b.size()
			rects[b] = at
			y = at.y + at.h + boxGap
			w = max(w, at.x+at.w)
			h = max(h, at.y+at.h)
			for i, r := range b.Rows {
				if _, placed := rects[r.To]; r.To != nil && !placed {
					next = append(next, r.To)
					rects[r.To] = rect{y: at.y + float64(i-1)*rowHeight}
				}
			}
		}
		column = next
	}
	return rects, w, h
}

// size returns the size of b in pixels. It has room for the dot of an arrow after the
// longest row, and for a gap between the title and the place.
func (b *Box) size() (w, h float64) {
	_, longestRow := b.columns()
	chars := max(longestRow+1, width(b.Title)+width(string(b.Place))+2)
	return float64(chars)*charWidth + 2*padding, float64(1+len(b.Rows)) * rowHeight
}

// SVG returns the diagram as an svg element, which is also a whole document.
func (d *Diagram) SVG() string {
	rects, w, h := d.layOut()
	var s canvas
	for _, b := range d.Boxes {
		s.box(b, rects[b])
	}
	for _, b := range d.Boxes {
		for i, r := range b.Rows {
			if r.To == nil {
				continue
			}
			from := rects[b]
			middle := from.y + (float64(i)+1.5)*rowHeight // of the row; the title comes first
			reach := s.arrow(from.x+from.w, middle, rects[r.To])
			w = max(w, reach)
		}
	}
	if len(d.Notes) > 0 {
		const minNoteWidth = 60 * charWidth
		w = max(w, minNoteWidth)
		h += boxGap / 2
	}
	for _, note := range d.Notes {
		for _, line := range Wrap(note, int((w-margin)/charWidth)) {
			s.text(margin, h, line, "fill='#475467'")
			h += rowHeight - 4
		}
	}
	return fmt.Sprintf("<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' viewBox='0 0 %.0[1]f %.0[2]f' role='img' fill='#1d2939' "+
		"font-family='ui-monospace,Menlo,Consolas,\"DejaVu Sans Mono\",monospace' font-size='12'>\n"+
		"<rect width='100%%' height='100%%' rx='8' fill='#fff'/>\n%s</svg>\n", w+margin, h+margin, s.String())
}

// A canvas collects the elements of an SVG.
type canvas struct{ strings.Builder }

// text draws one line in the row whose top is y.
func (s *canvas) text(x, y float64, text, style string) {
	if text != "" {
		fmt.Fprintf(s, "<text x='%.1f' y='%.0f' textLength='%.1f' %s>%s</text>\n",
			x, y+rowHeight-7, float64(width(text))*charWidth, style, html.EscapeString(text))
	}
}

// box draws the background of the title, the title and place, the rows with a rule above
// each, and last the outline.
func (s *canvas) box(b *Box, at rect) {
	const radius = 5
	fill, stroke := b.Place.colours()
	fmt.Fprintf(s, "<path d='M%.1f %.0fv%.0fq0 -5 5 -5h%.1fq5 0 5 5v%.0fz' fill='%s'/>\n",
		at.x, at.y+rowHeight, radius-rowHeight, at.w-2*radius, rowHeight-radius, fill)
	s.text(at.x+padding, at.y, b.Title, "font-weight='bold'")
	s.text(at.x+at.w-padding-float64(width(string(b.Place)))*charWidth, at.y, string(b.Place), "fill='"+stroke+"'")
	starts, _ := b.columns()
	for i, r := range b.Rows {
		y := at.y + float64(i+1)*rowHeight
		fmt.Fprintf(s, "<path d='M%.1f %.0fh%.1f' stroke='%s' opacity='.25'/>\n", at.x, y, at.w, stroke)
		for j, cell := range r.Cells {
			style := ""
			if j == 0 && len(r.Cells) > 1 { // an offset or a label
				style = "fill='#667085'"
			}
			s.text(at.x+padding+float64(starts[j])*charWidth, y, cell, style)
		}
	}
	fmt.Fprintf(s, "<rect x='%.1f' y='%.0f' width='%.1f' height='%.0f' rx='%d' fill='none' stroke='%s' stroke-width='1.2'/>\n",
		at.x, at.y, at.w, at.h, radius, stroke)
}

// arrow joins a point on the right side of a box to the title of another, and
// returns how far right it reaches. One that leads back comes in from the right.
func (s *canvas) arrow(x, y float64, to rect) (reach float64) {
	const (
		ink  = "#344054"
		head = 8.0 // its length
	)
	toX, toY := to.x, to.y+rowHeight/2 // the tip
	back := -head                      // from the tip to the base of the head
	// The curve has its control points at these two values of x.
	bendFrom, bendTo := toX-columnGap/2, toX-columnGap*2/3
	if to.x < x {
		toX = to.x + to.w
		back = head
		bendFrom = max(x, toX) + columnGap*2/3
		bendTo = bendFrom
	}
	fmt.Fprintf(s, "<circle cx='%.1f' cy='%.0f' r='3' fill='%s'/>\n", x-7, y, ink)
	fmt.Fprintf(s, "<path d='M%.1f %.0fH%.1fC%.1f %.0[2]f %.1[5]f %.0f %.1f %.0[6]f' fill='none' stroke='%[8]s' stroke-width='1.3'/>\n",
		x-7, y, max(x, toX-columnGap), bendFrom, bendTo, toY, toX+back, ink)
	fmt.Fprintf(s, "<path d='M%.1f %.0fl%.0f -4v8z' fill='%s'/>\n", toX, toY, back, ink)
	return bendFrom
}

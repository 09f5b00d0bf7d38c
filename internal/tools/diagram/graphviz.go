package diagram

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// Graphviz returns the diagram in the DOT language.
func (d *Diagram) Graphviz() string {
	var s strings.Builder
	s.WriteString("digraph {\n\trankdir=LR\n\tfontname=Helvetica\n\tnode [shape=plain, fontname=Courier]\n")
	for i, b := range d.Boxes {
		fill, stroke := b.Place.colours()
		title := b.Title
		if b.Place != Anywhere {
			title += " (" + string(b.Place) + ")"
		}
		fmt.Fprintf(&s, "\tb%d [label=<<table border='0' cellborder='1' cellspacing='0' cellpadding='4' color='%s'>\n", i, stroke)
		fmt.Fprintf(&s, "\t\t<tr><td port='top' bgcolor='%s'>%s</td></tr>\n", fill, label(title))
		for j, line := range b.Lines() {
			fmt.Fprintf(&s, "\t\t<tr><td port='r%d' align='left'>%s</td></tr>\n", j, label(line))
		}
		s.WriteString("\t</table>>]\n")
		for j, r := range b.Rows {
			if r.To != nil {
				fmt.Fprintf(&s, "\tb%d:r%d:e -> b%d:top\n", i, j, slices.Index(d.Boxes, r.To))
			}
		}
	}
	if len(d.Notes) > 0 {
		s.WriteString("\tlabel=<")
		for _, note := range d.Notes {
			s.WriteString(label(note) + "<br align='left'/>")
		}
		s.WriteString(">\n")
	}
	s.WriteString("}\n")
	return s.String()
}

// label quotes text for one of DOT's HTML labels, in which \N would be the node's name.
func label(text string) string { return html.EscapeString(strings.ReplaceAll(text, `\`, `\\`)) }

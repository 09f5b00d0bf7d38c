package explain

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// WriteText writes each file with its notes below their lines, and then the listings.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i, file := range r.Files {
		if i > 0 {
			fmt.Fprintln(out)
		}
		file.writeText(out)
	}
	for _, l := range r.Listings {
		fmt.Fprintf(out, "\n%s of %s\n\n%s", l.Form, l.Func, l.Text)
	}
	return out.Flush()
}

// writeText writes the numbered lines of f. A note is indented as its line is.
func (f *File) writeText(out *bufio.Writer) {
	fmt.Fprintln(out, f.Name)
	digits := len(fmt.Sprint(len(f.lines)))
	notes := f.Notes
	for i, line := range f.lines {
		number := i + 1
		text := expandTabs(line)
		numbered := fmt.Sprintf("%*d │ %s", digits, number, text)
		fmt.Fprintln(out, strings.TrimRight(numbered, " "))

		indent := len(text) - len(strings.TrimLeft(text, " "))
		margin := fmt.Sprintf("%*s │ %*s", digits, "", indent, "")
		for len(notes) > 0 && notes[0].Line == number {
			n := notes[0]
			notes = notes[1:]
			fmt.Fprintf(out, "%s▸ %s: %s\n", margin, n.Kind, n.Text)
			for _, detail := range n.Details {
				fmt.Fprintf(out, "%s    %s\n", margin, detail)
			}
		}
	}
}

// WriteJSON writes the report without the source.
func (r *Report) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(r)
}

func expandTabs(line string) string { return strings.ReplaceAll(line, "\t", "    ") }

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
		fmt.Fprintln(out, file.Name)
		digits, notes := len(fmt.Sprint(len(file.lines))), file.Notes
		for n, line := range file.lines {
			text := expandTabs(line)
			fmt.Fprintln(out, strings.TrimRight(fmt.Sprintf("%*d │ %s", digits, n+1, text), " "))
			margin := fmt.Sprintf("%*s │ %*s", digits, "", len(text)-len(strings.TrimLeft(text, " ")), "")
			for ; len(notes) > 0 && notes[0].Line == n+1; notes = notes[1:] {
				fmt.Fprintf(out, "%s▸ %s: %s\n", margin, notes[0].Kind, notes[0].Text)
				for _, detail := range notes[0].Details {
					fmt.Fprintf(out, "%s    %s\n", margin, detail)
				}
			}
		}
	}
	for _, l := range r.Listings {
		fmt.Fprintf(out, "\n%s of %s\n\n%s", l.Form, l.Func, l.Text)
	}
	return out.Flush()
}

// WriteJSON writes the report without the source.
func (r *Report) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(r)
}

func expandTabs(line string) string { return strings.ReplaceAll(line, "\t", "    ") }

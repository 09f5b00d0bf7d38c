package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// complete is told of each key that the editor has no use for.
func (t *terminal) complete(line string, pos int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	before, addition := line[:pos], "    "
	if strings.TrimSpace(before) != "" {
		word, names := t.candidates(before)
		if addition = strings.TrimPrefix(commonPrefix(names), word); addition == "" && len(names) > 1 {
			fmt.Fprint(t.editor, columns(names, t.width))
		}
	}
	return before + addition + line[pos:], pos + len(addition), true
}

// candidates returns the word that text ends in, and what it could become.
func (c *Console) candidates(text string) (word string, names []string) {
	name, rest := cutCommand(text)
	switch {
	case name == "" || c.pending != "":
		rest = text
	case !strings.Contains(strings.TrimLeft(text, " "), " "):
		word = strings.TrimSpace(text)
		for _, cmd := range commands() {
			if strings.HasPrefix(":"+cmd.name, word) {
				names = append(names, ":"+cmd.name+" ")
			}
		}
		return word, names
	case !takesCode(name):
		return goFiles(strings.TrimSpace(rest))
	}
	return c.session.Complete(context.Background(), rest)
}

// goFiles completes the name of a Go file, or of a directory on the way to one.
func goFiles(path string) (word string, names []string) {
	dir, word := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Join(dir, "."))
	for _, e := range entries {
		switch name := e.Name(); {
		case !strings.HasPrefix(name, word) || word == "" && name[0] == '.':
		case e.IsDir():
			names = append(names, name+"/")
		case strings.HasSuffix(name, ".go"):
			names = append(names, name)
		}
	}
	return word, names
}

func commonPrefix(names []string) string {
	if len(names) == 0 {
		return ""
	}
	prefix := names[0]
	for _, name := range names {
		for !strings.HasPrefix(name, prefix) {
			_, size := utf8.DecodeLastRuneInString(prefix)
			prefix = prefix[:len(prefix)-size]
		}
	}
	return prefix
}

// columns lays names out in rows that fit the screen.
func columns(names []string, width int) string {
	cell := 0
	for _, name := range names {
		cell = max(cell, utf8.RuneCountInString(name)+2)
	}
	var text strings.Builder
	for row := range slices.Chunk(names, max(width/cell, 1)) {
		for _, name := range row[:len(row)-1] {
			fmt.Fprintf(&text, "%-*s", cell, name)
		}
		fmt.Fprintln(&text, row[len(row)-1])
	}
	return text.String()
}

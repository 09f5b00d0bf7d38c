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

// complete is the editor's AutoCompleteCallback, which gets each key that the editor
// has no use for. Tab indents at the start of a line. Elsewhere it adds what all the
// candidates have in common, or lists them if that is nothing.
func (t *terminal) complete(line string, pos int, key rune) (newLine string, newPos int, ok bool) {
	if key != '\t' {
		return "", 0, false
	}
	before, after := line[:pos], line[pos:]
	addition := indent
	if strings.TrimSpace(before) != "" {
		word, names := t.candidates(before)
		addition = strings.TrimPrefix(commonPrefix(names), word)
		if addition == "" && len(names) > 1 {
			fmt.Fprint(t.editor, columns(names, t.width))
		}
	}
	return before + addition + after, pos + len(addition), true
}

// indent stands for a tab, which the editor would take to be one column wide.
const indent = "    "

// candidates returns the word that text ends in, and what it could become.
func (c *Console) candidates(text string) (word string, names []string) {
	name, operand := cutCommand(text)
	if name == "" || c.pending != "" {
		return c.session.Complete(context.Background(), text)
	}
	nameIsFinished := strings.Contains(strings.TrimLeft(text, " "), " ")
	switch {
	case !nameIsFinished:
		word = strings.TrimSpace(text)
		return word, completeCommand(word)
	case takesCode(name):
		return c.session.Complete(context.Background(), operand)
	}
	return completeFile(strings.TrimSpace(operand))
}

// completeCommand returns the commands that start with word, colon included.
func completeCommand(word string) (names []string) {
	for _, cmd := range commands() {
		if strings.HasPrefix(":"+cmd.name, word) {
			names = append(names, ":"+cmd.name+" ")
		}
	}
	return names
}

// completeFile completes the name of a Go file, or of a directory on the way to one.
func completeFile(path string) (word string, names []string) {
	dir, word := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Join(dir, "."))
	for _, e := range entries {
		name := e.Name()
		isHidden := word == "" && name[0] == '.'
		if isHidden || !strings.HasPrefix(name, word) {
			continue
		}
		switch {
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
	const gap = 2
	cellWidth := 0
	for _, name := range names {
		cellWidth = max(cellWidth, utf8.RuneCountInString(name)+gap)
	}
	var text strings.Builder
	perRow := max(width/cellWidth, 1)
	for row := range slices.Chunk(names, perRow) {
		for _, name := range row[:len(row)-1] {
			fmt.Fprintf(&text, "%-*s", cellWidth, name)
		}
		fmt.Fprintln(&text, row[len(row)-1])
	}
	return text.String()
}

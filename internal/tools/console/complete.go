package console

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Complete returns the word that text ends in, and what it could become. The text is all
// that comes before the cursor, and may have commands in it. It runs nothing.
func (c *Console) Complete(ctx context.Context, text string) (word string, names []string) {
	// splitInputs drops blank lines, so the last line is given something to keep it.
	const cursor = "x"
	inputs := splitInputs(text + cursor)
	text = strings.TrimSuffix(inputs[len(inputs)-1], cursor+"\n")

	name, operand := cutCommand(text)
	if name == "" {
		return c.session.Complete(ctx, text)
	}
	nameIsFinished := strings.ContainsAny(strings.TrimLeft(text, " \t"), " \t\n")
	if !nameIsFinished {
		word = strings.TrimSpace(text)
		return word, completeCommand(word)
	}
	cmd, _ := findCommand(name)
	switch cmd.operand {
	case "FILE":
		return completeFile(strings.TrimSpace(operand))
	case "", "MODULE":
		return "", nil
	}
	return c.session.Complete(ctx, operand)
}

// completeCommand returns the commands that start with word, colon included.
func completeCommand(word string) (names []string) {
	for _, cmd := range commands() {
		// A command that overwrites has to be typed out.
		if strings.HasPrefix(":"+cmd.name, word) && !strings.HasSuffix(cmd.name, "!") {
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

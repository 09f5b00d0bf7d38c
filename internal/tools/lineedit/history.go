package lineedit

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/graftgo/graft/internal/tools/repl"
)

// A History has the inputs of this run and of earlier ones.
//
// Its file is text. An input starts on a line of its own, and a tab comes before each of its further
// lines. That is version 2 of the format. Version 1 had no further lines, and never a tab, so a file
// of version 1 is also one of version 2, and REPLs of both kinds can share it.
//
// The file is never rewritten. Each input is appended at once, in one write, so neither a crash
// nor a second REPL loses any. If the file cannot be used, the history is that of this run alone.
type History struct {
	file   string
	inputs []string // the oldest first
}

// HistoryFile returns where the history is kept, or "" for nowhere.
func HistoryFile() string {
	if name, set := os.LookupEnv("GRAFT_HISTORY"); set {
		return name
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "graft", "history")
}

// OpenHistory reads the named file, which need not exist.
func OpenHistory(file string) *History {
	data, _ := os.ReadFile(file)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	var entries [][]string
	for line := range strings.SplitSeq(printable(text), "\n") {
		rest, continues := strings.CutPrefix(line, "\t")
		switch last := len(entries) - 1; {
		case continues && last >= 0:
			entries[last] = append(entries[last], rest)
		case !isBlank(line):
			entries = append(entries, []string{line})
		}
	}

	h := &History{file: file}
	for len(entries) > 0 {
		input, n := firstInput(entries)
		h.inputs = append(h.inputs, input)
		entries = entries[n:]
	}
	return h
}

// firstInput returns the input that entries start with, and how many of them it takes.
//
// Version 1 has an entry for each line. Those of one input are joined again if the result
// parses. Otherwise the user may have dropped the input halfway, and they stay apart.
func firstInput(entries [][]string) (input string, n int) {
	const maxLines = 200 // bounds the work for an input that never ends
	first := strings.Join(entries[0], "\n")
	input = first
	for n = 1; n < min(len(entries), maxLines) && len(entries[n-1]) == 1 && repl.Incomplete(input); n++ {
		input += "\n" + strings.Join(entries[n], "\n")
	}
	if n > 1 && !repl.Parses(input) {
		return first, 1
	}
	return input, n
}

// Add appends an input, unless it is blank or repeats the one before.
func (h *History) Add(input string) {
	input = strings.TrimSpace(input)
	isRepeat := len(h.inputs) > 0 && h.inputs[len(h.inputs)-1] == input
	if isRepeat || input == "" {
		return
	}
	h.inputs = append(h.inputs, input)
	if h.file == "" {
		return
	}

	os.MkdirAll(filepath.Dir(h.file), 0o700)
	f, err := os.OpenFile(h.file, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	entry := strings.ReplaceAll(input, "\n", "\n\t") + "\n"
	if lacksFinalNewline(f) {
		entry = "\n" + entry
	}
	f.WriteString(entry)
}

func lacksFinalNewline(f *os.File) bool {
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = f.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

// A historySource shows a History to the library.
type historySource struct{ *History }

func (s historySource) Len() int  { return len(s.inputs) }
func (s historySource) Dump() any { return s.inputs }

// Write leaves the adding to [Editor.Read], as the library would stop at the history-size of an .inputrc.
func (s historySource) Write(string) (int, error) { return len(s.inputs), nil }

func (s historySource) GetLine(i int) (string, error) {
	if i < 0 || i >= len(s.inputs) {
		return "", errors.New("no such input")
	}
	return s.inputs[i], nil
}

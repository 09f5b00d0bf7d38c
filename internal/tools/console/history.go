package console

import (
	"os"
	"path/filepath"
	"strings"
)

const maxHistory = 1000

// A history is a term.History that lasts from one run to the next. Each line is
// appended to the file at once, so neither a crash nor a second REPL loses any.
// If the file cannot be used, the history is that of this run alone.
type history struct {
	file  string
	lines []string // the oldest first
}

// historyFile returns where the history is kept, or "" for nowhere.
func historyFile() string {
	if name, set := os.LookupEnv("GRAFT_HISTORY"); set {
		return name
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "graft", "history")
}

func openHistory(file string) *history {
	text, _ := os.ReadFile(file)
	h := &history{file, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })}
	if len(h.lines) > 2*maxHistory {
		h.lines = h.lines[len(h.lines)-maxHistory:]
		os.WriteFile(file, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600)
	}
	return h
}

func (h *history) Len() int        { return len(h.lines) }
func (h *history) At(i int) string { return h.lines[len(h.lines)-1-i] }

func (h *history) Add(line string) {
	line = strings.ReplaceAll(line, "\t", "    ") // the editor takes a tab for one column
	if strings.TrimSpace(line) == "" || h.Len() > 0 && h.At(0) == line {
		return
	}
	if h.lines = append(h.lines, line); h.file == "" {
		return
	}
	os.MkdirAll(filepath.Dir(h.file), 0o700)
	if f, err := os.OpenFile(h.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		f.WriteString(line + "\n")
		f.Close()
	}
}

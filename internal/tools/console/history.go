package console

import (
	"os"
	"path/filepath"
	"strings"
)

// maxHistory is how many lines are left when the file is trimmed.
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

// openHistory reads a file with one entry to a line. It trims the file only once that
// is twice as long as it need be, so that most runs just append.
func openHistory(file string) *history {
	text, _ := os.ReadFile(file)
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if len(lines) > 2*maxHistory {
		lines = lines[len(lines)-maxHistory:]
		os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
	}
	return &history{file: file, lines: lines}
}

func (h *history) Len() int        { return len(h.lines) }
func (h *history) At(i int) string { return h.lines[len(h.lines)-1-i] }

func (h *history) Add(line string) {
	line = strings.ReplaceAll(line, "\t", indent)
	isRepeat := h.Len() > 0 && h.At(0) == line
	if isRepeat || strings.TrimSpace(line) == "" {
		return
	}
	h.lines = append(h.lines, line)
	if h.file == "" {
		return
	}
	os.MkdirAll(filepath.Dir(h.file), 0o700)
	f, err := os.OpenFile(h.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	f.WriteString(line + "\n")
	f.Close()
}

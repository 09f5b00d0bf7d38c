package lineedit

import (
	"errors"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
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
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	text = printable(strings.ReplaceAll(text, "\r", "\n"))

	// A character that printable has removed stands in for the line breaks within an entry.
	const lineBreak = "\x00"
	entries := strings.Split(strings.ReplaceAll(text, "\n\t", lineBreak), "\n")
	entries = slices.DeleteFunc(entries, isBlank)
	for i, entry := range entries {
		entries[i] = strings.ReplaceAll(entry, lineBreak, "\n")
	}
	return &History{file: file, inputs: joinLines(entries)}
}

// These bound the work of joinLines, so that a REPL starts quickly whatever its history.
const (
	maxJoined = 3000 // the latest entries are looked at; version 1 cut a file back once it had 2,000
	maxLines  = 200  // of one input
)

// joinLines makes inputs of the entries of a file, in place. Version 1 has an entry for each line.
// Those of one input are joined again if the result parses. Otherwise the user may have dropped
// the input halfway, and they stay apart.
func joinLines(entries []string) []string {
	old := max(len(entries)-maxJoined, 0)
	inputs, rest := entries[:old], entries[old:]
	for len(rest) > 0 {
		n := linesOfInput(rest[:min(len(rest), maxLines)])
		inputs = append(inputs, strings.Join(rest[:n], "\n"))
		rest = rest[n:]
	}
	return inputs
}

// linesOfInput returns how many entries make up the input that the first one starts.
func linesOfInput(entries []string) int {
	if whole := slices.IndexFunc(entries, func(e string) bool { return strings.Contains(e, "\n") }); whole >= 0 {
		entries = entries[:whole] // version 2 wrote that
	}
	if len(entries) < 2 || !repl.Incomplete(entries[0]) {
		return 1
	}
	input := firstInput(strings.Join(entries, "\n"))
	if input == "" || !repl.Parses(input) {
		return 1
	}
	return strings.Count(input, "\n") + 1
}

// firstInput returns text up to the first line that ends a statement outside brackets, or "" if none does.
func firstInput(text string) string {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, 0)
	depth := 0
	for {
		pos, tok, literal := s.Scan()
		switch tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		case token.SEMICOLON:
			if depth <= 0 && literal == "\n" {
				return text[:file.Offset(pos)]
			}
		case token.EOF:
			return ""
		}
	}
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

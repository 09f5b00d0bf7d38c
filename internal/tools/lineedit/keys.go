package lineedit

import (
	"fmt"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reeflective/readline/inputrc"
	"golang.org/x/term"
)

// bindKeys replaces commands by their names, so that the bindings of the user's .inputrc reach the new ones.
func (e *Editor) bindKeys() {
	e.builtin = maps.Clone(e.shell.Keymap.Commands())
	commands := maps.Clone(e.builtin)
	maps.Copy(commands, map[string]func(){
		"self-insert":           e.insertKey,
		"accept-line":           e.enter,
		"accept-input":          e.accept,
		"complete":              e.tab,
		"bracketed-paste-begin": e.paste,
		"previous-history":      e.builtin["up-line-or-history"],
		"next-history":          e.builtin["down-line-or-history"],
		"insert-comment":        func() {},
	})
	e.addSearch(commands)
	for name, command := range commands {
		commands[name] = func() { e.safely(command) }
	}
	e.shell.Keymap.Register(commands)
	e.shell.PasteTransformer = e.cleanPaste

	for keys, command := range map[string]string{
		string(inputrc.Enmeta('\r')): "accept-input", // Alt-Enter
		"\x1b[3~":                    "delete-char",
		"\x1b[1~":                    "beginning-of-line",
		"\x1b[4~":                    "end-of-line",
	} {
		e.shell.Config.Bind("emacs", keys, command, false)
	}
}

// safely runs a command, and undoes it if it panics, as the library's transpose-words does
// for some inputs. A key must not cost the user the session.
func (e *Editor) safely(command func()) {
	before, after := e.around()
	defer func() {
		if cause := recover(); cause != nil {
			e.set(before, after)
			e.shell.Hint.SetTemporary(fmt.Sprint("that key has failed: ", cause))
		}
	}()
	command()
}

// around returns the input, cut at the cursor.
func (e *Editor) around() (before, after string) {
	input := *e.shell.Line()
	cursor := min(e.shell.Cursor().Pos(), len(input))
	return string(input[:cursor]), string(input[cursor:])
}

// set replaces the input, and puts the cursor between its two parts.
func (e *Editor) set(before, after string) {
	e.shell.Line().Set([]rune(before + after)...)
	e.shell.Cursor().Set(utf8.RuneCountInString(before))
}

// lastLine cuts text at the start of its last line.
func lastLine(text string) (above, line string) {
	start := strings.LastIndexByte(text, '\n') + 1
	return text[:start], text[start:]
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// insertKey inserts a character, which may be several runes. The library's own
// command would keep only the first, and move the cursor by its width.
func (e *Editor) insertKey() {
	e.shell.History.SkipSave()
	key := string(e.shell.Keys.Caller())
	if key == "\r\n" { // Unicode counts it as one character
		e.enter()
		return
	}
	key = printable(key)
	before, after := e.around()
	before += key

	// A closing bracket, and a label of a switch, go out to the line that opened the block.
	above, line := lastLine(before)
	line = strings.TrimLeft(line, " \t")
	if slices.Contains([]string{")", "]", "}", "case ", "default:"}, line) {
		if indent, isCode := indentation(above); isCode {
			before = above + strings.TrimSuffix(indent, "\t") + line
		}
	}
	e.set(before, after)
}

// printable returns text without the characters that a terminal would obey.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\uFEFF' {
			return -1
		}
		return r
	}, text)
}

// indentation returns the indentation of a line that follows text: one tab more than the line that
// has the innermost open bracket. It reports false inside a raw string or a comment, where a tab would be content.
func indentation(text string) (indent string, ok bool) {
	ok = true
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), func(_ token.Position, msg string) {
		if msg == "raw string literal not terminated" || msg == "comment not terminated" {
			ok = false
		}
	}, 0)

	var open []int // offsets
	for pos, tok, _ := s.Scan(); tok != token.EOF; pos, tok, _ = s.Scan() {
		switch tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			open = append(open, file.Offset(pos))
		case token.RPAREN, token.RBRACK, token.RBRACE:
			open = open[:max(len(open)-1, 0)]
		}
	}
	if !ok || len(open) == 0 {
		return "", ok
	}
	_, line := lastLine(text[:open[len(open)-1]])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))] + "\t", true
}

// enter ends the input if it is complete and the cursor is in its last line. Otherwise it starts a line.
func (e *Editor) enter() {
	before, after := e.around()
	inLastLine := !strings.Contains(strings.TrimRight(after, " \t\n"), "\n")
	if inLastLine && !e.Incomplete(before+after) {
		e.accept()
		return
	}
	indent, isCode := indentation(before)
	if above, line := lastLine(before); isCode && isBlank(line) {
		before = above // an empty line keeps no indentation
	}
	e.set(before+"\n"+indent, after)
}

// accept ends the input as it is.
func (e *Editor) accept() {
	e.shell.Display.Refresh() // a paste has not been drawn yet
	e.builtin["accept-line"]()
}

// paste inserts pasted text as it is. If that ends the input with a newline, it acts as Enter.
func (e *Editor) paste() {
	e.builtin["bracketed-paste-begin"]()
	before, after := e.around()
	if e.pasteEnded && after == "" && !e.Incomplete(before) {
		e.set(strings.TrimSuffix(before, "\n"), "")
		e.accept()
	}
	e.pasteEnded = false
}

func (e *Editor) cleanPaste(text string) string {
	e.pasteEnded = strings.HasSuffix(text, "\n")
	return printable(text)
}

// tab indents at the start of a line. Elsewhere it adds what all the candidates
// have in common, or lists them if that is nothing.
func (e *Editor) tab() {
	before, after := e.around()
	_, line := lastLine(before)
	_, isCode := indentation(before)
	if isBlank(line) || !isCode {
		e.set(before+"\t", after)
		return
	}
	word, names := e.Complete(before)
	addition := strings.TrimPrefix(commonPrefix(names), word)
	e.set(before+addition, after)
	if addition == "" && len(names) > 1 {
		width, _, _ := term.GetSize(int(e.screen.Fd()))
		e.printBelow(columns(names, width))
	}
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

package console

import (
	"bufio"
	"io"
)

const (
	ctrlC      = 3
	endAndSend = "\x05\r" // Ctrl-E, Enter

	// In bracketed paste mode, the terminal sends these around pasted text.
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// A keyboard stands between the terminal and the line editor, and feeds the editor one
// key at a time. It notes two things that the editor does not tell: that Ctrl-C, which
// the editor would take for the end of input, has cancelled the line, and whether a
// paste goes on after the line.
type keyboard struct {
	in        *bufio.Reader
	ready     string // translated, but not yet read by the editor
	recent    string // the last few bytes, enough to recognise pasteStart and pasteEnd
	cancelled bool
	pasting   bool
}

func newKeyboard(r io.Reader) *keyboard { return &keyboard{in: bufio.NewReader(r)} }

func (k *keyboard) Read(p []byte) (int, error) {
	if k.ready == "" {
		b, err := k.in.ReadByte()
		if err != nil {
			return 0, err
		}
		k.ready = k.translate(b)
	}
	n := copy(p, k.ready)
	k.ready = k.ready[n:]
	return n, nil
}

// translate returns what the editor is to get for the next byte from the terminal.
func (k *keyboard) translate(b byte) string {
	key := string([]byte{b})
	k.recent += key
	if len(k.recent) > len(pasteStart) {
		k.recent = k.recent[1:]
	}
	switch {
	case k.recent == pasteStart:
		k.pasting = true
	case k.recent == pasteEnd:
		k.pasting = false
	case b == ctrlC && !k.pasting:
		k.cancelled = true
		return endAndSend
	case b == '\r' || b == '\n':
		if b == '\r' {
			k.skip("\n") // CRLF ends one line, not two
		}
		// If a paste ends in a newline, end the paste first. Then the line is known
		// to be its last, and the input runs without another Enter.
		if k.pasting && k.skip(pasteEnd) {
			k.pasting = false
			return pasteEnd + "\r"
		}
	}
	return key
}

// skip takes text if that comes next. It waits to find out only during a paste,
// when more is sure to come.
func (k *keyboard) skip(text string) bool {
	if !k.pasting && k.in.Buffered() < len(text) {
		return false
	}
	if next, _ := k.in.Peek(len(text)); string(next) != text {
		return false
	}
	k.in.Discard(len(text))
	return true
}

// takeCancelled reports whether Ctrl-C ended the latest line, and forgets it.
func (k *keyboard) takeCancelled() bool {
	cancelled := k.cancelled
	k.cancelled = false
	return cancelled
}

package console

import (
	"bufio"
	"io"
)

const (
	ctrlC      = 3
	endAndSend = "\x05\r" // Ctrl-E, Enter
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// A keyboard feeds the editor one key at a time, and notes two things that the
// editor does not tell: that Ctrl-C, which it would take for the end of input, has
// dropped the line, and whether a paste goes on after the line.
type keyboard struct {
	in      *bufio.Reader
	ready   string
	recent  string // the last few bytes
	dropped bool
	pasting bool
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

func (k *keyboard) translate(b byte) string {
	key := string([]byte{b})
	k.recent = k.recent[max(len(k.recent)+1-len(pasteStart), 0):] + key
	switch {
	case k.recent == pasteStart || k.recent == pasteEnd:
		k.pasting = k.recent == pasteStart
	case b == ctrlC && !k.pasting:
		k.dropped = true
		return endAndSend
	case b == '\r' || b == '\n':
		if b == '\r' {
			k.skip("\n")
		}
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

// takeDropped reports whether Ctrl-C ended the latest line.
func (k *keyboard) takeDropped() bool {
	dropped := k.dropped
	k.dropped = false
	return dropped
}

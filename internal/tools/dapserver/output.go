package dapserver

import (
	"bytes"
	"crypto/rand"
	"os"
	"unicode/utf8"
)

// An outputPipe carries one of a program's streams to a function.
//
// The user must see what the program has printed before hearing that it has stopped. There is no
// portable way to ask whether a pipe is empty, and its end may never come, as the program's own
// children can hold it open. So flush sends a marker through it.
type outputPipe struct {
	writer  *os.File
	reader  *os.File
	marker  []byte
	flushed chan struct{}
}

func newOutputPipe(emit func(text string)) (*outputPipe, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &outputPipe{
		writer:  writer,
		reader:  reader,
		marker:  []byte("\x00" + rand.Text()),
		flushed: make(chan struct{}),
	}
	go p.copy(emit)
	return p, nil
}

// flush returns when all that has been written so far has been emitted.
func (p *outputPipe) flush() {
	if _, err := p.writer.Write(p.marker); err == nil {
		<-p.flushed
	}
}

func (p *outputPipe) close() {
	p.writer.Close()
	p.reader.Close()
}

func (p *outputPipe) copy(emit func(text string)) {
	defer close(p.flushed)
	emitSome := func(text []byte) {
		if len(text) > 0 {
			emit(string(text))
		}
	}
	var pending []byte
	buffer := make([]byte, 64<<10)
	for {
		n, err := p.reader.Read(buffer)
		if err != nil {
			return
		}
		pending = append(pending, buffer[:n]...)
		if before, after, found := bytes.Cut(pending, p.marker); found {
			emitSome(before)
			pending = after
			p.flushed <- struct{}{}
		}
		whole := p.wholeLength(pending)
		emitSome(pending[:whole])
		pending = pending[whole:]
	}
}

// wholeLength returns the length of text without the beginning of a marker or of a character at its end.
func (p *outputPipe) wholeLength(text []byte) int {
	for i := max(len(text)-len(p.marker), 0); i < len(text); i++ {
		if bytes.HasPrefix(p.marker, text[i:]) || !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}

// Package outpipe carries what a program prints to a function, for the tools that pass it on in messages.
package outpipe

import (
	"bytes"
	"crypto/rand"
	"os"
	"sync"
	"unicode/utf8"
)

// A Pipe carries one stream, and never cuts it inside a character. It is safe for concurrent use.
//
// The user must see what the program has printed before hearing of what it did next. There is no
// portable way to ask whether a pipe is empty, and its end may never come, as the program's own
// children can hold it open. So Flush sends a marker through it.
type Pipe struct {
	Writer *os.File // for the program

	reader   *os.File
	marker   []byte
	flushing sync.Mutex // there is one marker in the pipe at most
	flushed  chan struct{}
}

// New returns a pipe that calls emit, on a goroutine of its own, as text arrives.
func New(emit func(text string)) (*Pipe, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &Pipe{
		Writer:  writer,
		reader:  reader,
		marker:  []byte("\x00" + rand.Text()),
		flushed: make(chan struct{}),
	}
	go p.copy(emit)
	return p, nil
}

// Flush returns when all that has been written so far has been emitted.
func (p *Pipe) Flush() {
	p.flushing.Lock()
	defer p.flushing.Unlock()
	if _, err := p.Writer.Write(p.marker); err == nil {
		<-p.flushed
	}
}

// Close drops what has not been emitted yet.
func (p *Pipe) Close() {
	p.Writer.Close()
	p.reader.Close()
}

func (p *Pipe) copy(emit func(text string)) {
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
func (p *Pipe) wholeLength(text []byte) int {
	for i := max(len(text)-len(p.marker), 0); i < len(text); i++ {
		if bytes.HasPrefix(p.marker, text[i:]) || !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}

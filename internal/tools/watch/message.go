package watch

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/process/image"
	"github.com/graftgo/graft/internal/process/link"
)

// The supervisor sends the program, and then requests, each of which gets a reply. Both ends
// are the same executable, so there is no version to agree on.

// A Program is the first message.
type Program struct {
	Flat  *image.Flat
	Notes []byte // whatever else the command needs to start it
}

// A request has a patch, or else asks which of some functions are running and which of some words are set.
type request struct {
	funcs, words []object.SymbolID

	flat      *image.Flat
	redirects []object.Redirect
	moves     []object.LineMove
}

type reply struct {
	engine.Inspection
	failure string
}

func transferProgram(s *wire.Stream, p *Program) {
	transferFlat(s, &p.Flat)
	s.Blob(&p.Notes)
}

func transferRequest(s *wire.Stream, r *request) {
	wire.Array(s, &r.funcs)
	wire.Array(s, &r.words)
	transferFlat(s, &r.flat)
	wire.Array(s, &r.redirects)
	wire.List(s, &r.moves, func(s *wire.Stream, m *object.LineMove) {
		s.Text(&m.File)
		wire.Array(s, &m.Steps)
	})
}

func transferReply(s *wire.Stream, r *reply) {
	wire.Array(s, &r.Running)
	wire.Array(s, &r.UnderMain)
	wire.Array(s, &r.Set)
	s.Text(&r.failure)
}

// transferFlat transfers an object with its content, or nil.
func transferFlat(s *wire.Stream, flat **image.Flat) {
	present := *flat != nil
	s.Flag(&present)
	if !present {
		return
	}
	if s.Reading() {
		*flat = new(image.Flat)
	}
	image.TransferFlat(s, *flat)
	chunks := (*flat).Unit.Chunks
	for i := range chunks {
		content, _ := chunks[i].Content.(link.Bytes)
		s.Blob((*[]byte)(&content))
		chunks[i].Content = content
	}
}

// send writes a message after its length.
func send[T any](w io.Writer, message *T, transfer func(*wire.Stream, *T)) error {
	data := wire.Encode(message, transfer)
	if err := binary.Write(w, binary.NativeEndian, uint64(len(data))); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}

func receive[T any](r io.Reader, transfer func(*wire.Stream, *T)) (*T, error) {
	var size uint64
	if err := binary.Read(r, binary.NativeEndian, &size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	message, ok := wire.Decode(data, transfer)
	if !ok {
		return nil, errors.New("malformed message")
	}
	return message, nil
}

package formats

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerJSON) }

func registerJSON() {
	guard.Register(guard.Funcs{"encoding/json.NewDecoder": guard.Fixed(newJSONDecoder)})
}

func newJSONDecoder(r io.Reader) *json.Decoder { return json.NewDecoder(&decoderSource{Reader: r}) }

// A decoderSource stops a decoder before a value without end uses up the memory. The decoder holds
// a whole value in one buffer. It reads into the free part of that, and doubles it when it is full.
type decoderSource struct {
	io.Reader
	widest  int  // the most that the decoder has asked for, which is at least half of its buffer
	cleared bool // there has been room for that buffer to double
}

func (s *decoderSource) Read(p []byte) (int, error) {
	if len(p) > s.widest {
		s.widest = len(p)
		s.cleared = false
	}
	n, err := s.Reader.Read(p)
	isFull := len(p)-n < bytes.MinRead && err == nil
	if isFull && !s.cleared {
		guard.MakeRoom(4 * int64(s.widest))
		s.cleared = true
	}
	return n, err
}

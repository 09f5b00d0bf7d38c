package formats

import (
	"encoding/json"
	"io"

	"github.com/graftgo/graft/internal/process/guard"
)

func newJSONDecoder(r io.Reader) *json.Decoder { return json.NewDecoder(&decoderSource{Reader: r}) }

// A decoderSource stops a decoder before a value without end uses up the memory. The decoder holds a whole
// value in one buffer, and reads into the free part of that. It doubles the buffer when that is full or, in Go 1.27, three quarters full.
type decoderSource struct {
	io.Reader
	widest int // the most that the decoder has asked for, which is at least half of its buffer
	askAt  int // how little must be free for the next doubling to be asked for
}

func (s *decoderSource) Read(p []byte) (int, error) {
	if len(p) > s.widest {
		s.widest = len(p)
		s.askAt = len(p) / 2
	}
	n, err := s.Reader.Read(p)
	if free := len(p) - n; free <= s.askAt && err == nil {
		guard.MakeRoom(4 * int64(s.widest))
		s.askAt = free/2 - 1 // The answer may not hold until the buffer is full.
	}
	return n, err
}

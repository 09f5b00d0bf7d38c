// Package codec writes an [object.Object] as bytes, and reads it back.
//
// The bytes are a mark, a checksum, and the fields in the order of their
// declarations. Numbers are varints, and a string or a list follows its length.
// The format belongs to one build of Graft: nothing is kept compatible.
//
// One function for each type describes both directions, so they cannot disagree.
package codec

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

const (
	mark       = "graft object\n"
	headerSize = len(mark) + crc32.Size
)

// ErrDamaged is the error for bytes that Encode did not write.
var ErrDamaged = errors.New("not a whole object")

// Encode returns the bytes of obj. Equal objects give equal bytes.
func Encode(obj *object.Object) []byte {
	s := &stream{bytes: make([]byte, headerSize)}
	s.object(obj)
	copy(s.bytes, mark)
	binary.LittleEndian.PutUint32(s.bytes[len(mark):], crc32.ChecksumIEEE(s.bytes[headerSize:]))
	return s.bytes
}

// Decode returns the object that Encode made data from. Its strings and its code
// are parts of data, which must not change afterwards.
func Decode(data []byte) (*object.Object, error) {
	if len(data) < headerSize || string(data[:len(mark)]) != mark {
		return nil, ErrDamaged
	}
	if binary.LittleEndian.Uint32(data[len(mark):]) != crc32.ChecksumIEEE(data[headerSize:]) {
		return nil, ErrDamaged
	}
	s := &stream{bytes: data[headerSize:], reading: true}
	obj := new(object.Object)
	s.object(obj)
	if s.overrun || len(s.bytes) > 0 {
		return nil, ErrDamaged
	}
	return obj, nil
}

// A stream is bytes that are being appended to, or else read from the front.
type stream struct {
	bytes   []byte
	reading bool
	overrun bool // it has been read past its end, and gives zeros from then on
}

type integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint8 | ~uint32
}

func number[T integer](s *stream, n *T) {
	if !s.reading {
		s.bytes = binary.AppendVarint(s.bytes, int64(*n))
		return
	}
	value, size := binary.Varint(s.bytes)
	if size <= 0 {
		s.fail()
		return
	}
	*n = T(value)
	s.bytes = s.bytes[size:]
}

func (s *stream) fail() {
	s.overrun = true
	s.bytes = nil
}

func (s *stream) flag(b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	number(s, &n)
	if s.reading {
		*b = n != 0
	}
}

// length transfers the length of something that takes at least a byte for each element.
func (s *stream) length(n int) int {
	number(s, &n)
	if s.reading && (n < 0 || n > len(s.bytes)) {
		s.fail()
		return 0
	}
	return n
}

func (s *stream) blob(b *[]byte) {
	n := s.length(len(*b))
	switch {
	case !s.reading:
		s.bytes = append(s.bytes, *b...)
	case n > 0:
		*b = s.bytes[:n:n]
		s.bytes = s.bytes[n:]
	}
}

func (s *stream) text(text *string) {
	// Neither direction writes to these bytes.
	b := unsafe.Slice(unsafe.StringData(*text), len(*text))
	s.blob(&b)
	if s.reading {
		*text = unsafe.String(unsafe.SliceData(b), len(b))
	}
}

func list[T any](s *stream, elems *[]T, transfer func(*stream, *T)) {
	n := s.length(len(*elems))
	if s.reading && n > 0 {
		*elems = make([]T, n)
	}
	for i := range *elems {
		transfer(s, &(*elems)[i])
	}
}

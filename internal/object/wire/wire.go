// Package wire turns plain data into bytes and back, for what Graft keeps in its cache.
//
// A [Stream] either writes or reads, and each of its operations takes a pointer. So one
// function for each type describes both directions, and they cannot disagree:
//
//	func point(s *wire.Stream, p *Point) {
//		wire.Number(s, &p.X)
//		s.Text(&p.Label)
//	}
//
// Numbers are varints, and a string or a list follows its length. The bytes belong to one
// build of Graft: nothing is kept compatible.
package wire

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// A Stream is bytes that are being appended to, or else read from the front.
type Stream struct {
	bytes   []byte
	reading bool
	overrun bool // it has been read past its end, and gives zeros from then on

	// The strings that Name has transferred: a writer has their numbers, and a reader the list.
	numbers map[string]int
	names   []string
}

// Writer returns a stream that appends to prefix.
func Writer(prefix []byte) *Stream { return &Stream{bytes: prefix} }

// Reader returns a stream that reads data. The strings and blobs that it gives are parts of
// data, which must not change afterwards.
func Reader(data []byte) *Stream { return &Stream{bytes: data, reading: true} }

// Encode returns the bytes that transfer writes for value.
func Encode[T any](value *T, transfer func(*Stream, *T)) []byte {
	s := Writer(nil)
	transfer(s, value)
	return s.bytes
}

// Decode reads a value that Encode has written. It reports false if data is shorter or longer than that.
func Decode[T any](data []byte, transfer func(*Stream, *T)) (*T, bool) {
	s := Reader(data)
	value := new(T)
	transfer(s, value)
	return value, s.AtEnd()
}

// Reading reports whether s fills in what it is given.
func (s *Stream) Reading() bool { return s.reading }

// Bytes returns what has been written, or what is left to read.
func (s *Stream) Bytes() []byte { return s.bytes }

// AtEnd reports whether a reader has read exactly its bytes.
func (s *Stream) AtEnd() bool { return !s.overrun && len(s.bytes) == 0 }

// An Integer is what [Number] can transfer.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Number transfers an integer.
func Number[T Integer](s *Stream, n *T) {
	if !s.reading {
		s.bytes = binary.AppendVarint(s.bytes, int64(*n))
		return
	}
	// Most numbers are small and not negative. Those take one byte, which has twice their value.
	if b := s.bytes; len(b) > 0 && b[0]&0x81 == 0 {
		*n = T(b[0] >> 1)
		s.bytes = b[1:]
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

func (s *Stream) fail() {
	s.overrun = true
	s.bytes = nil
}

// Flag transfers a bool.
func (s *Stream) Flag(b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	Number(s, &n)
	if s.reading {
		*b = n != 0
	}
}

// Length transfers the length of something that takes at least a byte for each element.
func (s *Stream) Length(n int) int {
	Number(s, &n)
	if s.reading && (n < 0 || n > len(s.bytes)) {
		s.fail()
		return 0
	}
	return n
}

// Blob transfers bytes of any length.
func (s *Stream) Blob(b *[]byte) {
	n := s.Length(len(*b))
	switch {
	case !s.reading:
		// Append would grow a large slice by only a quarter, and copy it five times over in all.
		if len(s.bytes)+n > cap(s.bytes) {
			s.bytes = slices.Grow(s.bytes, len(s.bytes)+n)
		}
		s.bytes = append(s.bytes, *b...)
	case n > 0:
		*b = s.bytes[:n:n]
		s.bytes = s.bytes[n:]
	}
}

// Fixed transfers bytes whose number both sides know, such as those of a hash.
func (s *Stream) Fixed(b []byte) {
	switch {
	case !s.reading:
		s.bytes = append(s.bytes, b...)
	case len(s.bytes) < len(b):
		s.fail()
	default:
		s.bytes = s.bytes[copy(b, s.bytes):]
	}
}

// Text transfers a string.
func (s *Stream) Text(text *string) {
	// Neither direction writes to these bytes.
	b := unsafe.Slice(unsafe.StringData(*text), len(*text))
	s.Blob(&b)
	if s.reading {
		*text = unsafe.String(unsafe.SliceData(b), len(b))
	}
}

// Name is Text for a string that is likely to come again. It is written only the first time.
func (s *Stream) Name(name *string) {
	number := s.numbers[*name] // counted from 1
	Number(s, &number)
	switch {
	case number == 0 && s.reading:
		s.Text(name)
		s.names = append(s.names, *name)
	case number == 0:
		s.Text(name)
		if s.numbers == nil {
			s.numbers = make(map[string]int)
		}
		s.numbers[*name] = len(s.numbers) + 1
	case !s.reading:
	case number < 0 || number > len(s.names):
		s.fail()
	default:
		*name = s.names[number-1]
	}
}

// List transfers a slice, each element of which takes at least a byte.
func List[T any](s *Stream, elems *[]T, transfer func(*Stream, *T)) {
	n := s.Length(len(*elems))
	if s.reading && n > 0 {
		*elems = make([]T, n)
	}
	for i := range *elems {
		transfer(s, &(*elems)[i])
	}
}

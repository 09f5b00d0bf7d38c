// Package codec writes an [object.Object] as bytes, and reads it back.
//
// The bytes are a mark, a checksum, and the fields in the order of their
// declarations, as package wire writes them.
package codec

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/wire"
)

const (
	mark       = "graft object\n"
	headerSize = len(mark) + crc32.Size
)

// ErrDamaged is the error for bytes that Encode did not write.
var ErrDamaged = errors.New("not a whole object")

// Encode returns the bytes of obj. Equal objects give equal bytes.
func Encode(obj *object.Object) []byte {
	s := wire.Writer(make([]byte, headerSize))
	Object(s, obj)
	data := s.Bytes()
	copy(data, mark)
	binary.LittleEndian.PutUint32(data[len(mark):], crc32.ChecksumIEEE(data[headerSize:]))
	return data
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
	obj, ok := wire.Decode(data[headerSize:], Object)
	if !ok {
		return nil, ErrDamaged
	}
	return obj, nil
}

package object

import (
	"crypto/sha256"
	"encoding/binary"
)

// A Key stands for a description of any length, and is the same in every process. With
// 128 bits, a collision is too unlikely to matter. The zero Key stands for nothing.
type Key [16]byte

// KeyOf returns the key of some bytes.
func KeyOf(data []byte) Key {
	sum := sha256.Sum256(data)
	return Key(sum[:])
}

// A Description is a list of strings, numbers and keys, written so that lists of one
// form are equal only if their elements are. It is used as a slice is with append:
//
//	key := Describe("method").Text(path).Text(name).Key(receiver).Sum()
type Description []byte

// Describe starts the description of some kind of thing.
func Describe(kind string) Description { return make(Description, 0, 128).Text(kind) }

// Text appends a string.
func (d Description) Text(s string) Description { return append(d.Number(int64(len(s))), s...) }

// Number appends an integer.
func (d Description) Number(n int64) Description { return binary.AppendVarint(d, n) }

// Flag appends a bool.
func (d Description) Flag(set bool) Description {
	if set {
		return append(d, 1)
	}
	return append(d, 0)
}

// Key appends the key of another description.
func (d Description) Key(k Key) Description { return append(d, k[:]...) }

// Sum returns the key of d.
func (d Description) Sum() Key { return KeyOf(d) }

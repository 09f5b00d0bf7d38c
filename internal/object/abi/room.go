package abi

// These are the sizes of the room that code has in its frame for some results of the standard library.
const (
	TextRoom      = 72  // the bytes of a string, such as a number in base 2 with its sign
	SliceRoom     = 256 // the bytes of a slice's array, such as the 64 runes of utf16.Decode
	HashRoomWords = 32  // the state of a hash, of which SHA-512's is the largest
)

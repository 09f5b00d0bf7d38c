package abi

// These are the sizes of the room that code has in its frame for some results of the standard library.
const (
	RuneRoom      = 64 // the runes of utf16.Decode, whose result has this capacity at least
	HashRoomWords = 32 // the state of a hash, of which SHA-512's is the largest
)

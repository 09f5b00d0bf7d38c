package abi

import "iter"

// What compiled code relies on to find a key in a map by itself.
const (
	MapTypeHasher = 72 // abi.MapType.Hasher

	MapTables        = 24 // maps.Map.dirLen, which is zero in a small map
	MapGlobalShift   = 33 // maps.Map.globalShift, a byte
	MapWritingFlag   = 34 // maps.Map.writing, a byte
	MapHasTombstones = 35 // maps.Map.tombstonePossible, a byte

	TableUsed       = 0  // maps.table.used, of 16 bits
	TableGrowthLeft = 4  // maps.table.growthLeft, of 16 bits
	TableGroups     = 16 // maps.table.groups.data
	TableLengthMask = 24 // maps.table.groups.lengthMask

	// Each slot has a control byte. It is one of these two, or else the low bits of its key's hash.
	SlotEmpty   = 0b1000_0000
	SlotDeleted = 0b1111_1110
	SlotTagBits = 7
)

// Graft has a hash function of its own for keys that are structs or arrays. Compiled code has it in
// line, and package descriptor has it for the runtime, so both must follow this definition:
//
//	factor = rotate(seed, 32) ^ HashConstant
//	h = seed
//	for each part of the key, in order:
//		plain bytes:                 for each of HashWords: h = fold(h ^ word, factor)
//		a string, or many bytes:     h = runtime.memhash(bytes, h)
//		anything else:               h = the hash of its own type, with h as the seed
//	return fold(h, HashConstant)
//
// fold(x, y) is the two halves of the 128-bit product, xored. The seed is a map's secret.
const (
	HashConstant int64 = 0x2545f4914f6cdd1d

	MaxHashedInWords = 32 // more bytes in a row go to memhash
	MaxHashedInParts = 4  // the elements of a longer array are no parts of the key
)

// HasOwnHash reports whether a key of so many plain bytes gets Graft's function. One that fits a
// word gets the runtime's, which some of its functions for maps apply without asking the type.
func HasOwnHash(plainSize int64) bool { return plainSize > PtrSize }

// HashWords yields the offsets and widths of the loads that cover size bytes. All have the
// greatest width that fits, so the last may overlap the one before: 7 bytes are 4 at 0 and 4 at 3.
func HashWords(size int64) iter.Seq2[int64, int64] {
	width := int64(PtrSize)
	for width > size {
		width /= 2
	}
	return func(yield func(offset, width int64) bool) {
		for next := int64(0); next < size; next += width {
			if !yield(min(next, size-width), width) {
				return
			}
		}
	}
}

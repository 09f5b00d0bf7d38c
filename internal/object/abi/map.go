package abi

// What compiled code relies on about maps.
const (
	MapLen    = 0  // maps.Map.used
	MapSeed   = 8  // maps.Map.seed
	MapDirPtr = 16 // maps.Map.dirPtr, which in a small map points to its one group

	MapIterKey  = 0  // maps.Iter.key, nil once the iteration has ended
	MapIterElem = 8  // maps.Iter.elem
	MapIterMap  = 24 // maps.Iter.m

	MapMaxInline = 128  // larger keys and elements are stored indirectly, which rules out the fast functions
	MapZeroSize  = 1024 // a missing element this small is read from runtime.zeroVal

	// A group is a control word and this many slots, each a struct of a key and an element.
	MapGroupSlots       = 8
	MapCtrlEmpty  int64 = -0x7f7f7f7f7f7f7f80 // 0x80 in each byte
)

// These tell for each word of a maps.Map and of a maps.Iter whether it is a pointer.
var (
	MapWords     = []bool{false, false, true, false, false, false}
	MapIterWords = []bool{true, true, true, true, false, false, false, false, false, true, true, false}
)

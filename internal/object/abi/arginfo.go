package abi

// An ArgInfo tells the runtime how to print the arguments of a frame in a traceback. It is a
// list of operators, and of scalars, each of which is its offset among the arguments and its size:
//
//	func(ok bool, s string)     0 1 ArgOpen 8 8 16 8 ArgClose ArgEnd     f(0x1, {0xc000012345, 0x5})
type ArgInfo []byte

const (
	ArgOffsetLimit = 0xf0 // what is at least this is an operator

	ArgTooFar   = 0xfb // "_", for a scalar at or past the limit
	ArgEllipsis = 0xfc
	ArgClose    = 0xfd
	ArgOpen     = 0xfe
	ArgEnd      = 0xff

	MaxArgItems = 10 // scalars and empty braces
	MaxArgDepth = 5  // of braces
)

// Offsets yields the offset of each scalar.
func (a ArgInfo) Offsets(yield func(int64) bool) {
	for i := 0; i < len(a); i++ {
		if a[i] >= ArgOffsetLimit {
			continue
		}
		if !yield(int64(a[i])) {
			return
		}
		i++ // its size
	}
}

// An ArgLiveInfo says which of the arguments that came in registers have been stored in the spill
// area. The runtime prints a question mark after the others. The first byte is the offset
// of that area. Bitmaps follow, with a bit for each scalar of the ArgInfo that lies there.
// The value of PCArgLive is the index of the first byte of one.
type ArgLiveInfo []byte

package abi

// What guarded code keeps in places that the runtime leaves unused.

// Each goroutine has two 32-bit numbers in g.valgrindStackID, which only a build for Valgrind uses.
const (
	GCredit    = 448 // the bytes that it may allocate before it must report them
	GDepthMark = 452 // the depth of stack that it may reach before it must report that
)

// GGoAhead is the word that guarded code polls: the capacity of g.writebuf. While its
// low byte is zero, each poll calls package guard. See goroutine.G.
const GGoAhead = 248

// GoAhead is what that word holds otherwise. Code extends the byte by its sign, and uses it as a mask.
const GoAhead = 0xff

// A map's state is a word of its header: four bytes of the runtime's, and then a version in
// what is padding to the runtime. A write adds MapLocked as it starts and again as it ends.
const (
	MapState         = 32
	MapWriting int64 = 0xff << 16 // maps.Map.writing, which the host's own code sets
	MapLocked  int64 = 1 << 32    // the lowest bit of the version
)

// The rest of a map's header, which guarded code copies.
const (
	MapDirLen   = 24 // maps.Map.dirLen
	MapClearSeq = 40 // maps.Map.clearSeq
	MapSize     = 48
)

// MaxAlloc is the size past which the runtime refuses an allocation with a panic of its own.
const MaxAlloc int64 = 1 << 48

// LargeAlloc is the size from which guarded code asks before it allocates.
const LargeAlloc = 1 << 20

// LargeText is the size from which guarded code reports a text that the host's code has returned.
const LargeText = 256 << 10

// LargeFrame is the size of frame from which guarded code always measures its stack.
const LargeFrame = 256 << 10

// BufferBuf is the offset of bytes.Buffer.buf, a []byte.
const BufferBuf = 0

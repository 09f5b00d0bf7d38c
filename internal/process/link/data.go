package link

import (
	"encoding/binary"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Datum is an object's datum, with the layout that it names.
type Datum struct {
	*object.Datum
	Layout *object.Layout
}

func (d Datum) align() int { return max(int(d.Layout.Align), abi.PtrSize) }

func (l *layout) layOutStatic() {
	w := dataWriter{Unit: l.Unit, segment: Static}
	for _, d := range l.parts.Static {
		// The spare byte keeps the addresses of empty data distinct.
		size := alignUp(int(d.Layout.Size)+1, abi.PtrSize)
		w.write(d.Datum, l.allot(d.Symbol, Static, size, d.align()))
	}
	w.endChunk()
}

// layOutSection puts the variables with pointers first, so that the collector can skip the rest.
func (l *layout) layOutSection() {
	w := dataWriter{Unit: l.Unit, segment: Section}
	for _, pointers := range []bool{true, false} {
		for _, d := range l.parts.Section {
			if d.Layout.HasPointers() != pointers {
				continue
			}
			offset := l.allot(d.Symbol, Section, int(d.Layout.Size), d.align())
			for pointer := range d.Layout.Pointers {
				l.Pointers.SetPointer(int64(offset) + pointer)
			}
			w.write(d.Datum, offset)
		}
	}
	w.endChunk()
}

// maxGap is the longest run of zeros that a chunk bridges. A large variable that
// starts out as zero must take no memory until the program uses it.
const maxGap = 4 << 10

// A dataWriter gathers the content of a segment's data into chunks. It is given them in order of offset.
type dataWriter struct {
	*Unit
	segment Segment

	// The chunk that is being written.
	start int
	bytes []byte
	refs  []Site
}

// write adds a datum that lies at offset.
func (w *dataWriter) write(d *object.Datum, offset int) {
	if len(d.Bytes) >= chunkSize && len(d.Refs) == 0 {
		// This is an embedded file or the like, which is not worth copying.
		w.endChunk()
		w.Chunks = append(w.Chunks, Chunk{Segment: w.segment, Offset: offset, Content: Bytes(d.Bytes)})
		return
	}
	if len(w.bytes) >= chunkSize {
		w.endChunk()
	}
	if len(d.Bytes) > 0 {
		copy(w.room(offset, len(d.Bytes)), d.Bytes)
	}
	for _, r := range d.Refs {
		at := offset + int(r.Offset)
		binary.NativeEndian.PutUint64(w.room(at, abi.PtrSize), uint64(r.Addend))
		w.refs = append(w.refs, Site{Offset: uint32(at - w.start), Symbol: r.Symbol})
	}
}

// room returns the n bytes at offset. It extends the chunk to there, or starts another.
func (w *dataWriter) room(offset, n int) []byte {
	if offset > w.start+len(w.bytes)+maxGap {
		w.endChunk()
	}
	if len(w.bytes) == 0 {
		w.start = offset
	}
	from := offset - w.start
	missing := max(from+n-len(w.bytes), 0)
	w.bytes = append(w.bytes, make([]byte, missing)...)
	return w.bytes[from : from+n]
}

func (w *dataWriter) endChunk() {
	if len(w.bytes) > 0 {
		w.Chunks = append(w.Chunks, Chunk{Segment: w.segment, Offset: w.start, Content: Bytes(w.bytes), Refs: w.refs})
	}
	w.bytes, w.refs = nil, nil
}

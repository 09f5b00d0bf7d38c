package link

import (
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A Unit is what is linked at one time: functions and data as they will lie in memory,
// but with no address in them. It does not change, so it can be linked many times.
//
// All that can be done for each function or datum has been done by [LayOut]. What is
// left for [Link] is to copy a few chunks, and to go through lists of plain numbers.
type Unit struct {
	Segments [numSegments]Extent
	Chunks   []Chunk // what the segments start out with; the rest of them is zero

	// Places has an element for each symbol of the object, from the number First on.
	First  object.SymbolID
	Places []Place

	// These are the references in the text, except for calls within it, which are complete.
	Calls, Addresses []Site
	Relocs           []Reloc           // the few that have an addend, or are of another kind
	Callees          []object.SymbolID // each symbol that those call, once

	Funcs    goabi.FuncIndex // of the segment Tables
	Pointers object.Layout   // those of the segment Section
}

// A Segment is a part of a unit that lies in one piece, in the module's arena for it.
type Segment uint8

const (
	Text Segment = iota + 1
	// Static data lies beside the code, where the collector does not look.
	Static
	// Section is a data section, which the collector scans. See goabi.DataSection for the cost.
	Section
	// Tables describes the functions to the runtime.
	Tables

	numSegments
)

// An Extent is the room that a segment needs.
type Extent struct{ Size, Align int }

// A Chunk is a stretch of a segment.
type Chunk struct {
	Segment Segment
	Offset  int
	Content Content
	// Refs lists the words, by their offsets in the chunk, to which a symbol's address is to be added.
	Refs []Site
}

// Content is bytes that need not be in memory yet. Those of a cached program are
// read straight into their place.
type Content interface {
	Len() int
	// CopyTo fills memory, which has that length. It is safe for concurrent use.
	CopyTo(memory []byte) error
}

// Bytes is content that is in memory.
type Bytes []byte

func (b Bytes) Len() int { return len(b) }

func (b Bytes) CopyTo(memory []byte) error {
	copy(memory, b)
	return nil
}

// A Site is a place that refers to a symbol.
type Site struct {
	Offset uint32
	Symbol object.SymbolID
}

// A Reloc is a relocation whose offset counts from the start of the text.
type Reloc struct {
	object.Reloc
	Func, Key string // of one that is Relative: what to name if it does not reach
}

// A Place is a segment and an offset in it. It is zero for a symbol that the unit does not have.
type Place uint64

const segmentBits = 8

func place(s Segment, offset int) Place { return Place(offset)<<segmentBits | Place(s) }

func (p Place) segment() Segment { return Segment(p) }
func (p Place) offset() int      { return int(p >> segmentBits) }

// TransferUnit transfers all of a unit but the content of its chunks.
func TransferUnit(s *wire.Stream, u *Unit) {
	for i := range u.Segments {
		wire.Number(s, &u.Segments[i].Size)
		wire.Number(s, &u.Segments[i].Align)
	}
	wire.List(s, &u.Chunks, func(s *wire.Stream, c *Chunk) {
		wire.Number(s, &c.Segment)
		wire.Number(s, &c.Offset)
		wire.Array(s, &c.Refs)
	})
	wire.Number(s, &u.First)
	wire.Array(s, &u.Places)
	wire.Array(s, &u.Calls)
	wire.Array(s, &u.Addresses)
	wire.List(s, &u.Relocs, func(s *wire.Stream, r *Reloc) {
		codec.Reloc(s, &r.Reloc)
		s.Text(&r.Func)
		s.Text(&r.Key)
	})
	wire.Array(s, &u.Callees)
	wire.Array(s, &u.Funcs.Funcs)
	wire.Array(s, &u.Funcs.Captures)
	codec.Layout(s, &u.Pointers)
}

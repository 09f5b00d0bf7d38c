// Package slot is the first level of the cache: the last build of a whole program, which
// is used while nothing has changed. Nothing of the program is then parsed or checked.
//
// What it was compiled from is in two parts. The settings are known before it is loaded,
// and make the key of its slot. The files are not, so the slot has a transcript of all
// that the load asked about them, and is used only while that holds.
//
//	s := slot.ForTarget(c, "run", cfg, env, target)
//	if build, ok := s.Get(); ok {
//		defer build.Close()
//		... link build.Flat; if that fails, go on as for a miss
//	}
//	... load with s.Journal(), and compile
//	s.Put(flat, notes)
package slot

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/engine/cache"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/process/image"
	"github.com/graftgo/graft/internal/process/link"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// A Slot is the place in the cache for one program. A nil Slot is always empty.
type Slot struct {
	cache   cache.Cache
	key     cache.Key
	tree    srcfs.Tree
	journal srcfs.Journal
}

// These are the parts of a slot's entry.
const (
	transcriptPart = iota
	notesPart
	flatPart
	firstChunkPart // and one more for each further chunk of the unit
)

// Journal returns what the load that is to fill the slot must report to.
func (s *Slot) Journal() *srcfs.Journal {
	if s == nil {
		return nil
	}
	return &s.journal
}

// A Build is what a slot holds.
type Build struct {
	// Most of Flat is still on disk. Linking reads that straight into its place, and fails
	// with [cache.ErrDamaged] if it is not as it was written.
	Flat *image.Flat
	// Notes is whatever else the slot's user needs to start the program.
	Notes []byte

	entry *cache.Entry
}

// Get returns the build in the slot, if the program's files are as they were.
func (s *Slot) Get() (*Build, bool) {
	entry, notes, ok := s.open()
	if !ok {
		return nil, false
	}
	flat, ok := readFlat(entry.Parts)
	if !ok {
		entry.Close()
		return nil, false
	}
	return &Build{Flat: flat, Notes: notes, entry: entry}, true
}

// GetNotes is Get for a slot that has no code.
func (s *Slot) GetNotes() ([]byte, bool) {
	entry, notes, ok := s.open()
	if ok {
		entry.Close()
	}
	return notes, ok
}

// open returns the slot's entry and its notes, if its transcript holds.
func (s *Slot) open() (entry *cache.Entry, notes []byte, ok bool) {
	if s == nil {
		return nil, nil, false
	}
	entry, ok = s.cache.OpenEntry(s.key)
	if !ok {
		return nil, nil, false
	}
	transcript, transcriptErr := entry.Parts[transcriptPart].Read()
	notes, notesErr := entry.Parts[notesPart].Read()
	if transcriptErr != nil || notesErr != nil || !srcfs.Transcript(transcript).Holds(s.tree) {
		entry.Close()
		return nil, nil, false
	}
	return entry, notes, true
}

// readFlat reads the program in an entry, but leaves its chunks on disk.
func readFlat(parts []cache.Part) (*image.Flat, bool) {
	data, err := parts[flatPart].Read()
	if err != nil {
		return nil, false
	}
	flat, ok := wire.Decode(data, image.TransferFlat)
	if !ok {
		return nil, false
	}
	for i, part := range parts[firstChunkPart:] {
		flat.Unit.Chunks[i].Content = part
	}
	return flat, true
}

// Close lets go of the entry. The build cannot be linked afterwards.
func (b *Build) Close() { b.entry.Close() }

// A program is kept if it has MinSource bytes of source or minText of code. One with
// less of both compiles in about the time that it takes to store it.
const (
	MinSource = 16 << 10
	minText   = 512
)

func (s *Slot) isWorthKeeping(flat *image.Flat) bool {
	return !s.journal.IsSmall(MinSource) || flat.Unit.Segments[link.Text].Size >= minText
}

// Put starts to fill the slot with a program that has just been laid out, and whose load has
// reported to the slot's journal. The caller can link meanwhile, and then calls wait.
func (s *Slot) Put(flat *image.Flat, notes []byte) (wait func()) {
	var writing sync.WaitGroup
	if s != nil && s.isWorthKeeping(flat) {
		writing.Go(func() { s.put(notes, encode(flat)...) })
	}
	return writing.Wait
}

// PutNotes fills the slot with something that has been learnt from a load, and no code.
func (s *Slot) PutNotes(notes []byte) {
	if s != nil {
		s.put(notes)
	}
}

func (s *Slot) put(notes []byte, code ...[]byte) {
	transcript, repeatable := s.journal.Transcript()
	// If the program embeds the cache, each entry would hold the one before.
	embedsCache := strings.Contains(string(transcript), s.cache.Objects())
	unwatched := transcript == "" // it would hold for ever
	if !repeatable || embedsCache || unwatched {
		return
	}
	parts := [][]byte{transcriptPart: []byte(transcript), notesPart: notes}
	s.cache.Put(s.key, append(parts, code...)...)
	s.cache.Trim()
}

// encode returns the parts of an entry from flatPart on, for a program that is in memory.
func encode(flat *image.Flat) [][]byte {
	parts := [][]byte{wire.Encode(flat, image.TransferFlat)}
	for _, chunk := range flat.Unit.Chunks {
		parts = append(parts, chunk.Content.(link.Bytes))
	}
	return parts
}

// A CodeID is a hash of a build. Edits that leave the program as it was do not change it.
type CodeID [sha256.Size]byte

// Identify returns the ID of a program that has just been laid out, with its notes.
func Identify(flat *image.Flat, notes []byte) CodeID {
	hash := sha256.New()
	for _, part := range append(encode(flat), notes) {
		hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
		hash.Write(part)
	}
	return CodeID(hash.Sum(nil))
}

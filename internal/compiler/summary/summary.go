// Package summary carries what the compiler knows of a package's symbols to the packages
// that import it: escape summaries, bodies that may be inlined, and constant data.
//
// A [Summary] is a set of records, each under a key. A symbol has one, and the body of a
// function has another. A record names other symbols by their keys, so an importer reads
// only what it comes across. For
//
//	func Lookup(name string) *Entry { return table[name] }
//	var table map[string]*Entry
//
// the summary has
//
//	key of Lookup    function, leaks nothing
//	its body         v1 = load [key of table]; v2 = call mapaccess, [key of the map's type], ...
//	key of table     variable, 8 bytes
//	key of the type  descriptor
//
// Each record has a checksum, and an [Importer] notes those of the records that it reads.
// Its package need not be compiled again while they stay the same; see [Use]. That rests on
// one rule: all that the importer learns of a symbol is in the records that it has read. How
// keys are chosen decides only how often they stay the same.
package summary

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/graftgo/graft/internal/object"
)

// A Summary is the records of one package, in a form that is searched as it lies:
//
//	checksum of the index
//	number of records
//	index, in order of key:   key, checksum, where the record ends
//	records
type Summary []byte

const (
	keySize    = len(object.Key{})
	offsetSize = 4
	headerSize = keySize + offsetSize
	entrySize  = 2*keySize + offsetSize
)

type record struct {
	key  object.Key
	data []byte
}

// newSummary returns the summary that has the given records.
func newSummary(records []record) Summary {
	slices.SortFunc(records, func(a, b record) int { return bytes.Compare(a.key[:], b.key[:]) })
	size := headerSize
	for _, r := range records {
		size += entrySize + len(r.data)
	}

	s := make(Summary, keySize, size)
	s = binary.LittleEndian.AppendUint32(s, uint32(len(records)))
	end := 0
	for _, r := range records {
		sum := object.KeyOf(r.data)
		end += len(r.data)
		s = append(s, r.key[:]...)
		s = append(s, sum[:]...)
		s = binary.LittleEndian.AppendUint32(s, uint32(end))
	}
	sum := object.KeyOf(s[keySize:])
	copy(s, sum[:])
	for _, r := range records {
		s = append(s, r.data...)
	}
	return s
}

// sum returns a checksum of all of s.
func (s Summary) sum() object.Key { return object.Key(s) }

// find returns the record with the given key, and its checksum. That is zero if there is none.
func (s Summary) find(key object.Key) (data []byte, sum object.Key) {
	n := int(binary.LittleEndian.Uint32(s[keySize:]))
	entry := func(i int) []byte { return s[headerSize+i*entrySize:] }
	end := func(i int) int { return int(binary.LittleEndian.Uint32(entry(i)[2*keySize:])) }

	i, found := sort.Find(n, func(i int) int { return bytes.Compare(key[:], entry(i)[:keySize]) })
	if !found {
		return nil, object.Key{}
	}
	start := 0
	if i > 0 {
		start = end(i - 1)
	}
	records := entry(n)
	return records[start:end(i)], object.Key(entry(i)[keySize:])
}

// bodyKey returns the key of the record for the body of the function with the given key.
func bodyKey(fn object.Key) object.Key {
	fn[0] ^= 1
	return fn
}

// A Use is what the compiler read of one summary for an importer.
type Use struct {
	Path    string
	Sum     object.Key // of the whole summary
	Records []byte     // the key and the checksum of each record, which is zero for one that was missing
}

// HoldsIn reports whether the compiler would read the same in s.
func (u *Use) HoldsIn(s Summary) bool {
	if u.Sum == s.sum() {
		return true
	}
	for read := range slices.Chunk(u.Records, 2*keySize) {
		_, sum := s.find(object.Key(read))
		if sum != object.Key(read[keySize:]) {
			return false
		}
	}
	return true
}

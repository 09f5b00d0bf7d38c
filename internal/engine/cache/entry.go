package cache

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"time"
)

// An entry's file is an index and then the parts. Each part has a checksum of its own, so
// a reader can take those that it needs, each straight to where it needs it:
//
//	checksum of the key and of the rest of the index    4 bytes
//	number of parts                                     4 bytes
//	size and checksum of each part                      12 bytes each
//	the parts
//
// Parts are read, and never mapped. A mapped file could be truncated or altered under a
// program that runs from it, and could not be executed from a noexec mount.
const (
	indexHeadSize = 8
	indexItemSize = 12
)

// ErrDamaged is the error for a part that is not as it was written.
var ErrDamaged = errors.New("an entry of the cache is damaged")

// An Entry is open for reading its parts, which is safe for concurrent use. It stays
// as it was when it was opened, even if another takes its place.
type Entry struct {
	Parts []Part
	file  *os.File
}

// A Part is one of the byte slices that were put in an entry.
type Part struct {
	file     *os.File
	offset   int64
	size     int
	checksum uint32
}

// Len returns the size of the part.
func (p Part) Len() int { return p.size }

// CopyTo reads the part into memory, which has its size. After an error that may hold anything.
func (p Part) CopyTo(memory []byte) error {
	_, err := p.file.ReadAt(memory, p.offset)
	if err != nil || crc32.ChecksumIEEE(memory) != p.checksum {
		return ErrDamaged
	}
	return nil
}

// Read returns the part in memory of its own.
func (p Part) Read() ([]byte, error) {
	data := make([]byte, p.size)
	return data, p.CopyTo(data)
}

// Close ends the use of the entry and its parts.
func (e *Entry) Close() { e.file.Close() }

// OpenEntry returns the entry that was last put under key.
func (c Cache) OpenEntry(key Key) (*Entry, bool) {
	name := c.file(key)
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil, false
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, false
	}
	parts, ok := readIndex(file, info.Size(), key)
	if !ok {
		file.Close()
		return nil, false
	}
	if time.Since(info.ModTime()) > useResolution {
		_ = os.Chtimes(name, time.Time{}, time.Now()) // This only puts off its removal.
	}
	return &Entry{Parts: parts, file: file}, true
}

func indexChecksum(key Key, index []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, index[crc32.Size:])
}

// makeIndex returns what comes before parts in their entry.
func makeIndex(key Key, parts [][]byte) []byte {
	index := make([]byte, crc32.Size, indexHeadSize+len(parts)*indexItemSize)
	index = binary.LittleEndian.AppendUint32(index, uint32(len(parts)))
	for _, part := range parts {
		index = binary.LittleEndian.AppendUint64(index, uint64(len(part)))
		index = binary.LittleEndian.AppendUint32(index, crc32.ChecksumIEEE(part))
	}
	binary.LittleEndian.PutUint32(index, indexChecksum(key, index))
	return index
}

// readIndex returns the parts of a file, if it is the entry for key and has all of them.
func readIndex(file *os.File, fileSize int64, key Key) ([]Part, bool) {
	var head [indexHeadSize]byte
	if _, err := file.ReadAt(head[:], 0); err != nil {
		return nil, false
	}
	count := int64(binary.LittleEndian.Uint32(head[crc32.Size:]))
	offset := indexHeadSize + count*indexItemSize
	if offset > fileSize {
		return nil, false
	}
	index := make([]byte, offset)
	_, err := file.ReadAt(index, 0)
	if err != nil || binary.LittleEndian.Uint32(index) != indexChecksum(key, index) {
		return nil, false
	}

	parts := make([]Part, count)
	for i := range parts {
		item := index[indexHeadSize+i*indexItemSize:]
		size := int64(binary.LittleEndian.Uint64(item))
		if size < 0 || size > fileSize-offset {
			return nil, false
		}
		parts[i] = Part{file: file, offset: offset, size: int(size), checksum: binary.LittleEndian.Uint32(item[8:])}
		offset += size
	}
	return parts, offset == fileSize
}

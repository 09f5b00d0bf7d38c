// Package cache keeps compiled code on disk from one run to the next.
//
// An entry is one file, named by its key:
//
//	ROOT/objects/KEY    a checksum of the key and the data, and then the data
//
// It gets its name by a rename, so a reader sees all of it or none, and any number
// of processes can share a cache with no lock. Nothing here reports an error: a cache
// that is missing, damaged, full or open to other users has no entries.
package cache

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/graftgo/graft/internal/process/private"
)

// A Cache is a directory that was found to be private. It is safe for concurrent use.
// A long-lived process opens it again for each build, as it may have been removed meanwhile.
type Cache struct {
	root string
}

// Open returns the cache in the directory root, which it makes if need be. It reports
// false if that fails, or if another user could have written the entries, which are machine code.
func Open(root string) (Cache, bool) {
	root, err := filepath.Abs(root)
	if err != nil {
		return Cache{}, false
	}
	c := Cache{root}
	if !private.Dir(c.Objects()) && private.MakeDir(c.Objects()) != nil {
		return Cache{}, false
	}
	// With the dot, a root that the user has linked to another disk is judged where it lies.
	return c, private.Dir(root + string(filepath.Separator) + ".")
}

// UserRoot returns the directory of the user's cache, which need not exist yet. It reports
// false if GRAFTCACHE is "off", or is unset and the user has no directory for caches.
func UserRoot() (root string, ok bool) {
	var err error
	switch setting := os.Getenv("GRAFTCACHE"); setting {
	case "off":
		return "", false
	case "":
		root, err = private.UserDir()
	default:
		root, err = filepath.Abs(setting)
	}
	return root, err == nil
}

// FromEnv opens the user's cache.
func FromEnv() (Cache, bool) {
	root, ok := UserRoot()
	if !ok {
		return Cache{}, false
	}
	return Open(root)
}

// Objects returns the directory of the entries. The root may hold other things.
func (c Cache) Objects() string { return filepath.Join(c.root, "objects") }

func (c Cache) file(key Key) string { return filepath.Join(c.Objects(), hex.EncodeToString(key[:])) }

func checksum(key Key, parts ...[]byte) uint32 {
	sum := crc32.ChecksumIEEE(key[:])
	for _, part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	return sum
}

// Get returns the data that was last put under key.
func (c Cache) Get(key Key) (data []byte, ok bool) {
	name := c.file(key)
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil, false
	}
	entry, err := os.ReadFile(name)
	if err != nil || len(entry) < crc32.Size {
		return nil, false
	}
	data = entry[crc32.Size:]
	if binary.LittleEndian.Uint32(entry) != checksum(key, data) {
		return nil, false
	}
	if time.Since(info.ModTime()) > useResolution {
		_ = os.Chtimes(name, time.Time{}, time.Now()) // This only puts off its removal.
	}
	return data, true
}

// Put stores the parts, one after the other, in place of whatever key had. See also [Cache.Trim].
func (c Cache) Put(key Key, parts ...[]byte) {
	size := int64(crc32.Size)
	for _, part := range parts {
		size += int64(len(part))
	}
	c.count(size)

	// A draft that a killed process leaves is trimmed like any entry.
	draft, err := os.CreateTemp(c.Objects(), draftPrefix)
	if err != nil {
		return
	}
	err = binary.Write(draft, binary.LittleEndian, checksum(key, parts...))
	for _, part := range parts {
		if err == nil {
			_, err = draft.Write(part)
		}
	}
	err = errors.Join(err, draft.Close())
	if err != nil || os.Rename(draft.Name(), c.file(key)) != nil {
		os.Remove(draft.Name())
	}
}

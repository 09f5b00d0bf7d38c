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

// A Cache is the directory that GRAFTCACHE names.
type Cache struct {
	Root string
}

// FromEnv returns the user's cache, which need not exist yet. It reports false if
// GRAFTCACHE is "off", or is unset and the user has no directory for caches.
func FromEnv() (Cache, bool) {
	switch root := os.Getenv("GRAFTCACHE"); root {
	case "off":
		return Cache{}, false
	case "":
		dir, err := os.UserCacheDir()
		return Cache{filepath.Join(dir, "graft")}, err == nil
	default:
		root, err := filepath.Abs(root)
		return Cache{root}, err == nil
	}
}

// Objects returns the directory of the entries. The root may hold other things.
func (c Cache) Objects() string { return filepath.Join(c.Root, "objects") }

func (c Cache) file(key Key) string { return filepath.Join(c.Objects(), hex.EncodeToString(key[:])) }

// isPrivate reports whether only this user can have written the entries, which are machine code.
func (c Cache) isPrivate() bool {
	// With the dot, a root that the user has linked to another disk is judged where it lies.
	return private.Dir(c.Root+string(filepath.Separator)+".") && private.Dir(c.Objects())
}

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
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize || !c.isPrivate() {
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

// Put stores the parts, one after the other, in place of whatever key had.
func (c Cache) Put(key Key, parts ...[]byte) {
	if private.MakeDir(c.Objects()) != nil || !c.isPrivate() {
		return
	}
	// A draft that a killed process leaves is trimmed like any entry.
	draft, err := os.CreateTemp(c.Objects(), draftPrefix)
	if err != nil {
		return
	}
	defer os.Remove(draft.Name())

	err = binary.Write(draft, binary.LittleEndian, checksum(key, parts...))
	for _, part := range parts {
		if err == nil {
			_, err = draft.Write(part)
		}
	}
	if errors.Join(err, draft.Close()) == nil {
		_ = os.Rename(draft.Name(), c.file(key))
	}
	c.trim(maxSize)
}

// Package cache keeps compiled code on disk from one run to the next.
//
// An entry is one file, named by its key:
//
//	ROOT/objects/KEY    some parts, with checksums; see entry.go
//
// It gets its name by a rename, so a reader sees all of it or none, and any number
// of processes can share a cache with no lock. Nothing here reports an error: a cache
// that is missing, damaged, full or open to other users has no entries.
package cache

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"

	"github.com/graftgo/graft/internal/process/private"
)

// A Cache is a directory that was found to be private. It is safe for concurrent use.
// A long-lived process opens it again for each build, as it may have been removed meanwhile.
type Cache struct {
	root string
}

// Open returns the cache in the directory root, which it makes if need be. It reports
// false if root is empty, if that fails, or if another user could have written the entries,
// which are machine code.
func Open(root string) (Cache, bool) {
	if root == "" {
		return Cache{}, false
	}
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

// Objects returns the directory of the entries. The root may hold other things.
func (c Cache) Objects() string { return filepath.Join(c.root, "objects") }

func (c Cache) file(key Key) string { return filepath.Join(c.Objects(), hex.EncodeToString(key[:])) }

// Get returns the parts that were last put under key, one after the other.
func (c Cache) Get(key Key) (data []byte, ok bool) {
	entry, ok := c.OpenEntry(key)
	if !ok {
		return nil, false
	}
	defer entry.Close()
	size := 0
	for _, part := range entry.Parts {
		size += part.Len()
	}
	data = make([]byte, size)
	rest := data
	for _, part := range entry.Parts {
		if part.CopyTo(rest[:part.Len()]) != nil {
			return nil, false
		}
		rest = rest[part.Len():]
	}
	return data, true
}

// Put stores the parts in place of whatever key had. See also [Cache.Trim].
func (c Cache) Put(key Key, parts ...[]byte) {
	index := makeIndex(key, parts)
	size := int64(len(index))
	for _, part := range parts {
		size += int64(len(part))
	}
	if size > maxSize-slack {
		return // It would not outlast the next trim.
	}
	c.count(size)
	// To rename over a file makes ext4 start writing the new one to disk, lest a crash
	// should lose both. That takes longer than all the rest, and an entry may be lost.
	os.Remove(c.file(key))

	// A draft that a killed process leaves is trimmed like any entry.
	draft, err := os.CreateTemp(c.Objects(), draftPrefix)
	if err != nil {
		return
	}
	_, err = draft.Write(index)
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

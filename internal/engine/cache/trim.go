package cache

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	maxSize = 1 << 30             // bytes in all entries
	keepFor = 30 * 24 * time.Hour // after an entry's last use

	// An entry's modification time is that of its last use. To spare a write at each
	// start, it may be behind by this much.
	useResolution = time.Hour

	draftPrefix = "graft-draft-"
)

// entries returns the entries and drafts. GRAFTCACHE may name a directory that has
// an "objects" of its own, so no file with another sort of name is ever removed.
func (c Cache) entries() ([]fs.FileInfo, error) {
	list, err := os.ReadDir(c.Objects())
	var entries []fs.FileInfo
	for _, e := range list {
		key, err := hex.DecodeString(e.Name())
		isEntry := err == nil && len(key) == len(Key{})
		if !isEntry && !strings.HasPrefix(e.Name(), draftPrefix) {
			continue
		}
		if info, err := e.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	return entries, err
}

// trim keeps the entries that were used last, up to a total of limit bytes.
func (c Cache) trim(limit int64) {
	entries, _ := c.entries()
	newestFirst := func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) }
	slices.SortFunc(entries, newestFirst)

	var total int64
	for _, e := range entries {
		if total+e.Size() > limit || time.Since(e.ModTime()) > keepFor {
			os.Remove(filepath.Join(c.Objects(), e.Name()))
			continue
		}
		total += e.Size()
	}
}

// Clear removes every entry. Unlike the other methods it says why if it cannot, since the user has asked for it.
func (c Cache) Clear() error {
	entries, err := c.entries()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, e := range entries {
		err := os.Remove(filepath.Join(c.Objects(), e.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

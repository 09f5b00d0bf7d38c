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

// To trim the cache is to look at every entry, which most builds should not pay for.
// So a trim leaves some slack, and the next is due only once that has been used, or on
// the next day. What has been written meanwhile is counted in the day's tally, a file
// that gains a byte for each block. Appending needs no lock.

const (
	maxSize = 1 << 30             // bytes in all entries
	slack   = maxSize / 16        // of that, what a trim leaves free
	keepFor = 30 * 24 * time.Hour // after an entry's last use

	// An entry's modification time is that of its last use. To spare a write at each
	// start, it may be behind by this much.
	useResolution = time.Hour

	blockSize = 4 << 10 // a file takes whole blocks of the disk

	draftPrefix = "graft-draft-"
	tallyPrefix = "graft-tally-"
)

func blocks(size int64) int64 { return (size + blockSize - 1) / blockSize }

// tally returns the name of today's tally.
func (c Cache) tally() string {
	return filepath.Join(c.Objects(), tallyPrefix+time.Now().UTC().Format(time.DateOnly))
}

// count adds to the tally a file that is about to be written.
func (c Cache) count(size int64) {
	tally, err := os.OpenFile(c.tally(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return // Without a tally, a trim is due anyway.
	}
	defer tally.Close()
	if _, err := tally.Write(make([]byte, blocks(size))); err != nil {
		os.Remove(tally.Name())
	}
}

// Trim keeps the cache within its size. A build that has put entries calls it once, at its end.
func (c Cache) Trim() { c.trimIfDue(maxSize, slack) }

func (c Cache) trimIfDue(limit, slack int64) {
	tally, err := os.Stat(c.tally())
	if err == nil && tally.Size() <= blocks(slack) {
		return
	}
	c.trim(limit - slack)
}

// trim keeps the entries that were used last, up to a total of limit bytes.
func (c Cache) trim(limit int64) {
	// The new tally comes first, so that an entry that is put meanwhile is either listed or counted.
	tally := c.tally()
	_ = os.WriteFile(tally, nil, 0o600)

	files, _ := c.files()
	newestFirst := func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) }
	slices.SortFunc(files, newestFirst)

	room := blocks(limit)
	for _, f := range files {
		name := filepath.Join(c.Objects(), f.Name())
		isTally := strings.HasPrefix(f.Name(), tallyPrefix)
		switch {
		case name == tally:
		case isTally || blocks(f.Size()) > room || time.Since(f.ModTime()) > keepFor:
			os.Remove(name)
		default:
			room -= blocks(f.Size())
		}
	}
}

// files returns the entries, drafts and tallies. GRAFTCACHE may name a directory that has
// an "objects" of its own, so no file with another sort of name is ever removed.
func (c Cache) files() ([]fs.FileInfo, error) {
	list, err := os.ReadDir(c.Objects())
	var files []fs.FileInfo
	for _, e := range list {
		if !isOurs(e.Name()) {
			continue
		}
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		}
	}
	return files, err
}

func isOurs(name string) bool {
	key, err := hex.DecodeString(name)
	isEntry := err == nil && len(key) == len(Key{})
	return isEntry || strings.HasPrefix(name, draftPrefix) || strings.HasPrefix(name, tallyPrefix)
}

// Clear removes every entry of the cache at root, which need not be fit to open. Unlike
// the methods of a Cache it says why if it cannot, since the user has asked for it.
func Clear(root string) error {
	c := Cache{root}
	files, err := c.files()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, f := range files {
		err := os.Remove(filepath.Join(c.Objects(), f.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

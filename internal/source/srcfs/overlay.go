package srcfs

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// OS returns the operating system's tree as the go command's -overlay flag shows
// it. Each key of replace is a file that has the content of the file that it maps
// to, or does not exist if it maps to "". All names are absolute and clean.
func OS(replace map[string]string) Tree {
	if len(replace) == 0 {
		return Tree{}
	}
	o := &overlay{replace: replace, added: make(map[string][]string)}
	for name, content := range replace {
		if content == "" {
			continue
		}
		for name != filepath.Dir(name) {
			dir := filepath.Dir(name)
			o.added[dir] = append(o.added[dir], filepath.Base(name))
			name = dir
		}
	}
	return Tree{overlay: o}
}

// An overlay is a set of files that are replaced, added or deleted without a change on disk.
type overlay struct {
	replace map[string]string

	// added has every directory on the way to a replaced file, with the entries
	// that lead there. Neither need exist on disk.
	added map[string][]string
}

// onDisk returns the file that has the content of name, or "" if the overlay
// deletes name or a directory above it.
func (o *overlay) onDisk(name string) string {
	if content, ok := o.replace[name]; ok {
		return content
	}
	for dir := name; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, ok := o.replace[dir]; ok {
			return ""
		}
	}
	return name
}

func (o *overlay) open(name string) (fs.File, error) {
	content := o.onDisk(name)
	if content == "" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return os.Open(content)
}

// stat describes name, with osStat if the overlay leaves it alone.
func (o *overlay) stat(name string, osStat func(string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	if o.added[name] != nil {
		return overlaid{name: filepath.Base(name), mode: fs.ModeDir | 0o555}, nil
	}
	content := o.onDisk(name)
	switch content {
	case "":
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	case name:
		return osStat(name)
	}
	info, err := os.Stat(content)
	if err != nil {
		return nil, err
	}
	return overlaid{filepath.Base(name), info.Mode(), info.Size()}, nil
}

// readDir lists what is on disk and not deleted, together with what the overlay adds.
func (o *overlay) readDir(dir string) ([]fs.DirEntry, error) {
	onDisk, err := os.ReadDir(dir)
	if err != nil && o.added[dir] == nil {
		return nil, err
	}
	entries := make(map[string]fs.DirEntry)
	for _, e := range onDisk {
		if o.onDisk(filepath.Join(dir, e.Name())) != "" {
			entries[e.Name()] = e
		}
	}
	for _, name := range o.added[dir] {
		info, err := o.stat(filepath.Join(dir, name), os.Lstat)
		if err != nil {
			return nil, err
		}
		entries[name] = fs.FileInfoToDirEntry(info)
	}
	byName := func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }
	return slices.SortedFunc(maps.Values(entries), byName), nil
}

// overlaid is the [fs.FileInfo] of a file or directory that an overlay supplies.
type overlaid struct {
	name string
	mode fs.FileMode
	size int64
}

func (f overlaid) Name() string       { return f.name }
func (f overlaid) Size() int64        { return f.size }
func (f overlaid) Mode() fs.FileMode  { return f.mode }
func (f overlaid) ModTime() time.Time { return time.Time{} }
func (f overlaid) IsDir() bool        { return f.mode.IsDir() }
func (f overlaid) Sys() any           { return nil }

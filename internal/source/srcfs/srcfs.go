// Package srcfs reads source files from the operating system or from an
// [fs.FS] under one set of names, so that the loader is written once.
package srcfs

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Tree is a place that holds source files. The zero Tree is the operating
// system's. Names are those of path/filepath in either kind: absolute for the
// operating system, and relative to the root for an fs.FS.
type Tree struct {
	fsys fs.FS

	// These are only for the operating system's files.
	overlay *overlay
	journal *Journal
}

// Of returns the tree that fsys holds.
func Of(fsys fs.FS) Tree { return Tree{fsys: fsys} }

// IsOS reports whether t is the operating system's tree.
func (t Tree) IsOS() bool { return t.fsys == nil }

// Stat describes the named file, following symbolic links.
func (t Tree) Stat(name string) (fs.FileInfo, error) {
	if !t.IsOS() {
		return fs.Stat(t.fsys, filepath.ToSlash(name))
	}
	return t.statWith(os.Stat, askStat, name)
}

// lstat is Stat without following a link. It is only for the operating system's tree.
func (t Tree) lstat(name string) (fs.FileInfo, error) { return t.statWith(os.Lstat, askLstat, name) }

func (t Tree) statWith(osStat func(string) (fs.FileInfo, error), q question, name string) (info fs.FileInfo, err error) {
	note := t.beginNote(q, name)
	if t.overlay != nil {
		info, err = t.overlay.stat(name, osStat)
	} else {
		info, err = osStat(name)
	}
	note(err, func() string { return typeAnswer(info) })
	return info, err
}

// Sub returns the files below dir.
func (t Tree) Sub(dir string) (fs.FS, error) {
	if t.IsOS() {
		return subtree{t, dir}, nil
	}
	return fs.Sub(t.fsys, filepath.ToSlash(dir))
}

// IsFile reports whether name exists and is not a directory.
func (t Tree) IsFile(name string) bool {
	info, err := t.Stat(name)
	return err == nil && !info.IsDir()
}

// IsDir reports whether name is a directory.
func (t Tree) IsDir(name string) bool {
	info, err := t.Stat(name)
	return err == nil && info.IsDir()
}

// ReadDir lists a directory, sorted by name.
func (t Tree) ReadDir(name string) (entries []fs.DirEntry, err error) {
	note := t.beginNote(askList, name)
	switch {
	case t.overlay != nil:
		entries, err = t.overlay.readDir(name)
	case t.IsOS():
		entries, err = os.ReadDir(name)
	default:
		entries, err = fs.ReadDir(t.fsys, filepath.ToSlash(name))
	}
	note(err, func() string { return listAnswer(entries) })
	return entries, err
}

func (t Tree) open(name string) (fs.File, error) {
	if t.overlay != nil {
		return t.overlay.open(name)
	}
	if t.IsOS() {
		return os.Open(name)
	}
	return t.fsys.Open(filepath.ToSlash(name))
}

// ReadFile returns the named file's content, or an error if that is more than
// limit bytes.
func (t Tree) ReadFile(name string, limit int64) ([]byte, error) {
	note := t.beginNote(askContent, name)
	content, err := t.readFile(name, limit)
	note(err, func() string { return contentAnswer(content) })
	return content, err
}

func (t Tree) readFile(name string, limit int64) ([]byte, error) {
	f, err := t.open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	t.journal.noteOpened(info)
	if info.Size() > limit {
		return nil, tooLarge(name, limit)
	}

	// The size is only a hint: a pipe has none, and a file can grow. With MinRead to
	// spare, ReadFrom can find the end without growing the buffer.
	buf := bytes.NewBuffer(make([]byte, 0, max(info.Size(), 0)+bytes.MinRead))
	n, err := buf.ReadFrom(io.LimitReader(f, limit+1))
	if err == nil && n > limit {
		return nil, tooLarge(name, limit)
	}
	return buf.Bytes(), err
}

func tooLarge(name string, limit int64) error {
	return &fs.PathError{Op: "read", Path: name, Err: fmt.Errorf("file too large: the limit is %d MB", limit>>20)}
}

// These are the sizes of the largest files that [Tree.ReadText] accepts. Some modules hold their
// data in one generated file of many megabytes. A host is not to spend that much on a plugin.
const (
	MaxText   = 128 << 20 // of the operating system's
	maxFSText = 32 << 20
)

// ReadText returns the content of a UTF-8 file without its byte order mark.
func (t Tree) ReadText(name string) ([]byte, error) {
	limit := int64(maxFSText)
	if t.IsOS() {
		limit = MaxText
	}
	data, err := t.ReadFile(name, limit)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

// FindUp returns the nearest directory, from dir towards the root, that holds
// a file with the given name.
func (t Tree) FindUp(dir, name string) (string, bool) {
	for !t.IsFile(filepath.Join(dir, name)) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
	return dir, true
}

// HasGoFiles reports whether dir holds a Go file, whatever its build
// constraints. That is what makes a directory a package.
func (t Tree) HasGoFiles(dir string) bool {
	entries, _ := t.ReadDir(dir)
	for _, e := range entries {
		if !e.IsDir() && strings.HasSuffix(e.Name(), ".go") {
			return true
		}
	}
	return false
}

// Within returns the slash-separated path from root down to name, which is "."
// for root itself. It reports false if name lies outside root.
func Within(root, name string) (string, bool) {
	rel, err := filepath.Rel(root, name)
	rel = filepath.ToSlash(rel)
	return rel, err == nil && rel != ".." && !strings.HasPrefix(rel, "../")
}

// Join returns the name of a file that is given as absolute or as relative to dir.
func Join(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

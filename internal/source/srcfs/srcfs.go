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
	fsys    fs.FS
	overlay *overlay // only over the operating system's files
}

// Of returns the tree that fsys holds.
func Of(fsys fs.FS) Tree { return Tree{fsys: fsys} }

// IsOS reports whether t is the operating system's tree.
func (t Tree) IsOS() bool { return t.fsys == nil }

// Stat describes the named file, following symbolic links.
func (t Tree) Stat(name string) (fs.FileInfo, error) {
	if t.overlay != nil {
		return t.overlay.stat(name, os.Stat)
	}
	if t.IsOS() {
		return os.Stat(name)
	}
	return fs.Stat(t.fsys, filepath.ToSlash(name))
}

// Sub returns the files below dir.
func (t Tree) Sub(dir string) (fs.FS, error) {
	if t.overlay != nil {
		return overlayFS{t.overlay, dir}, nil
	}
	if t.IsOS() {
		return os.DirFS(dir), nil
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
func (t Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if t.overlay != nil {
		return t.overlay.readDir(name)
	}
	if t.IsOS() {
		return os.ReadDir(name)
	}
	return fs.ReadDir(t.fsys, filepath.ToSlash(name))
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
	f, err := t.open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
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

// MaxText is the size of the largest file that [Tree.ReadText] accepts.
const MaxText = 32 << 20

// ReadText returns the content of a UTF-8 file without its byte order mark.
func (t Tree) ReadText(name string) ([]byte, error) {
	data, err := t.ReadFile(name, MaxText)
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

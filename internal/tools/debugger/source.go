package debugger

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/graftgo/graft/internal/source/srcfs"
)

// A Source is a file of a program.
type Source struct {
	// Path is absolute if the file is known to be on the disk. Otherwise it is the name in the host's fs.FS.
	Path string
	// Text is set only for a file that is not known to be on the disk.
	Text string

	file fs.FileInfo // nil unless it is on the disk
}

// findSource returns the file that the compiler has read by the given name. Fsys is as for Build.
func findSource(fsys fs.FS, name string) *Source {
	if fsys == nil {
		return onDisk(name)
	}
	file, err := fsys.Open(name)
	if err != nil {
		return &Source{Path: name}
	}
	defer file.Close()
	if real := srcfs.OSFile(file); real != nil { // as from os.DirFS
		return onDisk(real.Name())
	}
	text, _ := io.ReadAll(file) // It has just been read once, and is only to be shown.
	return &Source{Path: name, Text: string(text)}
}

func onDisk(name string) *Source {
	s := &Source{Path: filepath.FromSlash(name)}
	if abs, err := filepath.Abs(name); err == nil {
		s.Path = abs
	}
	s.file, _ = os.Stat(name) // Without this, only the path can match.
	return s
}

// A clientFile is a file as the client names it.
type clientFile struct {
	path string
	file fs.FileInfo // nil if there is none on the disk
}

func newClientFile(path string) clientFile {
	file, _ := os.Stat(path)
	return clientFile{path: filepath.Clean(path), file: file}
}

// is reports whether f is s, by any path. If s is not on the disk, it is enough that the path ends alike.
func (f clientFile) is(s *Source) bool {
	if filepath.IsAbs(s.Path) {
		return f.path == s.Path || f.file != nil && s.file != nil && os.SameFile(f.file, s.file)
	}
	return strings.HasSuffix("/"+filepath.ToSlash(f.path), "/"+s.Path)
}

// HasPath reports whether a client that names a file by path means s.
func (s *Source) HasPath(path string) bool { return newClientFile(path).is(s) }

package srcfs

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A subtree is [os.DirFS] with the overlay and the journal of a tree.
type subtree struct {
	tree Tree
	root string
}

func (s subtree) abs(name string) string { return filepath.Join(s.root, name) }

func (s subtree) ReadDir(name string) ([]fs.DirEntry, error) { return s.tree.ReadDir(s.abs(name)) }
func (s subtree) Stat(name string) (fs.FileInfo, error)      { return s.tree.Stat(s.abs(name)) }
func (s subtree) Lstat(name string) (fs.FileInfo, error)     { return s.tree.lstat(s.abs(name)) }

func (s subtree) Open(name string) (fs.File, error) {
	s.tree.Unrepeatable()
	return s.tree.open(s.abs(name))
}

func (s subtree) ReadLink(name string) (string, error) {
	s.tree.Unrepeatable()
	return os.Readlink(s.abs(name))
}

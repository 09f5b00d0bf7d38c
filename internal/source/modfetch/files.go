package modfetch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// removeTree removes a directory even if it is read-only.
func removeTree(root string) error {
	chmodDirs(root, 0o755)
	return os.RemoveAll(root)
}

// chmodDirs sets the mode of a tree's directories, as far as it is allowed to.
func chmodDirs(root string, mode fs.FileMode) {
	filepath.WalkDir(root, func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			os.Chmod(name, mode)
		}
		return nil
	})
}

// create makes the named file whole or not at all. fill writes it under another
// name, and can reject it.
func create(name string, fill func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+"*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	fillErr := fill(f)
	chmodErr := f.Chmod(0o644) // CreateTemp makes it private
	closeErr := f.Close()
	if err := errors.Join(fillErr, chmodErr, closeErr); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

// WriteFile is os.WriteFile, but makes the file whole or not at all.
func WriteFile(name string, data []byte) error {
	return create(name, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}

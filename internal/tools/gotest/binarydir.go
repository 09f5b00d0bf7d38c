package gotest

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
)

// A binaryDir is a temporary directory in which test binaries are made.
type binaryDir struct {
	dir   string
	count int // of the binaries in it
}

// newBinaryDir must run before any process is started, which could inherit the
// copy of the executable while that is open for writing, and so make it busy.
func newBinaryDir() (*binaryDir, error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "graft-test-")
	if err != nil {
		return nil, err
	}
	d := new(binaryDir)
	d.dir, err = filepath.Abs(dir) // the binaries run in other directories
	if err == nil {
		err = linkOrCopy(exe, d.executable())
	}
	if err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	return d, nil
}

// executable returns the link to, or copy of, this executable that the binaries are made from.
func (d *binaryDir) executable() string { return filepath.Join(d.dir, "graft") }

func (d *binaryDir) remove() { os.RemoveAll(d.dir) }

// add makes the test binary for a job, and returns its name. Each has a directory of
// its own, as the last elements of import paths may repeat.
func (d *binaryDir) add(importPath string, j job) (string, error) {
	d.count++
	name := filepath.Join(d.dir, strconv.Itoa(d.count), path.Base(importPath)+".test"+exeSuffix())
	data, err := json.Marshal(j)
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Dir(name), 0o777); err != nil {
		return "", err
	}
	linkErr := linkOrCopy(d.executable(), name)
	writeErr := os.WriteFile(name+jobSuffix, data, 0o666)
	return name, errors.Join(linkErr, writeErr)
}

func linkOrCopy(from, to string) error {
	// Windows cannot remove a link to a program that is running.
	if runtime.GOOS != "windows" {
		if err := os.Link(from, to); err == nil {
			return nil
		}
	}
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o777)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close())
}

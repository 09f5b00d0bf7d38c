package srcfs

import (
	"io/fs"
	"os"
	"sync"
)

// Lend returns a view of fsys for a borrower that may outlive the loan, as a
// cancelled load does. Once end has returned, no file is open and the view fails
// without touching fsys, so its owner is free to change or close that.
func Lend(fsys fs.FS) (view fs.FS, end func()) {
	l := &loan{fsys: fsys}
	return l, l.end
}

// A loan is the view that Lend returns. It counts its users, so that end can wait for them.
type loan struct {
	fsys  fs.FS
	users sync.WaitGroup // calls in progress, and open files

	mu    sync.Mutex
	ended bool
}

func (l *loan) end() {
	l.mu.Lock()
	l.ended = true
	l.mu.Unlock()
	l.users.Wait()
}

// borrow calls op on the file system, unless the loan has ended.
func borrow[T any](l *loan, op func(fs.FS, string) (T, error), name string) (T, error) {
	l.mu.Lock()
	if l.ended {
		l.mu.Unlock()
		return *new(T), &fs.PathError{Op: "open", Path: name, Err: fs.ErrClosed}
	}
	l.users.Add(1)
	l.mu.Unlock()
	defer l.users.Done()
	return op(l.fsys, name)
}

func (l *loan) Stat(name string) (fs.FileInfo, error)      { return borrow(l, fs.Stat, name) }
func (l *loan) Lstat(name string) (fs.FileInfo, error)     { return borrow(l, fs.Lstat, name) }
func (l *loan) ReadDir(name string) ([]fs.DirEntry, error) { return borrow(l, fs.ReadDir, name) }
func (l *loan) ReadLink(name string) (string, error)       { return borrow(l, fs.ReadLink, name) }
func (l *loan) Open(name string) (fs.File, error)          { return borrow(l, l.open, name) }

func (l *loan) open(fsys fs.FS, name string) (fs.File, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	l.users.Add(1)
	return lentFile{f, l}, nil
}

// OSFile returns the file of the operating system that f is, also through a view from Lend, or nil.
func OSFile(f fs.File) *os.File {
	if lent, ok := f.(lentFile); ok {
		f = lent.File
	}
	file, _ := f.(*os.File)
	return file
}

// A lentFile counts as a user of its loan until it is closed.
type lentFile struct {
	fs.File
	loan *loan
}

func (f lentFile) Close() error {
	defer f.loan.users.Done()
	return f.File.Close()
}

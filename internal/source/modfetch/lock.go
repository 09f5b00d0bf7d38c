package modfetch

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// The go command keeps processes apart with the operating system's advisory locks
// on whole files, which are released if their holder dies. These are the same
// locks (see cmd/go/internal/lockedfile), so Graft and it can work side by side.

// lockInterval is how often a lock is tried. Waiting inside the system call
// instead would not end with the context.
const lockInterval = 10 * time.Millisecond

// A lockedFile is an open file, which stays locked until it is closed.
type lockedFile struct{ *os.File }

func (f lockedFile) Close() error {
	// Closing would not be enough while a new child process has the descriptor.
	unlock(f.File)
	return f.File.Close()
}

// lockToWrite opens a file, creating it if need be, and waits to have it alone.
func lockToWrite(ctx context.Context, name string) (lockedFile, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return lockedFile{}, err
	}
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return lockedFile{}, err
	}
	return waitForLock(ctx, f, true)
}

// lockToRead opens a file and waits until nobody is writing it.
func lockToRead(ctx context.Context, name string) (lockedFile, error) {
	f, err := os.Open(name)
	if err != nil {
		return lockedFile{}, err
	}
	return waitForLock(ctx, f, false)
}

// waitForLock locks f, or else closes it.
func waitForLock(ctx context.Context, f *os.File, exclusive bool) (lockedFile, error) {
	for {
		locked, err := tryLock(f, exclusive)
		if locked {
			return lockedFile{f}, nil
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			f.Close()
			return lockedFile{}, &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
		}
		time.Sleep(lockInterval)
	}
}

// readLocked reads a file that others may change in place.
func readLocked(ctx context.Context, name string) ([]byte, error) {
	f, err := lockToRead(ctx, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// editLocked changes a file in place. A new file under the old name would not be
// the one whose lock others are waiting for.
func editLocked(ctx context.Context, name string, edit func(old []byte) ([]byte, error)) error {
	f, err := lockToWrite(ctx, name)
	if err != nil {
		return err
	}
	defer f.Close()
	old, err := io.ReadAll(f)
	if err != nil {
		return err
	}
	text, err := edit(old)
	if err != nil {
		return err
	}
	// Grow the file first, so that a full disk costs nothing that was in it.
	common := min(len(old), len(text))
	if _, err := f.WriteAt(text[common:], int64(common)); err != nil {
		f.Truncate(int64(len(old)))
		return err
	}
	if _, err := f.WriteAt(text[:common], 0); err != nil {
		return err
	}
	return f.Truncate(int64(len(text)))
}

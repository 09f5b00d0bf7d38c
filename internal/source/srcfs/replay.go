package srcfs

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// Holds reports whether t gives every answer that the transcript has. The questions about
// content come first in it, so after an edit it does not take long to find out.
func (script Transcript) Holds(t Tree) bool {
	fields := strings.Split(string(script), "\x00")
	notes := len(fields) / 2

	var next atomic.Int64
	var differs atomic.Bool
	work := func() {
		r := replayer{tree: t}
		for !differs.Load() {
			i := int(next.Add(1)) - 1
			if i >= notes {
				return
			}
			asked, answer := fields[2*i], fields[2*i+1]
			if asked == "" || r.ask(question(asked[0]), asked[1:]) != answer {
				differs.Store(true)
			}
		}
	}
	const notesPerHelper = 32 // fewer take less time than to start a thread
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, notes/notesPerHelper) {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return !differs.Load()
}

// A replayer asks a transcript's questions again.
type replayer struct {
	tree Tree
	// All files are read through this, as fresh memory would cost more than to hash them.
	buffer []byte
}

// ask returns the answer that a journal would note today.
func (r *replayer) ask(q question, name string) string {
	stat := r.tree.Stat
	if q == askLstat {
		stat = r.tree.lstat
	}
	info, err := stat(name)
	switch {
	case q == askStamp:
		return stampAnswer(info, err)
	case err != nil:
		return errorAnswer(err)
	case q == askList:
		entries, err := r.tree.ReadDir(name)
		if err != nil {
			return errorAnswer(err)
		}
		return listAnswer(entries)
	case q == askContent && info.Mode().IsRegular(): // to read a pipe would empty it
		return r.askContent(name, info.Size())
	}
	return typeAnswer(info)
}

// askContent returns the contentAnswer of a regular file.
func (r *replayer) askContent(name string, size int64) string {
	f, err := r.tree.open(name)
	if err != nil {
		return errorAnswer(err)
	}
	defer f.Close()
	if r.buffer == nil {
		r.buffer = make([]byte, 64<<10)
	}

	// Reading at an offset leaves alone the position that /dev/stdin may share with standard input.
	content := io.NewSectionReader(f.(io.ReaderAt), 0, min(size, maxChecked)+1)
	hash := sha256.New()
	n, err := io.CopyBuffer(hash, content, r.buffer)
	if err != nil || n == content.Size() {
		return "unreadable" // or longer than it should be
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// maxChecked is the size of the largest file whose content a transcript can vouch for.
const maxChecked = 1 << 30

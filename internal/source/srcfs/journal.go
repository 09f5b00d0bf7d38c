package srcfs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Journal notes each question that is put to the operating system's files, with its
// answer. A load learns nothing else from them. So as long as every question gets
// the same answer, the load would come out the same, and need not be done again.
//
// Questions about files that do not exist count too: a new go.work changes a program
// as surely as an edit does. A Journal is safe for concurrent use.
type Journal struct {
	// ModuleCache is a directory whose modules are named by their checksums, and are
	// not meant to change. Checking a transcript does not read their files.
	ModuleCache string

	mu           sync.Mutex
	notes        []string
	hasStamps    bool
	bytesRead    int
	unrepeatable bool
}

// A question is something that can be asked of a file's name.
type question byte

const (
	askStat    question = 's' // the type of the file
	askLstat   question = 'l' // the same, without following a link
	askList    question = 'd' // the names and types in a directory
	askContent question = 'c'
	askStamp   question = 't' // mode, size and time, which stand in for the rest in the module cache
)

// A Transcript is a journal's notes. Each is a question's letter, a name, a zero byte,
// the answer, and another zero byte.
type Transcript string

// WithJournal returns a view of t, the operating system's tree, that reports to j. If j is nil, that is t.
func (t Tree) WithJournal(j *Journal) Tree {
	t.journal = j
	return t
}

// Transcript returns the notes so far. It reports false if they do not tell the whole
// story, as when a pipe was read.
func (j *Journal) Transcript() (Transcript, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	// If a file changed between two reads, both answers stay, and the transcript never holds.
	slices.Sort(j.notes)
	j.notes = slices.Compact(j.notes)
	return Transcript(strings.Join(j.notes, "")), !j.unrepeatable
}

// IsSmall reports whether less than limit bytes have been read, and no published module has
// been looked at. A load may get by without reading the files of those.
func (j *Journal) IsSmall(limit int) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.bytesRead < limit && !j.hasStamps
}

// noteFunc finishes a note. It takes the outcome of the operation, and calls answer only if that succeeded.
type noteFunc func(err error, answer func() string)

// beginNote is called before t is asked q about name.
func (t Tree) beginNote(q question, name string) noteFunc {
	j := t.journal
	if j == nil {
		return func(error, func() string) {}
	}
	// An overlay's files have no time to go by.
	if q != askLstat && t.overlay == nil && j.isPublished(name) {
		// The stamp is taken first, so that a change in between spoils the transcript.
		j.add(askStamp, name, stampAnswer(t.WithJournal(nil).Stat(name)))
		return func(error, func() string) {}
	}
	return func(err error, answer func() string) {
		if err != nil {
			j.add(q, name, errorAnswer(err))
			return
		}
		j.add(q, name, answer())
	}
}

// isPublished reports whether name belongs to a module in the module cache.
func (j *Journal) isPublished(name string) bool {
	rest, ok := strings.CutPrefix(name, j.ModuleCache+string(filepath.Separator))
	return ok && j.ModuleCache != "" && strings.Contains(rest, "@v")
}

func (j *Journal) add(q question, name, answer string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.notes = append(j.notes, string(q)+name+"\x00"+answer+"\x00")
	j.hasStamps = j.hasStamps || q == askStamp
	if strings.Contains(name, "\x00") {
		j.unrepeatable = true
	}
}

// noteOpened accounts for a file that is about to be read. J may be nil.
func (j *Journal) noteOpened(info fs.FileInfo) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.bytesRead += int(info.Size())
	if !info.Mode().IsRegular() {
		j.unrepeatable = true
	}
}

// DependOn notes the content of a file that the load has read by other means than t.
func (t Tree) DependOn(name string) {
	if t.journal != nil {
		_, _ = t.ReadText(name) // an error is an answer like any other
	}
}

// Unrepeatable says that the load has done what no note describes, such as to write
// a file. To skip the next load would be to leave that undone.
func (t Tree) Unrepeatable() {
	j := t.journal
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unrepeatable = true
}

func typeAnswer(info fs.FileInfo) string { return info.Mode().Type().String() }

func contentAnswer(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func stampAnswer(info fs.FileInfo, err error) string {
	if err != nil {
		return errorAnswer(err)
	}
	var room [64]byte
	stamp := room[:0]
	for _, n := range [...]int64{int64(info.Mode()), info.Size(), info.ModTime().UnixNano()} {
		stamp = append(strconv.AppendInt(stamp, n, 16), ' ')
	}
	return string(stamp)
}

func listAnswer(entries []fs.DirEntry) string {
	var list []byte
	for _, e := range entries {
		list = strconv.AppendUint(list, uint64(e.Type()), 16)
		list = append(list, ' ')
		list = append(list, e.Name()...)
		list = append(list, '/')
	}
	return contentAnswer(list)
}

// errorAnswer gives the cause alone, as the operation that met it may differ from one time to the next.
func errorAnswer(err error) string {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return "error: " + err.Error()
}

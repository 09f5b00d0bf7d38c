package testmain

import (
	"bufio"
	"io"
	"strconv"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/tools/disasm"
)

// The test log lists what the tests have asked of their surroundings. A result is
// taken from the cache only while all of that is the same. After its header, the log has
// a line for each question, whose name is quoted:
//
//	getenv "HOME"
//	open "testdata/a.txt"

// LogHeader starts a test log, unless the questions could not be seen.
const LogHeader = "# test log\n"

// An Op is a kind of question.
type Op string

const (
	Getenv Op = "getenv"
	Stat   Op = "stat"
	Open   Op = "open"
	Chdir  Op = "chdir" // to an absolute name, which later names are relative to
)

type testLog struct {
	install sync.Once

	mu  sync.Mutex
	out *bufio.Writer // nil unless tests are running
}

func (l *testLog) Getenv(key string) { l.note(Getenv, key) }
func (l *testLog) Stat(name string)  { l.note(Stat, name) }
func (l *testLog) Open(name string)  { l.note(Open, name) }
func (l *testLog) Chdir(dir string)  { l.note(Chdir, dir) }

func (l *testLog) note(op Op, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out == nil {
		return
	}
	// This makes no garbage, as tests count the allocations of what they call.
	line := append(l.out.AvailableBuffer(), op...)
	line = strconv.AppendQuote(append(line, ' '), name)
	l.out.Write(append(line, '\n'))
}

// StartTestLog is called each time that a TestMain runs the tests, to go on with the same file.
func (d *deps) StartTestLog(file io.Writer) {
	l := &d.log
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out = bufio.NewWriter(file)
	l.install.Do(func() {
		if goabi.SetTestLogger(l, disasm.References) {
			l.out.WriteString(LogHeader)
		}
	})
}

func (d *deps) StopTestLog() error {
	l := &d.log
	l.mu.Lock()
	defer l.mu.Unlock()
	out := l.out
	l.out = nil
	return out.Flush()
}

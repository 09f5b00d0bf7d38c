package jupyter

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/graftgo/graft/internal/tools/outpipe"
)

// An output publishes what cells print and display.
//
// It puts pipes in place of the process's own standard output and error. So it gets the text
// of goroutines, of package log, of system calls and of child processes alike. Nothing tells
// who wrote to a pipe, so text goes to the cell that is running, or else to the last that ran.
type output struct {
	publish func(parent *request, kind string, content dict)
	pipes   []*outpipe.Pipe
	streams []stream
	// replaced keeps the process's own files alive, as the collector would close them.
	replaced []os.File

	cell atomic.Pointer[request] // nil while output is dropped
}

// A stream is os.Stdout or os.Stderr, and the pipe that it leads to.
type stream struct{ file, pipe *os.File }

// streamInterval is the least time between two messages of a stream. Meanwhile text collects
// in the pipe, and when that is full its writer waits. So a loop that prints makes few messages,
// of which Jupyter's server drops those past 1000 a second, and cannot fill the memory with them.
const streamInterval = 10 * time.Millisecond

// newPipe returns a file that leads to the cells' "stdout" or "stderr".
func (o *output) newPipe(name string) (*os.File, error) {
	var last time.Time
	pipe, err := outpipe.New(func(text string) {
		time.Sleep(streamInterval - time.Since(last))
		last = time.Now()
		o.send("stream", dict{"name": name, "text": text})
	})
	if err != nil {
		return nil, err
	}
	o.pipes = append(o.pipes, pipe)
	return pipe.Writer, nil
}

// captureFile makes os.Stdout or os.Stderr lead to a pipe.
func (o *output) captureFile(file, pipe *os.File) error {
	s := stream{file: file, pipe: pipe}
	o.streams = append(o.streams, s)
	o.replaced = append(o.replaced, *file)
	return s.open()
}

// open gives the stream a descriptor of its own, so that a cell that closes it closes nothing else.
// The File itself is overwritten, for packages that have kept its address, as log has.
func (s stream) open() error {
	own, err := duplicate(s.pipe, s.file.Name())
	if err == nil {
		*s.file = *own
	}
	return err
}

// reopen opens the streams that an earlier cell has closed.
func (o *output) reopen() error {
	for _, s := range o.streams {
		if _, err := s.file.Write(nil); errors.Is(err, os.ErrClosed) {
			if err := s.open(); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush returns when all that has been printed so far has been published.
func (o *output) flush() {
	for _, pipe := range o.pipes {
		pipe.Flush()
	}
}

// switchTo sends output to another cell from now on, or nowhere if that is nil.
// It returns the cell that has had it.
func (o *output) switchTo(cell *request) *request {
	o.flush()
	return o.cell.Swap(cell)
}

// show publishes a result or an error, after all that has been printed.
func (o *output) show(kind string, content dict) {
	o.flush()
	o.send(kind, content)
}

func (o *output) send(kind string, content dict) {
	if cell := o.cell.Load(); cell != nil {
		o.publish(cell, kind, content)
	}
}

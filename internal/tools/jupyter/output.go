package jupyter

import (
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
	// replaced keeps the process's own files alive, as the collector would close them.
	replaced []os.File

	cell atomic.Pointer[request] // nil while output is dropped
}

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

// captureFile makes os.Stdout or os.Stderr lead to a pipe, and leaves its descriptor as it is.
// The File itself is overwritten, for packages that have kept its address, as log has.
func (o *output) captureFile(name string, stream *os.File) error {
	pipe, err := o.newPipe(name)
	if err != nil {
		return err
	}
	o.replaced = append(o.replaced, *stream)
	*stream = *pipe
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

package goabi

import (
	"io"
	"log"
	"sync"
	"unsafe"
)

// logger is the start of a log.Logger.
type logger struct {
	outMu sync.Mutex
	out   io.Writer
}

// WriteLog writes a finished line to the output of l. Nothing exported takes the lock on
// which that writer relies, without also adding a header.
func WriteLog(l *log.Logger, line []byte) (int, error) {
	private := (*logger)(unsafe.Pointer(l))
	private.outMu.Lock()
	defer private.outMu.Unlock()
	return private.out.Write(line)
}

package goabi

import (
	"io"
	"log"
	"sync"
	"time"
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

// timeValue is a time.Time.
type timeValue struct {
	wall uint64
	ext  int64
	loc  *time.Location
}

// InLocation is t.In(loc), except that it keeps the reading of the monotonic clock. A nil loc is UTC.
func InLocation(t time.Time, loc *time.Location) time.Time {
	if loc == time.UTC {
		loc = nil // Package time has this one form for UTC, so that == works.
	}
	(*timeValue)(unsafe.Pointer(&t)).loc = loc
	return t
}

// profile is the start of a pprof.Profile.
type profile struct {
	name string
	mu   sync.Mutex
	m    map[any][]uintptr
}

// InitProfile makes of a zero pprof.Profile what pprof.NewProfile returns, but does not register it.
func InitProfile(p unsafe.Pointer, name string) {
	private := (*profile)(p)
	private.name = name
	private.m = make(map[any][]uintptr)
}

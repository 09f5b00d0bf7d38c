//go:build unix

package jupyter

import (
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// interruptMode asks Jupyter for a signal, which also reaches the processes that a cell has started.
const interruptMode = "signal"

// duplicate returns a file that goes on leading where a standard stream now does.
func duplicate(stream *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(stream.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(fd), stream.Name()), nil
}

// capture takes over the standard output and error of the process. Fatal errors go to logFile.
func (o *output) capture(logFile *os.File) error {
	if err := debug.SetCrashOutput(logFile, debug.CrashOptions{}); err != nil {
		return err
	}
	if err := o.captureDescriptor("stdout", unix.Stdout); err != nil {
		return err
	}

	// The runtime also writes a fatal error to descriptor 2, after it has stopped the goroutine that
	// reads the pipe. If that could block, the kernel would hang and not end. Other writers expect
	// to block, so os.Stderr, which child processes are given too, has a pipe of its own.
	if err := o.captureDescriptor("stderr", unix.Stderr); err != nil {
		return err
	}
	if err := unix.SetNonblock(unix.Stderr, true); err != nil {
		return os.NewSyscallError("fcntl", err)
	}
	return o.captureFile("stderr", os.Stderr)
}

func (o *output) captureDescriptor(name string, fd int) error {
	pipe, err := o.newPipe(name)
	if err != nil {
		return err
	}
	blocking := int(pipe.Fd()) // Fd turns that mode on
	return os.NewSyscallError("dup2", unix.Dup2(blocking, fd))
}

//go:build unix

package jupyter

import (
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// interruptMode asks Jupyter for a signal, which also reaches the processes that a cell has started.
const interruptMode = "signal"

// duplicate returns a file that leads where f now does, and blocks. It has the given name.
func duplicate(f *os.File, name string) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

// capture takes over the standard output and error of the process. Fatal errors go to logFile.
func (o *output) capture(logFile *os.File) error {
	if err := debug.SetCrashOutput(logFile, debug.CrashOptions{}); err != nil {
		return err
	}
	stdout, err := o.captureDescriptor("stdout", unix.Stdout)
	if err != nil {
		return err
	}
	if err := o.captureFile(os.Stdout, stdout); err != nil {
		return err
	}

	// The runtime also writes a fatal error to descriptor 2, after it has stopped the goroutine that
	// reads the pipe. If that could block, the kernel would hang and not end. Other writers expect
	// to block, so os.Stderr, which child processes are given too, has a pipe of its own.
	if _, err := o.captureDescriptor("stderr", unix.Stderr); err != nil {
		return err
	}
	if err := unix.SetNonblock(unix.Stderr, true); err != nil {
		return os.NewSyscallError("fcntl", err)
	}
	stderr, err := o.newPipe("stderr")
	if err != nil {
		return err
	}
	return o.captureFile(os.Stderr, stderr)
}

// captureDescriptor makes fd lead to a new pipe, which it returns.
func (o *output) captureDescriptor(name string, fd int) (*os.File, error) {
	pipe, err := o.newPipe(name)
	if err != nil {
		return nil, err
	}
	blocking := int(pipe.Fd()) // Fd turns that mode on
	return pipe, os.NewSyscallError("dup2", unix.Dup2(blocking, fd))
}

package jupyter

import (
	"os"

	"golang.org/x/sys/windows"
)

// interruptMode asks Jupyter for a message, as it can send no signal here.
const interruptMode = "message"

// duplicate returns a file that goes on leading where a standard stream now does.
func duplicate(stream *os.File) (*os.File, error) {
	file := *stream // a File is only a pointer to its state
	return &file, nil
}

// capture takes over the standard output and error of the process. It leaves the handle for
// errors alone, so the runtime's fatal errors go on reaching Jupyter's log.
func (o *output) capture(*os.File) error {
	if err := o.captureFile("stdout", os.Stdout); err != nil {
		return err
	}
	if err := windows.SetStdHandle(windows.STD_OUTPUT_HANDLE, windows.Handle(os.Stdout.Fd())); err != nil {
		return os.NewSyscallError("SetStdHandle", err)
	}
	return o.captureFile("stderr", os.Stderr)
}

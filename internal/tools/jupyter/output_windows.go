package jupyter

import (
	"os"

	"golang.org/x/sys/windows"
)

// interruptMode asks Jupyter for a message, as it can send no signal here.
const interruptMode = "message"

// duplicate returns a file that leads where f now does. It has the given name.
func duplicate(f *os.File, name string) (*os.File, error) {
	self := windows.CurrentProcess()
	var handle windows.Handle
	err := windows.DuplicateHandle(self, windows.Handle(f.Fd()), self, &handle, 0, false, windows.DUPLICATE_SAME_ACCESS)
	if err != nil {
		return nil, os.NewSyscallError("DuplicateHandle", err)
	}
	return os.NewFile(uintptr(handle), name), nil
}

// capture takes over the standard output and error of the process. It leaves the handle for
// errors alone, so the runtime's fatal errors go on reaching Jupyter's log.
func (o *output) capture(*os.File) error {
	stdout, err := o.newPipe("stdout")
	if err != nil {
		return err
	}
	if err := windows.SetStdHandle(windows.STD_OUTPUT_HANDLE, windows.Handle(stdout.Fd())); err != nil {
		return os.NewSyscallError("SetStdHandle", err)
	}
	if err := o.captureFile(os.Stdout, stdout); err != nil {
		return err
	}
	stderr, err := o.newPipe("stderr")
	if err != nil {
		return err
	}
	return o.captureFile(os.Stderr, stderr)
}

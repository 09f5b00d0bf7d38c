package watch

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// These are as on Unix.
var (
	endingSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}
	otherSignals  []os.Signal
)

// bequeath has cmd inherit two files, and returns their handles.
func bequeath(cmd *exec.Cmd, first, second *os.File) string {
	handles := []syscall.Handle{syscall.Handle(first.Fd()), syscall.Handle(second.Fd())}
	for _, h := range handles {
		_ = syscall.SetHandleInformation(h, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT) // or else Start fails
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: handles}
	return fmt.Sprint(handles[0], handles[1])
}

func openInherited(handle uintptr) *os.File {
	syscall.CloseOnExec(syscall.Handle(handle))
	return os.NewFile(handle, "watch")
}

// terminate kills the process, as Windows has no way to ask just one to end.
func terminate(p *os.Process) { _ = p.Kill() }

// reachesChild is true, as the console tells all its processes.
func reachesChild(os.Signal) bool { return true }

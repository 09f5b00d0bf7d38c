//go:build unix

package watch

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// These are the signals that the supervisor passes on. After one of the first kind, it ends when the program does.
var (
	endingSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP}
	otherSignals  = []os.Signal{syscall.SIGUSR1, syscall.SIGUSR2}
)

// bequeath has cmd inherit two files, and returns their numbers there.
func bequeath(cmd *exec.Cmd, first, second *os.File) string {
	cmd.ExtraFiles = []*os.File{first, second}
	return "3 4"
}

func openInherited(fd uintptr) *os.File {
	syscall.CloseOnExec(int(fd))
	return os.NewFile(fd, "watch")
}

func terminate(p *os.Process) { _ = p.Signal(syscall.SIGTERM) }

// reachesChild reports whether a signal is likely to come from the keyboard, and so to have gone to
// the program as well. Many programs take a second interrupt as an order to skip their cleanup.
func reachesChild(sig os.Signal) bool {
	if sig != syscall.SIGINT && sig != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && foreground == own
}

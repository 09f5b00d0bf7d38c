//go:build unix

package dapserver

import (
	"os/exec"
	"syscall"
)

// isolate puts the process of cmd in a group of its own, so that killAll reaches those that it starts.
// It is a session too, as a group in the background would be suspended for touching the terminal.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func killAll(cmd *exec.Cmd) error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

//go:build !unix

package dapserver

import "os/exec"

func isolate(*exec.Cmd) {}

func killAll(cmd *exec.Cmd) error { return cmd.Process.Kill() }

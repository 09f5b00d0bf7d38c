//go:build !unix

package main

import (
	"os"
	"os/exec"
	"os/signal"
)

// replaceProcess runs a program and ends as that does. It returns only if it fails to start it.
func replaceProcess(path string, args []string) error {
	cmd := &exec.Cmd{Path: path, Args: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	// The program gets each interrupt too, and decides what it means.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	err := cmd.Run()
	if cmd.ProcessState != nil {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return err
}

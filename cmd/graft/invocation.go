package main

import (
	"os"
	"strings"
)

// An invocation is how a process was started.
type invocation struct {
	args, env []string
	dir       string // empty if it has no name any more
}

// original is how this process was started. Loading a program may change all of it.
var original invocation

func currentInvocation() invocation {
	dir, _ := os.Getwd()
	return invocation{args: os.Args, env: os.Environ(), dir: dir}
}

func (in invocation) lookupEnv(key string) (string, bool) {
	for _, entry := range in.env {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value, true
		}
	}
	return "", false
}

// resume goes back to the invocation's working directory and environment.
func (in invocation) resume() error {
	os.Clearenv()
	setEnv(in.env)
	if in.dir == "" {
		return nil
	}
	return os.Chdir(in.dir)
}

// setEnv puts entries of the form KEY=value into the environment.
func setEnv(entries []string) {
	for _, entry := range entries {
		if entry == "" {
			continue
		}
		// On Windows a key may start with "=".
		key, value, _ := strings.Cut(entry[1:], "=")
		os.Setenv(entry[:1]+key, value)
	}
}

// restart replaces this process with one that is started in the same way, but for
// some entries of the environment. It returns only if it fails.
func (in invocation) restart(env ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := in.resume(); err != nil {
		return err
	}
	setEnv(env)
	return replaceProcess(self, in.args)
}

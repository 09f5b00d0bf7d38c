//go:build unix

package launcher

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"
)

// Here a launcher is a script, which can be copied and linked to like a binary:
//
//	#!/usr/local/bin/graft
//	#graft:launch {"Dir": ...}
const (
	suffix = ""
	marker = "\n#graft:launch "
)

// Started returns the job and the program's os.Args if a launcher has started
// this process, whose own are given. Otherwise the job is nil.
func Started(args []string) (*Job, []string) {
	// The system passes the script's path as the first argument.
	if len(args) < 2 {
		return nil, nil
	}
	const maxSize = 1 << 20
	info, err := os.Stat(args[1])
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 || info.Size() > maxSize {
		return nil, nil
	}
	script, _ := os.ReadFile(args[1])
	start := bytes.IndexByte(script, '\n')
	if start < 0 || !bytes.HasPrefix(script[start:], []byte(marker)) {
		return nil, nil
	}
	text, _, _ := bytes.Cut(script[start+len(marker):], []byte("\n"))
	return decode(text), args[1:]
}

// commandID tells the commands apart that need different launchers. A script names only the path.
func (l launcher) commandID() string { return l.command }

func (l launcher) write(path string) error {
	script := fmt.Sprintf("#!%s%s%s\n", l.command, marker, l.job)

	// A #! line cannot hold just any path. The shell can, but adds to the environment.
	const maxInterpreter = 125 // before Linux 5.1
	if len(l.command) > maxInterpreter || strings.ContainsAny(l.command, " \t\n") {
		quoted := "'" + strings.ReplaceAll(l.command, "'", `'\''`) + "'"
		script = fmt.Sprintf("#!/bin/sh%s%s\nexec %s \"$0\" \"$@\"\n", marker, l.job, quoted)
	}

	// A process that is forked now would hold the file open, and so make it too busy to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(script), 0o700)
}

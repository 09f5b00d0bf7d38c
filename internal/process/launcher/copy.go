//go:build !unix

package launcher

import (
	"fmt"
	"os"
)

// Windows runs no scripts, so a launcher is a link to the command, or a copy of
// it, and the job is in a file beside it.
const (
	suffix    = ".exe"
	jobSuffix = ".launch"
)

// Started returns the job and the program's os.Args if a launcher has started
// this process, whose own are given. Otherwise the job is nil.
func Started(args []string) (*Job, []string) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil
	}
	text, err := os.ReadFile(self + jobSuffix)
	if err != nil {
		return nil, nil
	}
	return decode(text), args
}

// commandID changes when the command is replaced, which a copy would not follow.
func (l launcher) commandID() string {
	info, err := os.Stat(l.command)
	if err != nil {
		return l.command
	}
	return fmt.Sprint(l.command, info.Size(), info.ModTime().UnixNano())
}

func (l launcher) write(path string) error {
	if err := os.WriteFile(path+jobSuffix, l.job, 0o600); err != nil {
		return err
	}
	if err := os.Link(l.command, path); err == nil {
		return nil
	}
	// A link cannot cross volumes, and some file systems have none.
	binary, err := os.ReadFile(l.command)
	if err != nil {
		return err
	}
	return os.WriteFile(path, binary, 0o700)
}

// Package launcher gives a program that the command runs an executable file.
//
// Programs start themselves again, through os.Executable or os.Args[0], to have
// a worker or a daemon. The copy may get any arguments, environment and working
// directory, and may outlive the original. So there must be a file that says all
// about the program, and stays. That file is a launcher:
//
//	CACHE/graft/run/HASH/NAME
//
// It starts the command, which finds a [Job] in it and runs the program again.
// The hash covers the job, so running a program twice makes one launcher. Those
// that have not been used for a month are removed when another is made.
package launcher

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/graftgo/graft/internal/process/private"
)

// A Job says how to load a program.
type Job struct {
	Args []string // of the command, without the program's own
	Dir  string   // the working directory, which those are relative to
	Env  []string // as KEY=value, what the environment must have meanwhile

	Source string `json:",omitempty"` // the program, if that came from standard input
}

// Make returns the path of a launcher for job, whose last element is name.
func Make(name string, job Job) (string, error) {
	command, err := os.Executable()
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(job)
	if err != nil {
		return "", err
	}
	l := launcher{name: name, command: command, job: text}

	userDir, err := private.UserDir()
	if err == nil {
		var path string
		path, err = l.makeIn(filepath.Join(userDir, "run"))
		if err == nil {
			return path, nil
		}
	}
	// A service often has no home, or cannot write to it.
	path, tempErr := l.makeIn(filepath.Join(os.TempDir(), fmt.Sprint("graft-run-", os.Getuid())))
	if tempErr != nil {
		return "", errors.Join(err, tempErr)
	}
	return path, nil
}

type launcher struct {
	name    string
	command string // the path of Graft's own executable
	job     []byte
}

// makeIn makes the launcher below root, unless it is there.
func (l launcher) makeIn(root string) (string, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return "", err
	}
	if err := private.MakeDir(root); err != nil {
		return "", err
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", l.name, l.commandID(), l.job))
	dir := filepath.Join(root, hex.EncodeToString(hash[:10]))
	path := filepath.Join(dir, l.name+suffix)
	if exists(path) {
		_ = os.Chtimes(dir, time.Time{}, time.Now()) // This only puts off its removal.
		return path, nil
	}
	trim(root)

	// Another process may be making or running the same launcher, so it appears whole or not at all.
	draft, err := os.MkdirTemp(root, "draft")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := l.write(filepath.Join(draft, l.name+suffix)); err != nil {
		return "", err
	}
	_ = os.Remove(dir) // This succeeds only if something has emptied it.
	if err := os.Rename(draft, dir); err != nil && !exists(path) {
		return "", err
	}
	return path, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// keepFor is how long a launcher stays after its last use.
const keepFor = 30 * 24 * time.Hour

// trim removes the launchers that are no longer used, as far as it can.
func trim(root string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > keepFor {
			os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
}

// decode returns the job in text, or nil.
func decode(text []byte) *Job {
	job := new(Job)
	if json.Unmarshal(text, job) != nil || len(job.Args) == 0 {
		return nil
	}
	return job
}

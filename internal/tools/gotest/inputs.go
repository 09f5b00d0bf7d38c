package gotest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/source/srcfs"
	"github.com/graftgo/graft/internal/tools/gotest/testmain"
)

// An input is an environment variable that some tests have read, or a file by its absolute name.
type input struct {
	op   testmain.Op
	name string
}

type inputs []input

// parseInput reads a line in the form of the test log.
func parseInput(line string) (input, bool) {
	op, quoted, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	name, err := strconv.Unquote(quoted)
	return input{testmain.Op(op), name}, err == nil
}

func (list inputs) encode() (text []byte) {
	for _, in := range list {
		text = fmt.Appendf(text, "%s %q\n", in.op, in.name)
	}
	return text
}

func decodeInputs(text []byte) (list inputs) {
	for line := range strings.Lines(string(text)) {
		in, _ := parseInput(line)
		list = append(list, in)
	}
	return list
}

// readLog returns the inputs in the log of tests that started in dir, each once. As with
// "go test", files outside the module's root do not count: most are temporary.
func readLog(log, dir, root string) (list inputs, ok bool) {
	log, ok = strings.CutPrefix(log, testmain.LogHeader)
	if !ok {
		return nil, false
	}
	// Tests can learn a name with its links resolved, as from a chdir.
	realRoot, _ := filepath.EvalSymlinks(root)
	inModule := func(name string) bool {
		_, inRoot := srcfs.Within(root, name)
		_, inRealRoot := srcfs.Within(realRoot, name)
		return inRoot || inRealRoot
	}
	seen := make(map[input]bool)
	for line := range strings.Lines(log) {
		in, ok := parseInput(line)
		if !ok {
			return nil, false
		}
		counts := in.name != "PWD" // It is the package's directory, unlike that of this process.
		if in.op != testmain.Getenv {
			in.name = srcfs.Join(dir, in.name)
			counts = inModule(in.name)
		}
		if in.op == testmain.Chdir {
			dir = in.name
		}
		if counts && !seen[in] {
			seen[in] = true
			list = append(list, in)
		}
	}
	return list, true
}

// state returns a hash of what the inputs are now, and when the last of the opened files changed.
func (list inputs) state() (state string, changed time.Time) {
	hash := sha256.New()
	for _, in := range list {
		fmt.Fprintf(hash, "%s %q\n", in.op, in.name)
		if in.op == testmain.Getenv {
			value, isSet := os.LookupEnv(in.name)
			fmt.Fprintf(hash, "%t %q\n", isSet, value)
			continue
		}
		link, err := os.Lstat(in.name)
		describe(hash, link, err)
		info, err := os.Stat(in.name)
		describe(hash, info, err)
		switch {
		case err != nil || in.op != testmain.Open:
		case info.IsDir():
			describeDir(hash, in.name)
		case info.Mode().IsRegular():
			// Unlike "go test", this does not trust the time and the size. The time is read
			// again afterwards, so that it is no older than the content.
			info = describeContent(hash, in.name, info)
			if info.ModTime().After(changed) {
				changed = info.ModTime()
			}
		}
	}
	return string(hash.Sum(nil)), changed
}

func describe(w io.Writer, info fs.FileInfo, err error) {
	if err != nil {
		fmt.Fprintln(w, err)
		return
	}
	fmt.Fprintf(w, "%q %v %d %d\n", info.Name(), info.Mode(), info.Size(), info.ModTime().UnixNano())
}

func describeDir(w io.Writer, name string) {
	entries, err := os.ReadDir(name)
	fmt.Fprintln(w, len(entries), err)
	for _, e := range entries {
		info, err := e.Info()
		describe(w, info, err)
	}
}

// describeContent writes a file's content, and returns its information after that, or else before.
func describeContent(w io.Writer, name string, before fs.FileInfo) fs.FileInfo {
	file, err := os.Open(name)
	if err != nil {
		fmt.Fprintln(w, err)
		return before
	}
	defer file.Close()
	n, err := io.Copy(w, file)
	fmt.Fprintln(w, n, err)
	after, err := file.Stat()
	if err != nil {
		return before
	}
	return after
}

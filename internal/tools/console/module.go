package console

// This file has :get, and the module that it makes for a session that is in none.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/script"
	"github.com/graftgo/graft/internal/source/srcfs"
	"github.com/graftgo/graft/internal/tools/repl"
)

// An ownModule has the requirements of a session that has started outside any module.
type ownModule struct {
	dir   string            // a temporary one, with go.mod and go.sum
	saved map[string][]byte // the copies of those that :save has written, by name
}

// get is :get.
func (c *Console) get(ctx context.Context, in repl.Input) error {
	if c.Get == nil {
		return errors.New("this console cannot fetch modules")
	}
	dir, err := c.moduleDir()
	if err != nil {
		return err
	}
	args := strings.Fields(in.Text)
	if err := c.Get(ctx, dir, args, c.errs); err != nil {
		return err
	}
	var paths []string
	for _, arg := range args {
		path, query, _ := strings.Cut(arg, "@")
		if !modules.IsStandard(path) && !strings.HasPrefix(path, ".") && query != "none" {
			paths = append(paths, path)
		}
	}
	for _, m := range c.session.Reopen(ctx, dir, paths) {
		fmt.Fprintf(c.errs, "%v is in use, and stays until the session ends\n", m)
	}
	return nil
}

// moduleDir returns a directory of the module that :get is to change, which it makes if need be.
func (c *Console) moduleDir() (string, error) {
	if c.ownModule != nil {
		return c.ownModule.dir, nil
	}
	if _, inModule := modules.Root(srcfs.Tree{}, c.dir); inModule {
		return c.dir, nil
	}
	dir, err := os.MkdirTemp("", "graft-repl-")
	if err != nil {
		return "", err
	}
	c.ownModule = &ownModule{dir: dir, saved: make(map[string][]byte)}
	return dir, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module session\n"), 0o666)
}

// Close removes the temporary module that :get may have made.
func (c *Console) Close() {
	if c.ownModule != nil {
		os.RemoveAll(c.ownModule.dir)
	}
}

// scriptLines returns the module's requirements as a script states them.
func (m *ownModule) scriptLines() (lines string, err error) {
	name := filepath.Join(m.dir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	file, err := modfile.Parse(name, text, nil)
	if err != nil {
		return "", err
	}
	for _, r := range file.Require {
		lines += script.RequireLine(r.Mod.Path, r.Mod.Version) + "\n"
	}
	return lines, nil
}

// saveModule gives "go run" the modules of a program that has been saved in dir, or else says why not.
func (c *Console) saveModule(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	m := c.ownModule
	if obstacle := m.obstacleIn(dir); obstacle != "" {
		fmt.Fprintf(c.errs, "graft run takes it as it is, but go run needs its modules in a go.mod; none was written, as %s\n", obstacle)
		return nil
	}
	for _, base := range []string{"go.sum", "go.mod"} {
		text, err := os.ReadFile(filepath.Join(m.dir, base))
		if err != nil {
			return err
		}
		name := filepath.Join(dir, base)
		if err := writeFile(name, text, os.O_TRUNC); err != nil {
			return err
		}
		m.saved[name] = text
	}
	fmt.Fprintln(c.out, "wrote go.mod and go.sum beside it, for go run; graft run needs neither")
	return nil
}

// obstacleIn returns why dir must not be given a go.mod and a go.sum, or "".
func (m *ownModule) obstacleIn(dir string) string {
	home, _ := os.UserHomeDir()
	if dir == filepath.Clean(home) || dir == filepath.Clean(os.TempDir()) || dir == filepath.Dir(dir) {
		return "it would claim everything under " + dir
	}
	if root, inModule := modules.Root(srcfs.Tree{}, dir); inModule && root != dir {
		return "the directory belongs to the module in " + root
	}
	for _, base := range []string{"go.mod", "go.sum"} {
		name := filepath.Join(dir, base)
		text, err := os.ReadFile(name)
		ours, wasSaved := m.saved[name]
		if err == nil && !(wasSaved && bytes.Equal(text, ours)) {
			return name + " exists"
		}
	}
	return ""
}

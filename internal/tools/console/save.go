package console

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
	"github.com/graftgo/graft/internal/tools/repl"
)

// get is :get. Outside a module it makes one for the session, in a temporary directory.
func (c *Console) get(ctx context.Context, in repl.Input) error {
	if c.Get == nil {
		return errors.New("this console cannot fetch modules")
	}
	dir := c.dir
	if _, inModule := (srcfs.Tree{}).FindUp(dir, "go.mod"); !inModule {
		if err := c.makeOwnModule(); err != nil {
			return err
		}
		dir = c.ownModule
	}
	if err := c.Get(ctx, dir, strings.Fields(in.Text), c.errs); err != nil {
		return err
	}
	c.session.Reopen(dir)
	return nil
}

func (c *Console) makeOwnModule() (err error) {
	if c.ownModule != "" {
		return nil
	}
	c.ownModule, err = os.MkdirTemp("", "graft-repl-")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.ownModule, "go.mod"), []byte("module session\n"), 0o666)
}

// Close removes the temporary module that :get may have made.
func (c *Console) Close() {
	if c.ownModule != "" {
		os.RemoveAll(c.ownModule)
	}
}

// save is :save, which writes only a new file.
func (c *Console) save(ctx context.Context, in repl.Input) error {
	err := c.writeProgram(ctx, fileOperand(in), os.O_EXCL)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; \":save! %[1]s\" replaces it", fileOperand(in))
	}
	return err
}

// saveOver is :save!.
func (c *Console) saveOver(ctx context.Context, in repl.Input) error {
	return c.writeProgram(ctx, fileOperand(in), os.O_TRUNC)
}

// writeProgram writes the session to a file, which it opens with one more flag.
func (c *Console) writeProgram(ctx context.Context, name string, flag int) error {
	base := filepath.Base(name)
	if !strings.HasSuffix(base, ".go") || strings.HasSuffix(base, "_test.go") || strings.ContainsAny(base[:1], "._") {
		return fmt.Errorf("go run would not take %s: the name must end in .go but not _test.go, and not start with . or _", name)
	}
	prog, err := c.journal.Program(func(text string) (repl.Findings, error) { return c.session.CheckFile(ctx, text) })
	if err != nil {
		return err
	}
	isForeign := func(path string) bool { return !modules.IsStandard(path) }
	if c.ownModule != "" && slices.ContainsFunc(prog.Imports, isForeign) {
		lines, err := c.requireLines()
		if err != nil {
			return err
		}
		prog.Text = lines + "\n" + prog.Text
		prog.Notes = append(prog.Notes, "its //graft:require lines are enough for graft run; go run needs those modules in a go.mod")
	}

	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(prog.Text)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	fmt.Fprintln(c.out, "wrote", name)
	for _, note := range prog.Notes {
		fmt.Fprintln(c.errs, note)
	}
	return nil
}

// requireLines returns the requirements of the session's own module, as a script states them.
func (c *Console) requireLines() (lines string, err error) {
	name := filepath.Join(c.ownModule, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	file, err := modfile.Parse(name, text, nil)
	if err != nil {
		return "", err
	}
	for _, r := range file.Require {
		lines += fmt.Sprintf("//graft:require %s %s\n", r.Mod.Path, r.Mod.Version)
	}
	return lines, nil
}

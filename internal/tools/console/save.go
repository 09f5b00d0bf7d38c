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

	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/tools/repl"
)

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
	needsModules := slices.ContainsFunc(prog.Imports, func(path string) bool { return !modules.IsStandard(path) })
	needsOwnModule := needsModules && c.ownModule != nil
	if needsOwnModule {
		lines, err := c.ownModule.scriptLines()
		if err != nil {
			return err
		}
		prog.Text = lines + "\n" + prog.Text
	}

	if err := writeFile(name, []byte(prog.Text), flag); err != nil {
		return err
	}
	fmt.Fprintln(c.out, "wrote", name)
	for _, note := range prog.Notes {
		fmt.Fprintln(c.errs, note)
	}
	if needsOwnModule {
		return c.saveModule(filepath.Dir(name))
	}
	return nil
}

// writeFile is os.WriteFile with a choice of os.O_EXCL or os.O_TRUNC.
func writeFile(name string, text []byte, flag int) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}

package load

import (
	"bytes"
	"errors"
	"fmt"
	"go/scanner"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/modules"
)

// This file serves the targets that belong to no module: scripts that name their own
// requirements, and published commands. It also serves a program that is in no file.

// textName is what errors and tracebacks call the file of a [TextTarget].
const textName = "stdin"

// TextTarget returns the target whose source is text, as if that were a file in the working directory.
func TextTarget(text string) (Target, error) {
	wd, err := os.Getwd()
	return Target{From: wd, Files: []string{filepath.Join(wd, textName)}, Text: text, WorkDir: wd}, err
}

// openStandalone sets l.ws if the target needs no go.mod. Then it does not matter what
// module the target lies in, nor whether that is in order.
func (l *loader) openStandalone(t Target) (err error) {
	opener := l.cfg.Modules.Standalone
	switch {
	case opener == nil:
		return nil
	case t.Version != "":
		pkg := module.Version{Path: t.Import, Version: t.Version}
		l.ws, err = opener.OpenPublished(l.ctx, l.tree, pkg, l.cfg.buildContext())
		return err
	}

	var files []modules.Source
	mayRequire := false
	for _, s := range l.named {
		files = append(files, modules.Source{Name: s.name, Text: s.text})
		mayRequire = mayRequire || bytes.Contains(s.text, []byte("//graft:"))
	}
	if !mayRequire {
		return nil
	}
	l.ws, err = opener.OpenScript(l.ctx, l.tree, files, l.cfg.buildContext())
	if mistake, ok := errors.AsType[*scanner.Error](err); ok {
		mistake.Pos.Filename = shorten(mistake.Pos.Filename)
		return ErrorList{{Pos: mistake.Pos, Msg: mistake.Msg}}
	}
	l.isScript = l.ws != nil
	return err
}

// notProvided returns the error for an import that no module supplies, with the way to add one.
func (l *loader) notProvided(path string) error {
	message := "no required module provides package " + path
	t := l.target
	switch {
	case l.ws.InModule() && !l.isScript:
		return fmt.Errorf("%s; to add it:\n\tgraft get %s", message, path)
	case t.Text != "":
		return fmt.Errorf("%s; to add it, put this above the package clause:\n\t//graft:require MODULE VERSION", message)
	case t.Files != nil:
		return fmt.Errorf("%s; to add it:\n\tgraft get -script %s %s", message, shellWord(shorten(t.Files[0])), path)
	}
	message += ": go.mod file not found in current directory or any parent directory"
	if t.From != "" { // not the REPL
		message += "\n\tWrite one with the line \"module NAME\" and run \"graft get " + path + "\", or run a script by its file's name."
	}
	return errors.New(message)
}

// shellWord quotes a file's name if a shell would split it.
func shellWord(name string) string {
	if strings.ContainsAny(name, " &()';") {
		return `"` + name + `"`
	}
	return name
}

package main

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// This file finds the programs that are not in the user's files: a published
// command, and the text on standard input.

// stdinName stands for standard input on the command line.
const stdinName = "-"

// stdinSource returns the program on standard input. A copy of that program has it from its launcher.
var stdinSource = sync.OnceValues(func() (string, error) {
	if launched.source != "" {
		return launched.source, nil
	}
	text, err := io.ReadAll(io.LimitReader(os.Stdin, srcfs.MaxText+1))
	switch {
	case err != nil:
		return "", err
	case len(text) == 0:
		return "", errors.New("no program on standard input")
	case len(text) > srcfs.MaxText:
		return "", fmt.Errorf("standard input too large: the limit is %d MB", srcfs.MaxText>>20)
	}
	return string(text), nil
})

func stdinTarget() (load.Target, error) {
	text, err := stdinSource()
	if err != nil {
		return load.Target{}, err
	}
	return load.TextTarget(text)
}

// namesPublished reports whether name is PATH@VERSION, and not a file or directory with such a name.
func namesPublished(name string) bool {
	if !strings.Contains(name, "@") || build.IsLocalImport(filepath.ToSlash(name)) || filepath.IsAbs(name) {
		return false
	}
	_, err := os.Stat(name)
	return err != nil && !isGoFile(name)
}

func publishedTarget(cfg *load.Config, name string) (load.Target, error) {
	pkg, err := cfg.Modules.Standalone.FindCommand(context.Background(), name)
	return load.Target{Import: pkg.Path, Version: pkg.Version}, err
}

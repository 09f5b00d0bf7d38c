package main

import (
	"cmp"
	"context"
	"flag"
	"os"
	"strings"

	"github.com/graftgo/graft/internal/goenv"
	"github.com/graftgo/graft/internal/load"
	"github.com/graftgo/graft/internal/modfetch"
	"github.com/graftgo/graft/internal/modules"
)

// sourceOptions are the flags that say which files and modules make up a program.
type sourceOptions struct{ tags, mod string }

func (o *sourceOptions) register(flags *flag.FlagSet) {
	flags.StringVar(&o.tags, "tags", "", "comma-separated `list` of build tags")
	flags.StringVar(&o.mod, "mod", "", "where modules come from: `mode` is readonly, vendor or mod")
}

// settings takes from the environment what the flags leave open.
func (o *sourceOptions) settings() (tags []string, _ modules.Settings) {
	env := goenv.Read()
	return goenv.SplitTags(cmp.Or(o.tags, env.Flag("tags"))), modfetch.Settings(env, o.mod, os.Stderr)
}

// load loads the program that some files make up, or one directory or import path.
func (o *sourceOptions) load(cfg *load.Config, names []string) (*load.Program, error) {
	cfg.Tags, cfg.Modules = o.settings()
	if namesFile(names[0]) {
		return cfg.Files(context.Background(), names...)
	}
	return cfg.Dir(context.Background(), names[0])
}

func isGoFile(name string) bool { return strings.HasSuffix(name, ".go") }

// namesFile reports whether name means a file, which need not exist, and not a package.
func namesFile(name string) bool {
	if info, err := os.Stat(name); err == nil {
		return !info.IsDir()
	}
	return isGoFile(name)
}

package modules

import (
	"context"
	"go/build"
	"go/version"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/srcfs"
)

// This file serves go.mod files that are not on disk: the one that is made up for a
// script, and those that "graft get" tries out.

// A Standalone makes the workspace of a program that has no go.mod. The build context
// says which files of a package count, and so which modules the program needs.
type Standalone interface {
	// OpenScript is for files that name their own modules. It returns nil if they name none.
	// A mistake in those lines is a *scanner.Error.
	OpenScript(ctx context.Context, tree srcfs.Tree, files []Source, bc build.Context) (*Workspace, error)

	// FindCommand reads PATH@QUERY, and returns the package's path with the exact version of its module.
	FindCommand(ctx context.Context, arg string) (module.Version, error)

	// OpenPublished is for a result of FindCommand.
	OpenPublished(ctx context.Context, tree srcfs.Tree, pkg module.Version, bc build.Context) (*Workspace, error)
}

// A Source is a Go file that has been read.
type Source struct {
	Name string
	Text []byte
}

// OpenFile returns the workspace whose only main module is in dir, and is defined by file.
// No go.work or vendor directory counts. Mod is "readonly" if file is known to be
// complete, and otherwise "mod".
func OpenFile(tree srcfs.Tree, dir string, file *modfile.File, mod string, store Store) (*Workspace, error) {
	open := func(Sums) (Store, error) { return store, nil }
	w := newWorkspace(tree, dir, Settings{Mod: mod, OpenStore: open})
	w.root = dir
	main, err := w.addMain(dir, filepath.Join(dir, "go.mod"), file)
	if err != nil {
		return nil, err
	}
	w.goVersion = main.GoVersion
	w.godebug = file.Godebug
	return w, nil
}

// A BuildList is the outcome of minimal version selection.
type BuildList struct {
	Versions map[string]string // by module path
	GoMods   []module.Version  // the modules whose go.mod was read, or what replaces them
	GoLine   string            // the least that the main module's go line may say; empty for any
}

// BuildList reads the whole requirement graph.
func (w *Workspace) BuildList(ctx context.Context) (BuildList, error) {
	if err := w.readGraph(ctx); err != nil {
		return BuildList{}, err
	}
	list := BuildList{Versions: maps.Clone(w.selected)}
	for m, s := range w.summaries {
		list.GoMods = append(list.GoMods, w.actual(m))
		// Before Go 1.21 a go line was only advice.
		isBinding := version.Compare("go"+s.goLine, "go1.21") >= 0
		if isBinding && version.Compare("go"+s.goLine, "go"+list.GoLine) > 0 {
			if _, err := languageVersion("module "+m.String(), s.goLine); err != nil {
				return BuildList{}, err
			}
			list.GoLine = s.goLine
		}
	}
	return list, nil
}

// Actual returns the module that holds the source of m, or else a directory, as a path without a version.
func (w *Workspace) Actual(m module.Version) module.Version { return w.actual(m) }

// Provides reports whether m, which need not be selected, has a package whose path starts with its own.
func (w *Workspace) Provides(ctx context.Context, m module.Version, importPath string) (bool, error) {
	root, _, err := w.moduleDir(ctx, m)
	if err != nil {
		return false, err
	}
	return w.provides(root, path.Clean("."+strings.TrimPrefix(importPath, m.Path))), nil
}

// A prefetcher is a [Store] that can download many go.mod files at once, so that GoMod need not wait for each.
type prefetcher interface {
	Prefetch(context.Context, []module.Version)
}

// prefetch tells the store which go.mod files are about to be read.
func (w *Workspace) prefetch(ctx context.Context, visits []visit) {
	var list []module.Version
	for _, v := range visits {
		if actual := w.actual(v.module); actual.Version != "" && w.summaries[v.module] == nil {
			list = append(list, actual)
		}
	}
	if len(list) < 2 {
		return
	}
	store, _ := w.openStore(list[0]) // reading will report a failure
	if p, ok := store.(prefetcher); ok {
		p.Prefetch(ctx, list)
	}
}

package main

import (
	"context"
	"go/build"
	"slices"
	"sync"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/initorder"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/script"
	"github.com/graftgo/graft/internal/source/srcfs"
	"github.com/graftgo/graft/internal/tools/startup"
)

// Much of what the command links has not been initialised when main begins; see package
// startup. This file has the moments at which the rest starts.

var startMu sync.Mutex

// startGuards must come before an engine with guards is made, unless startTools has.
func startGuards() {
	startMu.Lock()
	defer startMu.Unlock()
	startup.Guards()
}

// startTools must come before any use of a tool, or of downloads.
func startTools() {
	startMu.Lock()
	defer startMu.Unlock()
	startup.Tools()
}

// startImports starts the standard packages that loaded code imports.
func startImports(paths []string) {
	startMu.Lock()
	defer startMu.Unlock()
	// Most scripts import none that is late, and need not have the graph read.
	if slices.ContainsFunc(paths, startup.IsLate) {
		startup.Standard(initorder.WithImports(paths))
	}
}

// startingTools returns settings that start the tools as soon as they need more than local files.
func startingTools(settings modules.Settings) modules.Settings {
	openStore := settings.OpenStore
	settings.OpenStore = func(sums modules.Sums) (modules.Store, error) {
		startTools()
		return openStore(sums)
	}
	settings.Standalone = lateStandalone{settings.Standalone}
	return settings
}

// A lateStandalone starts the tools before it turns to the real one.
type lateStandalone struct{ real modules.Standalone }

func (s lateStandalone) OpenScript(ctx context.Context, tree srcfs.Tree, files []modules.Source, bc build.Context) (*modules.Workspace, error) {
	mayRequire := func(file modules.Source) bool { return script.MayHaveDirective(file.Text) }
	if !slices.ContainsFunc(files, mayRequire) {
		return nil, nil
	}
	startTools()
	return s.real.OpenScript(ctx, tree, files, bc)
}

func (s lateStandalone) FindCommand(ctx context.Context, arg string) (module.Version, error) {
	startTools()
	return s.real.FindCommand(ctx, arg)
}

func (s lateStandalone) OpenPublished(ctx context.Context, tree srcfs.Tree, pkg module.Version, bc build.Context) (*modules.Workspace, error) {
	startTools()
	return s.real.OpenPublished(ctx, tree, pkg, bc)
}

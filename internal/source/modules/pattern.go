package modules

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/srcfs"
)

// This file says where to look for the packages that a pattern such as ./... matches.

// Covers reports whether a walk down from the directory that w was opened for
// goes on into dir. It stops at another module and at what go.mod says to ignore.
func (w *Workspace) Covers(dir string) bool {
	if slices.ContainsFunc(w.mains, func(main *mainModule) bool { return main.dir == dir }) {
		return true
	}
	return !w.Ignores(dir) && !w.tree.IsFile(filepath.Join(dir, "go.mod"))
}

// Ignores reports whether an ignore line of a main module keeps dir out of patterns.
// "./a/b" means that directory of the module, and "a/b" any whose name ends so.
func (w *Workspace) Ignores(dir string) bool {
	for _, main := range w.mains {
		rel, inside := srcfs.Within(main.dir, dir)
		if !inside {
			continue
		}
		for _, ignore := range main.file.Ignore {
			name := path.Clean(ignore.Path)
			if hasPathPrefix(rel, name) {
				return true
			}
			anyDepth := !strings.HasPrefix(ignore.Path, "./")
			if anyDepth && strings.Contains(rel+"/", "/"+name+"/") {
				return true
			}
		}
	}
	return false
}

// MainTrees returns the top of each main module.
func (w *Workspace) MainTrees() []Location {
	var trees []Location
	for _, main := range w.mains {
		trees = append(trees, Location{ImportPath: main.Path, Dir: main.dir})
	}
	return trees
}

// Tools returns the import paths in the tool lines of the main modules.
func (w *Workspace) Tools() []string {
	var paths []string
	for _, main := range w.mains {
		for _, tool := range main.file.Tool {
			paths = append(paths, tool.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Trees returns the directories under which the packages whose import paths
// start with prefix may lie, each with the import path of its top.
func (w *Workspace) Trees(ctx context.Context, prefix string) ([]Location, error) {
	related := func(modPath string) bool {
		return strings.HasPrefix(modPath, prefix) || strings.HasPrefix(prefix, modPath+"/")
	}
	trees := slices.DeleteFunc(w.MainTrees(), func(top Location) bool { return !related(top.ImportPath) })
	vendor, err := w.vendored()
	if err != nil || !w.InModule() {
		return nil, err
	}
	if vendor.dir != "" {
		return append(trees, Location{Dir: vendor.dir}), nil
	}
	if err := w.selectVersions(ctx); err != nil {
		return nil, err
	}
	for modPath, v := range w.selected {
		if !related(modPath) {
			continue
		}
		dir, _, err := w.moduleDir(ctx, module.Version{Path: modPath, Version: v})
		if err != nil {
			return nil, err
		}
		trees = append(trees, Location{ImportPath: modPath, Dir: dir})
	}
	return trees, nil
}

package modules

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/srcfs"
)

// Locate returns the package in the directory that w was opened for. Outside any
// module, only a directory below the top of an fs.FS can be imported. For any
// other, the ImportPath is empty.
func (w *Workspace) Locate() (Location, error) {
	dir := w.start
	if !w.InModule() && w.workFile == "" {
		importPath := filepath.ToSlash(dir)
		if w.tree.IsOS() || dir == "." {
			importPath = ""
		}
		return Location{importPath, dir, Module{GoVersion: Latest()}}, nil
	}
	if loc, ok := w.locateMain(dir); ok {
		return loc, nil
	}
	return Location{}, fmt.Errorf("directory %s is outside modules listed in %s", dir, w.workFile)
}

func (w *Workspace) locateMain(dir string) (Location, bool) {
	root, _ := w.tree.FindUp(dir, "go.mod")
	for _, main := range w.mains {
		if rel, ok := srcfs.Within(root, dir); ok && main.dir == root {
			return Location{path.Join(main.Path, rel), dir, main.Module}, true
		}
	}
	return Location{}, false
}

// ImportPath returns the path under which the workspace can import the package in
// dir. That may lie in the vendor directory, in a main module, or in a directory
// outside those that replaces a required module. It reports false for any other.
func (w *Workspace) ImportPath(dir string) (string, bool) {
	if !w.InModule() {
		return "", false
	}
	if rel, ok := srcfs.Within(filepath.Join(w.root, "vendor"), dir); ok && rel != "." {
		// If the directory is stale, that is for Import to report.
		if vendor, err := w.vendored(); err != nil || vendor.dir != "" {
			return rel, true
		}
	}
	if loc, ok := w.locateMain(dir); ok {
		return loc.ImportPath, true
	}
	for _, main := range w.mains {
		if _, nested := srcfs.Within(main.dir, dir); nested {
			return "", false // the go command looks no further
		}
	}
	if vendor, err := w.vendored(); err != nil || vendor.dir != "" {
		return "", false // of a replacement, the workspace has a copy of its own
	}
	root, _ := w.tree.FindUp(dir, "go.mod")
	for _, m := range w.roots() {
		if rel, ok := srcfs.Within(root, dir); ok && w.actual(m) == (module.Version{Path: root}) {
			return path.Join(m.Path, rel), true
		}
	}
	return "", false
}

// Has reports whether the package in dir has an [Workspace.ImportPath].
func (w *Workspace) Has(dir string) bool {
	_, ok := w.ImportPath(dir)
	return ok
}

// Import returns the package in dir, for which ImportPath has returned importPath.
func (w *Workspace) Import(ctx context.Context, importPath, dir string) (Location, error) {
	if loc, ok := w.locateMain(dir); ok && loc.ImportPath == importPath {
		return loc, nil
	}
	loc, err := w.Resolve(ctx, importPath)
	if err == ErrNotFound || err == nil && loc.Dir != dir {
		return Location{}, fmt.Errorf("directory %s is not where the workspace finds package %s", dir, importPath)
	}
	return loc, err
}

// Covers reports whether a walk down from the directory that w was opened for
// goes on into dir. It stops at another module and at what go.mod says to ignore.
func (w *Workspace) Covers(dir string) bool {
	if slices.ContainsFunc(w.mains, func(main *local) bool { return main.dir == dir }) {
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
			anywhere := !strings.HasPrefix(ignore.Path, "./")
			if hasPathPrefix(rel, name) || anywhere && strings.Contains(rel+"/", "/"+name+"/") {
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

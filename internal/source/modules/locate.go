package modules

import (
	"context"
	"fmt"
	"path"
	"path/filepath"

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
		return moduleless(importPath, dir), nil
	}
	if loc, ok := w.locateMain(dir); ok {
		return loc, nil
	}
	return Location{}, fmt.Errorf("directory %s is outside modules listed in %s", dir, w.workFile)
}

// locateMain returns the package in dir, if that belongs to a main module.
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
		if w.usesVendor() {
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
	if w.usesVendor() {
		return "", false // the workspace uses its vendored copy of a replacement, and not this
	}
	return w.replacedImportPath(dir)
}

// replacedImportPath is ImportPath for a directory in a module that replaces a required one.
func (w *Workspace) replacedImportPath(dir string) (string, bool) {
	root, _ := w.tree.FindUp(dir, "go.mod")
	rel, ok := srcfs.Within(root, dir)
	if !ok {
		return "", false
	}
	for _, m := range w.roots() {
		if w.actual(m) == (module.Version{Path: root}) {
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

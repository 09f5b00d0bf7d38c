package modules

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/srcfs"
)

// A Location says where a package is.
type Location struct {
	ImportPath string
	Dir        string
	Module     Module
}

// ErrNotFound means that no module of the workspace has the package.
var ErrNotFound = errors.New("package not found")

// Resolve finds the package with the given import path.
func (w *Workspace) Resolve(ctx context.Context, importPath string) (Location, error) {
	if !w.InModule() {
		return w.resolveLoose(importPath)
	}
	for prefix, rest := range splits(importPath) {
		if main := w.main(prefix); main != nil && w.provides(main.dir, rest) {
			return Location{importPath, filepath.Join(main.dir, rest), main.Module}, nil
		}
	}
	if vendor, err := w.vendored(); err != nil {
		return Location{}, err
	} else if vendor.dir != "" {
		return vendor.resolve(w.tree, importPath)
	}
	if IsStandard(importPath) && len(w.replace) == 0 {
		return Location{}, ErrNotFound // no such module can be published
	}

	if err := w.selectVersions(ctx); err != nil {
		return Location{}, err
	}
	loc, err := w.resolveSelected(ctx, importPath)
	if err == ErrNotFound && !w.complete && w.settings.OpenStore != nil {
		// The tests of a dependency may need more than go.mod lists.
		if err := w.readGraph(ctx); err != nil {
			return Location{}, err
		}
		return w.resolveSelected(ctx, importPath)
	}
	return loc, err
}

func (w *Workspace) resolveSelected(ctx context.Context, importPath string) (Location, error) {
	for prefix, rest := range splits(importPath) {
		v, ok := w.selected[prefix]
		if !ok {
			continue
		}
		m := module.Version{Path: prefix, Version: v}
		root, err := w.moduleDir(ctx, m)
		if err != nil {
			return Location{}, err
		}
		s, err := w.summary(ctx, m)
		if err != nil {
			return Location{}, err
		}
		if !w.provides(root, rest) {
			continue
		}
		lang, err := language("module "+m.String(), s.goLine)
		if err == nil {
			err = w.checkTidy(m, s)
		}
		return Location{importPath, filepath.Join(root, rest), Module{prefix, lang}}, err
	}
	return Location{}, ErrNotFound
}

func (w *Workspace) moduleDir(ctx context.Context, m module.Version) (string, error) {
	actual := w.actual(m)
	if actual.Version == "" {
		return actual.Path, nil
	}
	store, err := w.openStore(actual)
	if err != nil {
		return "", err
	}
	return store.Dir(ctx, actual)
}

// provides reports whether the module at root has a package at rel, as opposed
// to nothing or a package of a module nested in it.
func (w *Workspace) provides(root, rel string) bool {
	if !w.tree.HasGoFiles(filepath.Join(root, rel)) {
		return false
	}
	for ; rel != "."; rel = path.Dir(rel) {
		if w.tree.IsFile(filepath.Join(root, rel, "go.mod")) {
			return false
		}
	}
	return true
}

// resolveLoose finds a package where there is no go.mod. In an fs.FS, an import
// path then leads from a vendor directory or from the root.
func (w *Workspace) resolveLoose(importPath string) (Location, error) {
	if w.tree.IsOS() {
		return Location{}, ErrNotFound
	}
	for dir := w.start; ; dir = filepath.Dir(dir) {
		if root := filepath.Join(dir, "vendor"); w.tree.HasGoFiles(filepath.Join(root, importPath)) {
			vendor, err := readVendor(w.tree, root)
			if err != nil {
				return Location{}, err
			}
			return vendor.resolve(w.tree, importPath)
		}
		if dir == "." {
			break
		}
	}
	if dir := filepath.FromSlash(importPath); w.tree.HasGoFiles(dir) {
		return Location{importPath, dir, Module{GoVersion: Latest()}}, nil
	}
	return Location{}, ErrNotFound
}

// Locate returns the package in the directory that w was opened for.
func (w *Workspace) Locate() (Location, error) {
	dir := w.start
	if !w.InModule() && w.workFile == "" {
		importPath := filepath.ToSlash(dir)
		if w.tree.IsOS() || dir == "." {
			importPath = path.Join("_", importPath) // a name that nothing can import
		}
		return Location{importPath, dir, Module{GoVersion: Latest()}}, nil
	}
	root, _ := w.tree.FindUp(dir, "go.mod")
	for _, main := range w.mains {
		if rel, ok := srcfs.Within(root, dir); ok && main.dir == root {
			return Location{path.Join(main.Path, rel), dir, main.Module}, nil
		}
	}
	return Location{}, fmt.Errorf("directory %s is outside modules listed in %s", dir, w.workFile)
}

// Covers reports whether a walk down from the directory that w was opened for
// goes on into dir. It stops at another module and at what go.mod says to ignore.
func (w *Workspace) Covers(dir string) bool {
	for _, main := range w.mains {
		if main.dir == dir {
			return true
		}
	}
	for _, main := range w.mains {
		rel, inside := srcfs.Within(main.dir, dir)
		for _, ignore := range main.file.Ignore {
			name := path.Clean(ignore.Path)
			anywhere := !strings.HasPrefix(ignore.Path, "./")
			if inside && (rel == name || anywhere && strings.HasSuffix(rel, "/"+name)) {
				return false
			}
		}
	}
	return !w.tree.IsFile(filepath.Join(dir, "go.mod"))
}

// Trees returns the directories under which the packages whose import paths
// start with prefix may lie, each with the import path of its top.
func (w *Workspace) Trees(ctx context.Context, prefix string) ([]Location, error) {
	related := func(modPath string) bool {
		return strings.HasPrefix(modPath, prefix) || strings.HasPrefix(prefix, modPath+"/")
	}
	var trees []Location
	for _, main := range w.mains {
		if related(main.Path) {
			trees = append(trees, Location{ImportPath: main.Path, Dir: main.dir})
		}
	}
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
		if related(modPath) {
			dir, err := w.moduleDir(ctx, module.Version{Path: modPath, Version: v})
			if err != nil {
				return nil, err
			}
			trees = append(trees, Location{ImportPath: modPath, Dir: dir})
		}
	}
	return trees, nil
}

// splits yields each way to read an import path as a module path and a
// directory in that module, longest module path first.
func splits(importPath string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for end := len(importPath); end > 0; end = strings.LastIndexByte(importPath[:end], '/') {
			if !yield(importPath[:end], path.Clean("."+importPath[end:])) {
				return
			}
		}
	}
}

// IsStandard reports whether an import path has the form kept for the standard
// library: no dot in its first element.
func IsStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

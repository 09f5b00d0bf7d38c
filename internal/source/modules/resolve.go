package modules

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// A Location says where a package is.
type Location struct {
	ImportPath string
	Dir        string
	Module     Module
}

// moduleless returns the location of a package that belongs to no module.
func moduleless(importPath, dir string) Location {
	return Location{ImportPath: importPath, Dir: dir, Module: Module{GoVersion: Latest()}}
}

// ErrNotFound means that no module of the workspace has the package.
var ErrNotFound = errors.New("package not found")

// Resolve finds the package with the given import path. It is an error for two
// modules to have it.
func (w *Workspace) Resolve(ctx context.Context, importPath string) (Location, error) {
	if !w.InModule() {
		return w.resolveModuleless(importPath)
	}
	var found []Location
	for prefix, rest := range splits(importPath) {
		main := w.main(prefix)
		if main != nil && w.provides(main.dir, rest) {
			found = append(found, Location{importPath, filepath.Join(main.dir, rest), main.Module})
		}
	}
	if found == nil || w.mayBeAmbiguous(importPath) {
		others, err := w.resolveDependency(ctx, importPath)
		if err != nil {
			return Location{}, err
		}
		found = append(found, others...)
	}
	switch len(found) {
	case 0:
		return w.resolveMissing(ctx, importPath)
	case 1:
		return found[0], nil
	}
	var places strings.Builder
	for _, loc := range found {
		m := module.Version{Path: loc.Module.Path, Version: loc.Module.Version}
		fmt.Fprintf(&places, "\n\t%v (%s)", m, loc.Dir)
	}
	return Location{}, fmt.Errorf("ambiguous import: found package %s in multiple modules:%s", importPath, &places)
}

// resolveMissing is the last resort for a package that no selected module has.
func (w *Workspace) resolveMissing(ctx context.Context, importPath string) (Location, error) {
	switch {
	case w.settings.OpenStore == nil:
		return Location{}, ErrNotFound
	case w.vendor.dir != "" && !IsStandard(importPath):
		return Location{}, fmt.Errorf("cannot find module providing package %s: import lookup disabled by -mod=vendor", importPath)
	case w.selected == nil || w.complete:
		return Location{}, ErrNotFound
	}
	// The tests of a dependency may need more than go.mod lists.
	if err := w.readGraph(ctx); err != nil {
		return Location{}, err
	}
	return w.Resolve(ctx, importPath)
}

// mayBeAmbiguous reports whether a package of a main module must be looked for in the
// dependencies too. Under a go.work it need not: the members hide whatever those have.
func (w *Workspace) mayBeAmbiguous(importPath string) bool {
	if w.workFile != "" || w.settings.OpenStore == nil {
		return false
	}
	return slices.ContainsFunc(w.mains[0].file.Require, func(r *modfile.Require) bool {
		return hasPathPrefix(importPath, r.Mod.Path)
	})
}

// resolveDependency returns the places outside the main modules that have the package.
func (w *Workspace) resolveDependency(ctx context.Context, importPath string) ([]Location, error) {
	vendor, err := w.vendored()
	if err != nil {
		return nil, err
	}
	if vendor.dir != "" {
		loc, err := vendor.resolve(w.tree, importPath)
		if err == ErrNotFound {
			return nil, nil
		}
		return []Location{loc}, err
	}
	if IsStandard(importPath) && len(w.replace)+len(w.workReplace) == 0 {
		return nil, nil // no module with such a path can be published, and nothing replaces one
	}
	if err := w.selectVersions(ctx); err != nil {
		return nil, err
	}
	return w.resolveSelected(ctx, importPath)
}

// resolveSelected returns the places among the selected modules that have the package.
func (w *Workspace) resolveSelected(ctx context.Context, importPath string) (found []Location, err error) {
	for prefix, rest := range splits(importPath) {
		v, ok := w.selected[prefix]
		if !ok {
			continue
		}
		m := module.Version{Path: prefix, Version: v}
		root, sum, err := w.moduleDir(ctx, m)
		if err != nil {
			return nil, err
		}
		if !w.provides(root, rest) {
			if !w.tree.IsDir(root) {
				return nil, fmt.Errorf("%v: replacement directory %s does not exist", m, root)
			}
			continue
		}
		source, err := w.describe(ctx, m, sum)
		if err != nil {
			return nil, err
		}
		found = append(found, Location{importPath, filepath.Join(root, rest), source})
		if w.settings.OpenStore == nil {
			break // the other candidates may be out of reach
		}
	}
	return found, nil
}

// describe returns the Module for a dependency that supplies a package. It checks that
// this release can build it, and that the selected versions meet its requirements.
func (w *Workspace) describe(ctx context.Context, m module.Version, sum string) (Module, error) {
	s, err := w.summary(ctx, m)
	if err != nil {
		return Module{}, err
	}
	lang, err := languageVersion("module "+m.String(), s.goLine)
	if err != nil {
		return Module{}, err
	}
	if err := w.checkTidy(m, s); err != nil {
		return Module{}, err
	}
	return Module{
		Path:        m.Path,
		Version:     m.Version,
		GoVersion:   lang,
		Replacement: w.replacement(m),
		Sum:         sum,
	}, nil
}

// moduleDir returns the directory that holds the source of m, and its checksum
// if it has one.
func (w *Workspace) moduleDir(ctx context.Context, m module.Version) (dir, sum string, err error) {
	actual := w.actual(m)
	if actual.Version == "" {
		return actual.Path, "", nil
	}
	store, err := w.openStore(actual)
	if err != nil {
		return "", "", err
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

// resolveModuleless finds a package where there is no go.mod. In an fs.FS, an import
// path then leads from a vendor directory or from the root.
func (w *Workspace) resolveModuleless(importPath string) (Location, error) {
	if w.tree.IsOS() {
		return Location{}, ErrNotFound
	}
	for dir := w.start; ; dir = filepath.Dir(dir) {
		root := filepath.Join(dir, "vendor")
		if w.tree.HasGoFiles(filepath.Join(root, importPath)) {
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
	dir := filepath.FromSlash(importPath)
	if w.tree.HasGoFiles(dir) {
		return moduleless(importPath, dir), nil
	}
	return Location{}, ErrNotFound
}

// splits yields each way to read an import path as a module path and a
// directory in that module, longest module path first: for a/b/c, they are
// (a/b/c, .), (a/b, c) and (a, b/c).
func splits(importPath string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for end := len(importPath); end > 0; end = strings.LastIndexByte(importPath[:end], '/') {
			if !yield(importPath[:end], path.Clean("."+importPath[end:])) {
				return
			}
		}
	}
}

// hasPathPrefix reports whether importPath is prefix or lies below it.
func hasPathPrefix(importPath, prefix string) bool {
	rest, ok := strings.CutPrefix(importPath, prefix)
	return ok && (rest == "" || rest[0] == '/')
}

// IsStandard reports whether an import path has the form kept for the standard
// library: no dot in its first element.
func IsStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

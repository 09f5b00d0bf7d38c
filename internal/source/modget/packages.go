package modget

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"path"
	"slices"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/modules"
)

// A demand is the packages that the requirements must supply, with all that those import.
type demand struct {
	packages []string
	build    *build.Context // says which files count; nil for those of every system and tag
	lookUp   bool           // a package that no module has is looked for at its latest version, and not passed over
	upgrade  Upgrade        // for the modules that supply them
}

// supply settles the requirements, and adds to them until they meet a demand.
func (e *editor) supply(ctx context.Context, d demand) (*modules.Workspace, modules.BuildList, error) {
	lookedUp := make(map[string]bool)
	for {
		ws, list, err := e.settle(ctx)
		if err != nil {
			return nil, list, err
		}
		suppliers, missing, err := e.walk(ctx, ws, list, d)
		if err != nil {
			return nil, list, err
		}
		before := len(e.roots)
		if e.prunes() {
			for _, m := range suppliers {
				e.raise(m)
			}
		}
		if len(e.roots) > before {
			continue // their requirements may have what is missing
		}
		if len(missing) > 0 && d.lookUp {
			if err := e.lookUp(ctx, missing[0], list, lookedUp); err != nil {
				return nil, list, fmt.Errorf("cannot find module providing package %s: %w", missing[0], err)
			}
			continue
		}
		if d.upgrade == "" {
			return ws, list, nil
		}
		changed, err := e.upgrade(ctx, suppliers, d.upgrade)
		if err != nil || !changed {
			return ws, list, err
		}
	}
}

// lookUp requires the latest module that has a package. Tried has the packages that
// it has done that for: if one is missing again, a pinned version has driven its module out.
func (e *editor) lookUp(ctx context.Context, importPath string, list modules.BuildList, tried map[string]bool) error {
	m, isPackage, err := e.findPackage(ctx, importPath, "upgrade", list.Versions)
	if err != nil {
		return err
	}
	_, isPinned := e.pinned[m.Path]
	if isPinned || !isPackage || tried[importPath] {
		return errors.New("it is in none at the versions that were asked for")
	}
	tried[importPath] = true
	e.found[m.Path] = true
	e.raise(m)
	return nil
}

// walk follows imports from the packages of a demand. It returns the modules that supply
// those that it reaches, and the paths of those that none does.
func (e *editor) walk(ctx context.Context, ws *modules.Workspace, list modules.BuildList, d demand) (suppliers []module.Version, missing []string, err error) {
	seen := make(map[string]bool)
	var importedByMain []string
	supplierOf := make(map[string]string)
	for next := d.packages; len(next) > 0; {
		// It goes a level at a time, so that the modules of a level can be downloaded together.
		var level []string
		for _, importPath := range next {
			if !seen[importPath] && module.CheckImportPath(importPath) == nil {
				seen[importPath] = true
				level = append(level, importPath)
			}
		}
		if err := e.client.Download(ctx, candidates(ws, list, level)); err != nil {
			return nil, nil, err
		}
		next = nil
		for _, importPath := range level {
			loc, err := ws.Resolve(ctx, importPath)
			if err == modules.ErrNotFound {
				missing = append(missing, importPath)
				continue
			}
			if err != nil {
				return nil, nil, err
			}
			imports, err := e.dirImports(loc.Dir, d.build)
			if err != nil {
				return nil, nil, err
			}
			next = append(next, imports...)
			if m := loc.Module; m.Version != "" {
				suppliers = append(suppliers, module.Version{Path: m.Path, Version: m.Version})
				supplierOf[importPath] = m.Path
			} else {
				importedByMain = append(importedByMain, imports...)
			}
		}
	}
	for _, importPath := range importedByMain {
		e.direct[supplierOf[importPath]] = true
	}
	return suppliers, slices.DeleteFunc(missing, modules.IsStandard), nil
}

// candidates returns the published modules in which some packages will be looked for.
func candidates(ws *modules.Workspace, list modules.BuildList, importPaths []string) []module.Version {
	var found []module.Version
	for _, importPath := range importPaths {
		for prefix := importPath; prefix != "."; prefix = path.Dir(prefix) {
			v, isSelected := list.Versions[prefix]
			actual := ws.Actual(module.Version{Path: prefix, Version: v})
			if isSelected && actual.Version != "" && !slices.Contains(found, actual) {
				found = append(found, actual)
			}
		}
	}
	return found
}

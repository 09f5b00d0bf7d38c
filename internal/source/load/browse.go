package load

// This file serves the REPL's commands that read about packages or change the modules.

import (
	"context"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/mod/module"
)

// Import returns the package at path, as an input that imports it would see it.
func (inc *Incremental) Import(ctx context.Context, path string) (*types.Package, error) {
	if inc.cfg.Host.Has(path) {
		return inc.cfg.Host.Import(path) // a fragment would get only the names that it mentions
	}
	text := fmt.Sprintf("package main; import _ %q", path)
	f, err := inc.Check(ctx, []string{text}, func(string) types.Object { return nil })
	if err != nil {
		return nil, err
	}
	defer f.Release()
	if f.Mistakes != nil {
		return nil, f.Mistakes[0].Error
	}
	return f.Types.Imports()[0], nil
}

// SourceDir returns the directory of a source package that has been imported, directly or not.
// For any other path it returns "".
func (inc *Incremental) SourceDir(path string) string {
	if u := inc.units[path]; u != nil {
		return u.Dir
	}
	return ""
}

// Reopen makes later imports follow the go.mod of dir, as it is now. The packages that are in use
// stay. It returns their modules, if go.mod now leads to other versions of those.
func (inc *Incremental) Reopen(ctx context.Context, dir string) (outdated []module.Version) {
	inc.dir = dir
	inc.ws = nil
	inc.Forget() // what is left is in use
	ws, err := inc.workspace()
	if err != nil {
		return nil // the next import will report it
	}
	for path, u := range inc.units {
		now, _ := ws.Resolve(ctx, path)
		if old := u.Location.Module; now.Module.Version != old.Version {
			outdated = append(outdated, module.Version{Path: old.Path, Version: old.Version})
		}
	}
	module.Sort(outdated)
	return slices.Compact(outdated)
}

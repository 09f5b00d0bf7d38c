package modules

import (
	"fmt"
	"maps"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/srcfs"
)

// replacements are replace lines. A key without a version covers all versions. A
// value without one is a directory, written as vendor/modules.txt and a program's
// build information have it: absolute, or relative to the workspace's root.
type replacements map[module.Version]module.Version

// find returns the replacement of m. A line for its version beats one for all versions.
func (r replacements) find(m module.Version) (module.Version, bool) {
	if to, ok := r[m]; ok {
		return to, true
	}
	to, ok := r[module.Version{Path: m.Path}]
	return to, ok
}

// addReplacements takes in the replace lines of a main module. Two members of a
// workspace may disagree only about a module that go.work replaces itself.
func (w *Workspace) addReplacements(main *mainModule) error {
	own := make(replacements)
	for _, r := range main.file.Replace {
		own[r.Old] = w.rebase(r.New, main.dir)
	}
	settled := make(map[string]bool) // by go.work
	for old := range w.workReplace {
		settled[old.Path] = true
	}
	for old, to := range own {
		other, ok := w.replace[old]
		if !ok || settled[old.Path] {
			continue
		}
		if other != to && !w.sameDir(other, to) {
			return fmt.Errorf("conflicting replacements for %v:\n\t%v\n\t%v", old, other, to)
		}
	}
	maps.Copy(w.replace, own)
	return nil
}

// rebase makes a directory that a go.mod in dir names relative to the root.
func (w *Workspace) rebase(to module.Version, dir string) module.Version {
	if w.workFile == "" || to.Version != "" || filepath.IsAbs(to.Path) {
		return to
	}
	full := filepath.Join(dir, to.Path)
	rel, err := filepath.Rel(w.root, full)
	if err != nil {
		return module.Version{Path: full} // on another volume
	}
	if !modfile.IsDirectoryPath(rel) {
		rel = "./" + filepath.ToSlash(rel)
	}
	return module.Version{Path: rel}
}

// sameDir reports whether two replacements are names for one directory.
func (w *Workspace) sameDir(a, b module.Version) bool {
	return a.Version == "" && b.Version == "" && srcfs.Join(w.root, a.Path) == srcfs.Join(w.root, b.Path)
}

// replacement returns what stands in for m, or the zero value. Nothing stands in
// for a main module, though something may for a published version of one.
func (w *Workspace) replacement(m module.Version) module.Version {
	if m.Version == "" && w.main(m.Path) != nil {
		return module.Version{}
	}
	if to, ok := w.workReplace.find(m); ok {
		return to
	}
	to, _ := w.replace.find(m)
	return to
}

// actual returns the module that holds the source of m, or else the directory, as
// a path without a version.
func (w *Workspace) actual(m module.Version) module.Version {
	to := w.replacement(m)
	switch {
	case to.Path == "":
		return m
	case to.Version == "":
		return module.Version{Path: srcfs.Join(w.root, to.Path)}
	}
	return to
}

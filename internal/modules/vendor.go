package modules

import (
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/graftgo/graft/internal/srcfs"
)

// A vendorList is a vendor directory and what its modules.txt says.
type vendorList struct {
	dir       string // empty if the workspace is not vendored
	workspace bool   // made by "go work vendor"

	// Both are nil if there is no modules.txt, as in a directory put together
	// by hand.
	modules  map[string]*vendorModule // by module path
	packages map[string]*vendorModule // by import path
}

type vendorModule struct {
	path, version, goLine string
}

// vendored returns the vendor directory that takes the place of the module cache.
func (w *Workspace) vendored() (*vendorList, error) {
	if w.vendor != nil {
		return w.vendor, nil
	}
	w.vendor = &vendorList{}
	if !w.InModule() {
		return w.vendor, nil
	}
	dir := filepath.Join(w.mains[0].dir, "vendor")
	if w.workFile != "" {
		dir = filepath.Join(filepath.Dir(w.workFile), "vendor")
	}
	// An fs.FS has no cache, so there the directory counts whatever the version.
	automatic := w.settings.Mod == "" && (version.Compare(w.goLine, "go1.14") >= 0 || !w.tree.IsOS())
	if w.settings.Mod != "vendor" && !(automatic && w.tree.IsDir(dir)) {
		return w.vendor, nil
	}
	list, err := readVendor(w.tree, dir)
	if err == nil && automatic && list.workspace != (w.workFile != "") {
		return w.vendor, nil // it serves one module of this workspace, or the reverse
	}
	if err == nil {
		err = w.checkVendor(list)
	}
	if err != nil {
		w.vendor = nil
		return nil, err
	}
	w.vendor = list
	return list, nil
}

// readVendor reads modules.txt, in which each module has the form
//
//	# example.com/m v1.2.3 => replacement
//	## explicit; go 1.21
//	example.com/m/pkg
func readVendor(tree srcfs.Tree, dir string) (*vendorList, error) {
	list := &vendorList{dir: dir}
	data, err := tree.ReadText(filepath.Join(dir, "modules.txt"))
	if errors.Is(err, fs.ErrNotExist) {
		return list, nil
	} else if err != nil {
		return nil, err
	}
	list.modules = make(map[string]*vendorModule)
	list.packages = make(map[string]*vendorModule)
	m := new(vendorModule)
	for line := range strings.Lines(string(data)) {
		switch words := strings.Fields(line); {
		case len(words) == 1:
			list.packages[words[0]] = m
		case len(words) >= 3 && words[0] == "#":
			m = &vendorModule{words[1], words[2], unstated}
			// The unused replacements follow the modules; they change nothing.
			if list.modules[m.path] == nil {
				list.modules[m.path] = m
			}
		case len(words) >= 2 && words[0] == "##":
			for note := range strings.SplitSeq(strings.TrimSpace(line)[2:], ";") {
				note = strings.TrimSpace(note)
				if v, ok := strings.CutPrefix(note, "go "); ok {
					m.goLine = v
				}
				list.workspace = list.workspace || note == "workspace"
			}
		}
	}
	return list, nil
}

// checkVendor catches a go.mod that was changed after vendoring, since the
// program would quietly run the old code.
func (w *Workspace) checkVendor(list *vendorList) error {
	if list.modules == nil || w.workFile != "" || version.Compare(w.goLine, "go1.14") < 0 {
		return nil
	}
	for _, r := range w.roots() {
		if m := list.modules[r.Path]; m == nil || m.version != r.Version {
			return fmt.Errorf("inconsistent vendoring in %s: %v is required in go.mod, but is not in vendor/modules.txt; to sync it:\n\tgo mod vendor", w.mains[0].dir, r)
		}
	}
	return nil
}

func (v *vendorList) resolve(tree srcfs.Tree, importPath string) (Location, error) {
	loc := Location{importPath, filepath.Join(v.dir, importPath), Module{GoVersion: Latest()}}
	if !tree.HasGoFiles(loc.Dir) {
		if IsStandard(importPath) || !tree.IsOS() {
			return Location{}, ErrNotFound
		}
		return Location{}, fmt.Errorf("cannot find module providing package %s: import lookup disabled by -mod=vendor", importPath)
	}
	m := v.packages[importPath]
	if m == nil {
		return loc, nil
	}
	lang, err := language("module "+m.path, m.goLine)
	loc.Module = Module{m.path, lang}
	return loc, err
}

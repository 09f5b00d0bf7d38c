package modget

// This file finds the packages of the main module that an argument such as "./..." names.

import (
	"fmt"
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/modules"
)

func isDirectory(arg string) bool {
	return build.IsLocalImport(filepath.ToSlash(arg)) || filepath.IsAbs(arg)
}

// ownPackages returns the import paths for the arguments that are directories, relative to
// workDir, and the other arguments.
func (e *editor) ownPackages(workDir string, args []string) (own, others []string, err error) {
	ws, err := e.open(nil)
	if err != nil {
		return nil, nil, err
	}
	if len(args) == 0 {
		args = []string{"."}
	}
	for _, arg := range args {
		if !isDirectory(arg) {
			others = append(others, arg)
			continue
		}
		top, below := strings.CutSuffix(filepath.ToSlash(arg), "/...")
		if !filepath.IsAbs(top) {
			top = filepath.Join(workDir, top)
		}
		found, err := packagesIn(ws, filepath.Clean(top), below)
		if err != nil {
			return nil, nil, err
		}
		if found == nil {
			return nil, nil, fmt.Errorf("%s: no package of the main module is there", arg)
		}
		own = append(own, found...)
	}
	return own, others, nil
}

// packagesIn returns the import path of the package in top, and if asked those of the packages below it.
func packagesIn(ws *modules.Workspace, top string, below bool) (paths []string, err error) {
	// The separator makes the walk follow top if that is a link.
	err = filepath.WalkDir(top+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		name = filepath.Clean(name)
		switch {
		case err != nil || name == top:
			return err
		case entry.IsDir():
			isPassedOver := isHidden(entry.Name()) || entry.Name() == "testdata" || entry.Name() == "vendor"
			if !below || isPassedOver || !ws.Covers(name) {
				return filepath.SkipDir
			}
		case isSource(entry):
			if importPath, ok := ws.ImportPath(filepath.Dir(name)); ok {
				paths = append(paths, importPath)
			}
		}
		return nil
	})
	slices.Sort(paths)
	return slices.Compact(paths), err
}

package load

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

// This file matches the patterns of go:embed lines, by the go command's rules.

// matchEmbed returns the files that one pattern matches. A directory stands for the files below it.
func (c checker) matchEmbed(pattern string) ([]string, error) {
	pattern, all := strings.CutPrefix(pattern, "all:")
	if _, err := path.Match(pattern, ""); err != nil || pattern == "." || !fs.ValidPath(pattern) {
		return nil, errors.New("invalid pattern syntax")
	}
	dir, err := c.tree.Sub(c.Dir)
	if err != nil {
		return nil, err
	}
	matches, err := fs.Glob(dir, pattern)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, name := range matches {
		info, err := fs.Lstat(dir, name)
		if err != nil {
			return nil, err
		}
		kind := "file"
		if info.IsDir() {
			kind = "directory"
		}
		if why := whyUnpublished(dir, name); why != "" {
			return nil, fmt.Errorf("cannot embed %s %s: %s", kind, name, why)
		}
		switch {
		case info.Mode().IsRegular():
			files = append(files, name)
		case info.IsDir():
			below, err := embedTree(dir, name, all)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		default:
			return nil, fmt.Errorf("cannot embed irregular file %s", name)
		}
	}
	if files == nil {
		return nil, errors.New("no matching files found")
	}
	return files, nil
}

// whyUnpublished says why name would not be published with the module, or returns "".
func whyUnpublished(dir fs.FS, name string) string {
	for at := name; at != "."; at = path.Dir(at) {
		info, err := fs.Lstat(dir, at)
		switch {
		case isModule(dir, at):
			return "in different module"
		case at != name && err == nil && !info.IsDir():
			return "in non-directory " + at
		case unpublishable(path.Base(at)):
			return "invalid name " + path.Base(at)
		}
	}
	return ""
}

func isModule(dir fs.FS, name string) bool {
	_, err := fs.Stat(dir, path.Join(name, "go.mod"))
	return err == nil
}

// unpublishable reports whether a module's zip file cannot have a file or directory of this name.
func unpublishable(elem string) bool {
	return module.CheckFilePath(elem) != nil || slices.Contains([]string{".bzr", ".git", ".hg", ".svn"}, elem)
}

// embedTree returns the files below top. Hidden ones need the prefix "all:".
func embedTree(dir fs.FS, top string, all bool) (files []string, err error) {
	err = fs.WalkDir(dir, top, func(name string, e fs.DirEntry, err error) error {
		if err != nil || name == top {
			return err
		}
		bad := unpublishable(e.Name())
		skip := bad || hidden(e.Name()) && !all
		switch {
		case e.IsDir() && (skip || isModule(dir, name)):
			return fs.SkipDir
		case bad && !hidden(e.Name()):
			return fmt.Errorf("cannot embed file %s: invalid name %s", name, e.Name())
		case e.Type().IsRegular() && !skip:
			files = append(files, name)
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("cannot embed directory %s: contains no embeddable files", top)
	}
	return files, err
}

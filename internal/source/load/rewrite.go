package load

import (
	"context"
	"go/ast"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// This file serves tools that change source on its way to the parser, as coverage does.

// A File is a Go file that has not been parsed.
type File struct {
	Name string
	Text []byte
}

// A Rewriter changes the source of some packages. It is safe for concurrent use.
type Rewriter interface {
	Selects(pkg modules.Location) bool
	// Rewrite returns the files to use in place of the given ones, of which there is at least one.
	Rewrite(pkg modules.Location, files []File) []File
}

func (l *loader) rewrites(u *unit) bool {
	return l.cfg.Rewriter != nil && l.cfg.Rewriter.Selects(u.Location)
}

// rewrite returns what is to be parsed in place of u's files.
func (l *loader) rewrite(u *unit, files []*source) (rewritten []*source) {
	if files == nil || !l.rewrites(u) {
		return files
	}
	for _, f := range l.cfg.Rewriter.Rewrite(u.Location, asFiles(files)) {
		rewritten = append(rewritten, &source{name: f.Name, text: f.Text})
	}
	return rewritten
}

func asFiles(sources []*source) (files []File) {
	for _, s := range sources {
		files = append(files, File{s.name, s.text})
	}
	return files
}

// LeavesOut reports whether a file is no part of its package, although build constraints admit it.
func LeavesOut(file *ast.File) bool {
	return importOf(file, "C") != nil || file.Name.Name == notAPackage
}

// ReadFiles returns the files of a target as a [Rewriter] would get them, without its imports.
func (c *Config) ReadFiles(ctx context.Context, t Target) (modules.Location, []File, error) {
	l := c.newLoader(ctx, c.osTree())
	u, err := l.openRoot(t)
	if err != nil {
		return modules.Location{}, nil, err
	}
	files := l.named
	if t.Files == nil {
		files, err = l.selectFiles(u, false)
	}
	return u.Location, asFiles(files), err
}

// Packages returns the package under test and all the source packages that it and its tests need.
func (t *Tests) Packages() (packages []modules.Location) {
	for _, u := range t.l.units {
		if u != t.ext {
			packages = append(packages, u.Location)
		}
	}
	slices.SortFunc(packages, func(a, b modules.Location) int { return strings.Compare(a.ImportPath, b.ImportPath) })
	return packages
}

// Matcher returns the test for whether a pattern, written in workDir, stands for a package
// that has been found already.
func Matcher(pattern, workDir string) func(modules.Location) bool {
	switch {
	case pattern == "all":
		return func(modules.Location) bool { return true }
	case pattern == "work":
		return func(pkg modules.Location) bool { return pkg.Module.Version == "" }
	case !isDirPattern(pattern):
		match := wildcard(pattern)
		return func(pkg modules.Location) bool { return match(pkg.ImportPath) }
	}
	match := wildcard(filepath.ToSlash(srcfs.Join(workDir, pattern)))
	namesVendor := strings.Contains(pattern, "vendor")
	return func(pkg modules.Location) bool {
		rel, _ := srcfs.Within(workDir, pkg.Dir)
		isVendored := strings.Contains("/"+filepath.ToSlash(rel), "/vendor/")
		return match(filepath.ToSlash(pkg.Dir)) && (namesVendor || !isVendored)
	}
}

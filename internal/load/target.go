package load

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/modules"
	"github.com/graftgo/graft/internal/srcfs"
)

// A Target names a package in a way that does not depend on the working
// directory. With only From set, it is the package in that directory.
type Target struct {
	From   string   // the directory whose module applies
	Import string   // an import path in that module's graph
	Files  []string // or the files that make up the package, all in From
}

func isDirPattern(arg string) bool {
	return build.IsLocalImport(filepath.ToSlash(arg)) || filepath.IsAbs(arg)
}

func newTarget(arg string, isDir bool) (Target, error) {
	if isDir {
		dir, err := filepath.Abs(arg)
		return Target{From: dir}, err
	}
	wd, err := os.Getwd()
	return Target{From: wd, Import: path.Clean(arg)}, err
}

func filesTarget(names []string) (Target, error) {
	if len(names) == 0 {
		return Target{}, errors.New("no go files listed")
	}
	var t Target
	for _, name := range names {
		abs, err := filepath.Abs(name)
		if err != nil {
			return Target{}, err
		}
		dir := filepath.Dir(abs)
		if t.From != "" && dir != t.From {
			return Target{}, fmt.Errorf("named files must all be in one directory; have %s and %s", filepath.Dir(names[0]), filepath.Dir(name))
		}
		if !slices.Contains(t.Files, abs) {
			t.From, t.Files = dir, append(t.Files, abs)
		}
	}
	return t, nil
}

// Match returns the packages that the go command's patterns stand for: a list
// of Go files, or directories and import paths, in which "..." matches anything.
// It also returns the patterns that matched nothing.
func (c *Config) Match(ctx context.Context, patterns ...string) (targets []Target, unmatched []string, err error) {
	if len(patterns) > 0 && strings.HasSuffix(patterns[0], ".go") && (srcfs.Tree{}).IsFile(patterns[0]) {
		t, err := filesTarget(patterns)
		return []Target{t}, nil, err
	}
	l := c.newLoader(ctx, srcfs.Tree{})
	for _, pattern := range patterns {
		t, err := newTarget(pattern, isDirPattern(pattern))
		if err != nil {
			return nil, nil, err
		}
		found := []Target{t}
		if strings.Contains(pattern, "...") {
			if t.Import == "" {
				found, err = l.matchDirs(pattern)
			} else {
				found, err = l.matchImports(t)
			}
		}
		if err != nil {
			return nil, nil, fmt.Errorf("pattern %s: %w", pattern, err)
		}
		if found == nil {
			unmatched = append(unmatched, pattern)
		}
		targets = append(targets, found...)
	}
	return targets, unmatched, nil
}

// matchDirs expands a pattern of directories.
func (l *loader) matchDirs(pattern string) ([]Target, error) {
	// Only the fixed part is made absolute: the working directory's own name may
	// have dots in it, and Windows would drop those at the end of the pattern.
	prefix, _, _ := strings.Cut(pattern, "...")
	fixed := filepath.Dir(prefix + "x")
	top, err := filepath.Abs(fixed)
	if err != nil {
		return nil, err
	}
	if _, err := l.tree.Stat(top); err != nil {
		return nil, err
	}
	ws, err := modules.Open(l.tree, top, l.cfg.Modules)
	if err != nil {
		return nil, err
	}
	rel, _ := srcfs.Within(fixed, pattern)
	match := wildcard("./" + rel)
	var found []Target
	l.walk(top, ".", ws.Covers, func(dir, rel string) {
		if match(rel) {
			found = append(found, Target{From: dir})
		}
	})
	return found, l.ctx.Err()
}

func (l *loader) matchImports(t Target) ([]Target, error) {
	ws, err := modules.Open(l.tree, t.From, l.cfg.Modules)
	if err != nil {
		return nil, err
	}
	prefix, _, _ := strings.Cut(t.Import, "...")
	trees, err := ws.Trees(l.ctx, strings.TrimSuffix(prefix, "/"))
	if err != nil {
		return nil, err
	}
	match := wildcard(t.Import)
	var found []Target
	for _, top := range trees {
		oneModule := func(dir string) bool { return !l.tree.IsFile(filepath.Join(dir, "go.mod")) }
		l.walk(top.Dir, ".", oneModule, func(_, rel string) {
			if importPath := path.Join(top.ImportPath, rel); match(importPath) {
				found = append(found, Target{From: t.From, Import: importPath})
			}
		})
	}
	slices.SortFunc(found, func(a, b Target) int { return strings.Compare(a.Import, b.Import) })
	return found, l.ctx.Err()
}

// walk visits the packages at and below dir that a wildcard can match.
func (l *loader) walk(dir, rel string, enter func(dir string) bool, visit func(dir, rel string)) {
	if l.ctx.Err() != nil {
		return
	}
	// A package that cannot be read still matches, so that its error is seen.
	files, err := l.selectFiles(&unit{Location: modules.Location{Dir: dir}}, true)
	if len(files) > 0 || err != nil {
		visit(dir, rel)
	}
	entries, _ := l.tree.ReadDir(dir)
	for _, e := range entries {
		name := e.Name()
		if sub := filepath.Join(dir, name); e.IsDir() && !hidden(name) && name != "testdata" && name != "vendor" && enter(sub) {
			l.walk(sub, rel+"/"+name, enter, visit)
		}
	}
}

// wildcard returns the test for a pattern. "x/..." matches x itself too.
func wildcard(pattern string) func(string) bool {
	pattern, below := strings.CutSuffix(pattern, "/...")
	expr := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD")), `\.\.\.`, ".*")
	if below {
		expr += "(/.*)?"
	}
	return regexp.MustCompile("^" + expr + "$").MatchString
}

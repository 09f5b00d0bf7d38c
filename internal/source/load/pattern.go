package load

import (
	"context"
	"fmt"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// Match returns the packages that the go command's patterns stand for: a list
// of Go files, or directories and import paths, in which "..." matches anything.
// It also returns the patterns that matched nothing.
func (c *Config) Match(ctx context.Context, patterns ...string) (targets []Target, unmatched []string, err error) {
	anyPackage := *c
	anyPackage.Main = false
	l := anyPackage.newLoader(ctx, c.osTree().WithJournal(c.Journal))
	if len(patterns) > 0 && strings.HasSuffix(patterns[0], ".go") && l.tree.IsFile(patterns[0]) {
		t, err := FilesTarget(patterns)
		return []Target{t}, nil, err
	}
	for _, pattern := range patterns {
		found, err := l.match(pattern)
		if err != nil {
			return nil, nil, err
		}
		if found == nil {
			unmatched = append(unmatched, pattern)
		}
		targets = append(targets, found...)
	}
	return targets, unmatched, nil
}

// match returns the packages that one pattern stands for.
func (l *loader) match(pattern string) (found []Target, err error) {
	wild := strings.Contains(pattern, "...")
	switch {
	case isDirPattern(pattern) && wild:
		found, err = l.matchDirs(pattern)
	case isDirPattern(pattern):
		t, err := dirTarget(pattern)
		return []Target{t}, err
	case wild || pattern == "work" || pattern == "tool":
		found, err = l.matchImports(pattern)
	default:
		t, err := importTarget(pattern)
		return []Target{t}, err
	}
	if err != nil {
		return nil, fmt.Errorf("pattern %s: %w", pattern, err)
	}
	return found, l.ctx.Err()
}

// matchDirs expands a pattern of directories.
func (l *loader) matchDirs(pattern string) ([]Target, error) {
	// Only the fixed part is made absolute: the working directory's own name may
	// have dots in it, and Windows would drop those at the end of the pattern.
	prefix, _, _ := strings.Cut(pattern, "...")
	fixed := filepath.Dir(prefix + "x") // the x stands for what "..." matches
	top, err := dirTarget(fixed)
	if err != nil {
		return nil, err
	}
	if _, err := l.tree.Stat(top.From); err != nil {
		return nil, err
	}
	if err := l.openWorkspace(top); err != nil {
		return nil, err
	}
	rel, _ := srcfs.Within(fixed, pattern)
	match := wildcard("./" + rel)
	var found []Target
	l.walk(top.From, ".", l.ws.Covers, func(dir, rel string) {
		if match(rel) {
			found = append(found, Target{From: dir, WorkDir: top.WorkDir})
		}
	})
	return found, nil
}

// matchImports expands a pattern of import paths. "work" stands for the packages
// of the main modules, and "tool" for those that their tool lines name.
func (l *loader) matchImports(pattern string) ([]Target, error) {
	t, err := importTarget(pattern)
	if err != nil {
		return nil, err
	}
	if err := l.openWorkspace(t); err != nil {
		return nil, err
	}
	var paths []string
	switch pattern {
	case "tool":
		paths = l.ws.Tools()
	case "work":
		paths = l.packagesIn(l.ws.MainTrees())
	default:
		prefix, _, _ := strings.Cut(t.Import, "...")
		trees, err := l.ws.Trees(l.ctx, strings.TrimSuffix(prefix, "/"))
		if err != nil {
			return nil, err
		}
		match := wildcard(t.Import)
		paths = slices.DeleteFunc(l.packagesIn(trees), func(p string) bool { return !match(p) })
	}
	var found []Target
	for _, importPath := range paths {
		t.Import = importPath
		found = append(found, t)
	}
	return found, nil
}

// packagesIn returns the sorted import paths of the packages of some modules.
func (l *loader) packagesIn(trees []modules.Location) (paths []string) {
	oneModule := func(dir string) bool {
		return !l.ws.Ignores(dir) && !l.tree.IsFile(filepath.Join(dir, "go.mod"))
	}
	for _, top := range trees {
		l.walk(top.Dir, ".", oneModule, func(_, rel string) {
			paths = append(paths, path.Join(top.ImportPath, rel))
		})
	}
	slices.Sort(paths)
	return paths
}

// walk visits the packages at and below dir that a wildcard can match. It goes down only
// into the directories that enter accepts. Rel is the slash-separated path to dir from
// where the walk began, such as "." or "./a/b".
func (l *loader) walk(dir, rel string, enter func(dir string) bool, visit func(dir, rel string)) {
	if l.ctx.Err() != nil {
		return
	}
	if l.wildcardMatches(dir) {
		visit(dir, rel)
	}
	// A package may be called vendor, but what lies below it is vendored.
	if path.Base(rel) == "vendor" {
		return
	}
	entries, _ := l.tree.ReadDir(dir)
	for _, e := range entries {
		name := e.Name()
		if !e.IsDir() || hidden(name) || name == "testdata" {
			continue
		}
		sub := filepath.Join(dir, name)
		if enter(sub) {
			l.walk(sub, rel+"/"+name, enter, visit)
		}
	}
}

// wildcardMatches reports whether dir has a file that a build would use, of package
// main if a program is wanted. A package that cannot be read matches, so that its
// error is seen.
func (l *loader) wildcardMatches(dir string) bool {
	scratch := &unit{Location: modules.Location{Dir: dir}}
	withTests := !l.cfg.Main
	files, err := l.selectFiles(scratch, withTests)
	if err != nil {
		return true
	}
	return slices.ContainsFunc(files, func(s *source) bool {
		file, err := parser.ParseFile(token.NewFileSet(), "", s.text, parser.ImportsOnly)
		if err != nil {
			return true
		}
		name := file.Name.Name
		return importOf(file, "C") == nil && name != notAPackage && (name == "main" || !l.cfg.Main)
	})
}

// wildcard returns the test for a pattern. "x/..." matches x itself too.
func wildcard(pattern string) func(string) bool {
	pattern, below := strings.CutSuffix(pattern, "/...")
	pattern = strings.ToValidUTF8(pattern, "\uFFFD") // or it would not compile
	expr := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, ".*")
	if below {
		expr += "(/.*)?"
	}
	return regexp.MustCompile("^" + expr + "$").MatchString
}

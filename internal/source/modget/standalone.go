package modget

import (
	"context"
	"fmt"
	"go/build"
	"go/version"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/graftgo/graft/internal/source/modfetch"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/script"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// OpenScript implements [modules.Standalone].
func (g Getter) OpenScript(ctx context.Context, tree srcfs.Tree, files []modules.Source, bc build.Context) (*modules.Workspace, error) {
	var lines []script.Line
	d := demand{build: &bc}
	for _, source := range files {
		file, err := script.Parse(source.Name, source.Text)
		if err != nil {
			return nil, err
		}
		lines = append(lines, file.Lines...)
		d.packages = append(d.packages, importPaths(parseImports(source.Text))...)
	}
	if lines == nil {
		return nil, nil
	}
	d.packages = slices.DeleteFunc(d.packages, modules.IsStandard)
	slices.Sort(d.packages)

	name := lines[0].Pos.Filename
	memo := g.scriptMemo(name, lines)
	return g.openMemo(ctx, tree, filepath.Dir(name), memo, d, func(e *editor) error {
		return e.requireLines(ctx, lines, memo.Named)
	})
}

// requireLines requires the modules of a script's lines. Resolved has what their queries gave before, if anything.
func (e *editor) requireLines(ctx context.Context, lines []script.Line, resolved map[string]string) error {
	for _, line := range lines {
		m := module.Version{Path: line.Path, Version: resolved[line.Path]}
		var err error
		switch {
		case m.Version != "":
		case modfetch.IsExact(line.Version):
			m = line.Version
			_, err = e.client.GoMod(ctx, m) // here, so that a failure has a position
		default:
			m.Version, err = e.query(ctx, m.Path, line.Version.Version, "")
		}
		if err != nil {
			return e.explain(ctx, line, err)
		}
		e.raise(m)
	}
	return nil
}

// explain returns the error for a line whose module cannot be had. Its path is often that of a package.
func (e *editor) explain(ctx context.Context, line script.Line, cause error) error {
	m, isPackage, _ := e.findPackage(ctx, line.Path, line.Version.Version, nil)
	if isPackage && m.Path != line.Path {
		return line.Errorf("%s is a package; require its module, %s", line.Path, m.Path)
	}
	return line.Errorf("%v", cause)
}

// FindCommand implements [modules.Standalone]. It needs no network for a version that is exact already.
func (g Getter) FindCommand(ctx context.Context, arg string) (module.Version, error) {
	defer modfetch.KeepAlive()()
	path, query, err := splitArgument(arg)
	switch {
	case err != nil:
		return module.Version{}, err
	case modules.IsStandard(path):
		return module.Version{}, fmt.Errorf("%s: argument must not be a package in the standard library", arg)
	case semver.IsValid(query) && query == module.CanonicalVersion(query):
		return module.Version{Path: path, Version: query}, nil
	}
	e, err := g.newEditor(ctx, g.memoDir(), blankFile(), nil)
	if err != nil {
		return module.Version{}, err
	}
	m, _, err := e.findPackage(ctx, path, query, nil)
	if err != nil {
		return module.Version{}, fmt.Errorf("%s: %w", arg, err)
	}
	return module.Version{Path: path, Version: m.Version}, nil
}

// OpenPublished implements [modules.Standalone].
func (g Getter) OpenPublished(ctx context.Context, tree srcfs.Tree, pkg module.Version, bc build.Context) (*modules.Workspace, error) {
	memo := g.newMemo("command " + pkg.String())
	d := demand{packages: []string{pkg.Path}, build: &bc, lookUp: true}
	ws, err := g.openMemo(ctx, tree, g.memoDir(), memo, d, func(e *editor) (err error) {
		memo.Release, err = e.requireCommand(ctx, pkg)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%v: %w", pkg, err)
	}
	return ws, nil
}

// requireCommand requires the module that has a package, under the rules of "go run PATH@VERSION".
// It returns the release whose GODEBUG defaults the program is to have.
func (e *editor) requireCommand(ctx context.Context, pkg module.Version) (release string, err error) {
	m, isPackage, err := e.findPackage(ctx, pkg.Path, pkg.Version, nil)
	if err != nil {
		return "", err
	}
	if !isPackage {
		return "", fmt.Errorf("module %v found, but does not contain package %s", m, pkg.Path)
	}
	e.roots[m.Path] = m.Version
	e.pinned[m.Path] = m.Version

	text, err := e.client.GoMod(ctx, m)
	if err != nil {
		return "", err
	}
	// The lax parser, which is the one for dependencies, would pass over the lines in question.
	file, err := modfile.Parse("go.mod", text, nil)
	switch {
	case err != nil:
		return "", err
	case len(file.Replace)+len(file.Exclude) > 0:
		return "", fmt.Errorf("the go.mod file of %v has replace or exclude directives, so it means something else as a main module", m)
	case file.Go == nil:
		return "go1.20", nil // the last release before defaults followed the go line
	}
	return version.Lang("go" + file.Go.Version), nil
}

// openMemo returns the workspace that a memo describes, with its main module in dir. If the memo
// does not meet d, it is first made anew, from the requirements that start gives an editor.
func (g Getter) openMemo(ctx context.Context, tree srcfs.Tree, dir string, m *memo, d demand, start func(*editor) error) (*modules.Workspace, error) {
	defer modfetch.KeepAlive()()
	m.read()
	if m.Demand != d.String() {
		e, err := g.newEditor(ctx, dir, blankFile(), []byte(m.GoSum))
		if err != nil {
			return nil, err
		}
		if err := start(e); err != nil {
			return nil, err
		}
		m.Named = maps.Clone(e.roots)
		ws, list, err := e.supply(ctx, d)
		if err != nil {
			return nil, err
		}
		goSum, _ := e.goSum(ws, list)
		m.Demand, m.Require, m.GoSum = d.String(), e.roots, string(goSum)
		m.write()
	}
	tree.DependOn(m.name)

	client, err := modfetch.NewClient(ctx, tree, g.Env, g.Build, g.Log, []byte(m.GoSum))
	if err != nil {
		return nil, err
	}
	file := blankFile()
	file.Require = requireLines(m.Require)
	if m.Release != "" {
		file.Godebug = []*modfile.Godebug{{Key: "default", Value: m.Release}}
	}
	return modules.OpenFile(tree, dir, file, "readonly", client)
}

// String spells out all in a program's demand that could change which modules it needs.
func (d demand) String() string {
	bc := d.build
	release := bc.ReleaseTags[len(bc.ReleaseTags)-1]
	return strings.Join(slices.Concat(d.packages, []string{"for", bc.GOOS, bc.GOARCH, release}, bc.BuildTags, bc.ToolTags), " ")
}

package modget

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/build"
	"go/version"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/modfetch"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/script"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// ErrNoModule is the error of [Getter.Get] for a directory that is in no module.
var ErrNoModule = errors.New("go.mod file not found in current directory or any parent directory")

// Get is "go get" for the module that dir, an absolute name, lies in. Each argument is the
// path of a module or a package, perhaps with "@" and a query. If it fails, go.mod and go.sum are as they were.
func (g Getter) Get(ctx context.Context, dir string, args []string) error {
	root, ok := modules.Root(srcfs.Tree{}, dir)
	if !ok {
		return ErrNoModule
	}
	goMod := modfetch.Edit{Name: cmp.Or(g.Build.ModFile, filepath.Join(root, "go.mod"))}
	goSum := modfetch.Edit{Name: strings.TrimSuffix(goMod.Name, ".mod") + ".sum"}
	file, err := g.readModule(&goMod, &goSum)
	if err != nil {
		return err
	}
	e, err := g.newEditor(ctx, root, file, goSum.Old)
	if err != nil {
		return err
	}
	rootsBefore, goLineBefore := maps.Clone(e.roots), e.goLine
	before, err := e.selected(ctx, args)
	if err != nil {
		return err
	}
	if file.Go == nil {
		e.setGoLine(runningRelease(), before)
	}
	ws, after, err := e.get(ctx, args, before.Versions)
	if err != nil {
		return err
	}
	if err := e.renewSums(ctx, ws, before, after); err != nil {
		return err
	}

	// The checksums go first: if the process dies in between, spare ones do no harm.
	var edits []modfetch.Edit
	var changed bool
	goSum.New, changed = e.goSum(ws, after)
	if changed {
		edits = append(edits, goSum)
	}
	if !maps.Equal(rootsBefore, e.roots) || len(file.Require) != len(e.roots) || goLineBefore != e.goLine {
		goMod.New, err = e.format()
		if err != nil {
			return err
		}
		edits = append(edits, goMod)
	}
	if err := modfetch.Rewrite(ctx, edits...); err != nil {
		return err
	}
	e.warn(ctx)
	if goLineBefore != e.goLine {
		fmt.Fprintf(g.Log, "graft: upgraded go %s => %s\n", goLineBefore, e.goLine)
	}
	e.report(rootsBefore, e.roots)
	return nil
}

// readModule fills in the old content of go.mod and go.sum, and parses the first.
func (g Getter) readModule(goMod, goSum *modfetch.Edit) (file *modfile.File, err error) {
	for _, name := range []string{goMod.Name, goSum.Name} {
		if _, overlaid := g.Build.Overlay[name]; overlaid {
			return nil, fmt.Errorf("%s cannot be changed: it is part of the overlay", name)
		}
	}
	goMod.Old, err = srcfs.Tree{}.ReadFile(goMod.Name, srcfs.MaxText)
	if err != nil {
		return nil, err
	}
	goSum.Old, err = srcfs.Tree{}.ReadFile(goSum.Name, srcfs.MaxText)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err = modfile.Parse(goMod.Name, bytes.TrimPrefix(goMod.Old, []byte("\uFEFF")), nil)
	if err == nil && file.Module == nil {
		err = fmt.Errorf("%s: missing module declaration", goMod.Name)
	}
	return file, err
}

// runningRelease returns the release of Go as a go line would give it.
func runningRelease() string {
	release, _, _ := strings.Cut(runtime.Version(), " ")
	release, _, _ = strings.Cut(release, "-")
	if !version.IsValid(release) {
		release = modules.Latest()
	}
	return strings.TrimPrefix(release, "go")
}

// GetScript is Get for the //graft:require lines of the named file.
func (g Getter) GetScript(ctx context.Context, name string, args []string) error {
	text, err := srcfs.Tree{}.ReadFile(name, srcfs.MaxText)
	if err != nil {
		return err
	}
	file, err := script.Parse(name, text)
	if err != nil {
		return err
	}
	syntax := parseImports(script.Source(text))
	if !syntax.Package.IsValid() {
		return fmt.Errorf("%s is not a Go file: it has no package clause", name)
	}
	abs, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	memo := g.scriptMemo(abs, file.Lines)
	memo.read()
	e, err := g.newEditor(ctx, filepath.Dir(abs), blankFile(), []byte(memo.GoSum))
	if err != nil {
		return err
	}
	// A line that an argument is about to change need not be a good one.
	var lines []script.Line
	for _, line := range file.Lines {
		if !overrides(args, line.Path) {
			lines = append(lines, line)
		}
	}
	if err := e.requireLines(ctx, lines, memo.Named); err != nil {
		return err
	}
	started := maps.Clone(e.roots)
	before, err := e.selected(ctx, args)
	if err != nil {
		return err
	}
	if _, _, err := e.get(ctx, args, before.Versions); err != nil {
		return err
	}

	old, versions := make(map[string]string), make(map[string]string)
	for _, line := range file.Lines {
		old[line.Path] = line.Version.Version
	}
	for path, v := range e.roots {
		switch {
		case e.found[path] || old[path] != "" && v != started[path]:
			versions[path] = v
		case old[path] != "":
			versions[path] = old[path] // which may be a query
		}
	}
	if edited := file.Edit(versions); !bytes.Equal(edited, text) {
		if err := modfetch.Rewrite(ctx, modfetch.Edit{Name: name, Old: text, New: edited}); err != nil {
			return err
		}
	}
	e.warn(ctx)
	e.report(old, versions)
	return nil
}

// overrides reports whether an argument sets a module's version, whatever that is now.
func overrides(args []string, modPath string) bool {
	for _, arg := range args {
		path, query, _ := strings.Cut(arg, "@")
		if path == modPath && query != "" && query != "upgrade" && query != "patch" {
			return true
		}
	}
	return false
}

// selected returns the build list before any change. If a requirement is broken, and
// an argument is about to change it, the list is of the others.
func (e *editor) selected(ctx context.Context, args []string) (modules.BuildList, error) {
	_, list, err := e.selectFrom(ctx, e.roots)
	if err == nil {
		return list, nil
	}
	others := maps.Clone(e.roots)
	maps.DeleteFunc(others, func(path, _ string) bool { return overrides(args, path) })
	if len(others) < len(e.roots) {
		_, list, err = e.selectFrom(ctx, others)
	}
	return list, err
}

// get carries out the arguments. Current has the versions that were selected before.
func (e *editor) get(ctx context.Context, args []string, current map[string]string) (*modules.Workspace, modules.BuildList, error) {
	d := demand{lookUp: true}
	for _, arg := range args {
		path, query, err := splitArgument(arg)
		if err != nil {
			return nil, modules.BuildList{}, err
		}
		isPackage, err := e.request(ctx, path, query, current)
		if err != nil {
			return nil, modules.BuildList{}, fmt.Errorf("%s: %w", arg, err)
		}
		if isPackage {
			d.packages = append(d.packages, path)
		}
	}
	return e.supply(ctx, d)
}

// splitArgument reads PATH or PATH@QUERY.
func splitArgument(arg string) (path, query string, err error) {
	path, query, hasQuery := strings.Cut(arg, "@")
	switch {
	case hasQuery && query == "":
		return "", "", fmt.Errorf("%s: version must not be empty", arg)
	case build.IsLocalImport(path) || filepath.IsAbs(path) || strings.Contains(path, "..."):
		return "", "", fmt.Errorf("%s: must be the path of a module or a package, not a directory or a pattern", arg)
	}
	path = strings.TrimSuffix(path, "/")
	return path, cmp.Or(query, "upgrade"), module.CheckImportPath(path)
}

// request changes the requirement that one argument is about, and reports whether that names a package.
func (e *editor) request(ctx context.Context, path, query string, current map[string]string) (isPackage bool, err error) {
	m := module.Version{Path: path, Version: none}
	if path == e.file.Module.Mod.Path {
		return false, errors.New("cannot request a version of the main module")
	}
	if query != none {
		m, isPackage, err = e.findPackage(ctx, path, query, current)
		if err != nil {
			return false, err
		}
	}
	e.found[m.Path] = true
	other, isPinned := e.pinned[m.Path]
	switch {
	case isPinned && query == "upgrade":
	case isPinned && other != m.Version:
		return false, fmt.Errorf("conflicts with %s@%s", m.Path, other)
	case query == "upgrade":
		e.roots[m.Path] = m.Version // and others may take it further
	case query == none:
		e.pinned[m.Path] = none
		delete(e.roots, m.Path)
	default:
		e.pinned[m.Path] = m.Version
		e.roots[m.Path] = m.Version
	}
	return isPackage, nil
}

// renewSums downloads each module whose version has changed, if go.sum covered its source. So what
// could be built before still can.
func (e *editor) renewSums(ctx context.Context, ws *modules.Workspace, before, after modules.BuildList) error {
	var changed []module.Version
	for _, m := range sorted(after.Versions) {
		old := ws.Actual(module.Version{Path: m.Path, Version: before.Versions[m.Path]})
		now := ws.Actual(m)
		if now != old && now.Version != "" && e.client.HadSum(old) {
			changed = append(changed, now)
		}
	}
	return e.client.Download(ctx, changed)
}

// format puts the requirements and the go line in e.file, and returns its text.
func (e *editor) format() ([]byte, error) {
	// As with "go get", a new requirement counts as indirect until "go mod tidy" finds an import of it.
	direct := make(map[string]bool)
	for _, r := range e.file.Require {
		direct[r.Mod.Path] = direct[r.Mod.Path] || !r.Indirect
	}
	lines := requireLines(e.roots)
	for _, r := range lines {
		r.Indirect = !direct[r.Mod.Path]
	}
	if err := e.file.AddGoStmt(e.goLine); err != nil {
		return nil, err
	}
	if t := e.file.Toolchain; t != nil && version.IsValid(t.Name) && version.Compare(t.Name, "go"+e.goLine) <= 0 {
		e.file.DropToolchainStmt() // the go line says as much
	}
	if e.prunes() {
		e.file.SetRequireSeparateIndirect(lines)
	} else {
		e.file.SetRequire(lines)
	}
	e.file.Cleanup()
	return e.file.Format()
}

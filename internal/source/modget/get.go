package modget

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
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
	"github.com/graftgo/graft/internal/source/srcfs"
)

// ErrNoModule is the error of [Getter.Get] for a directory that is in no module.
var ErrNoModule = errors.New("go.mod file not found in current directory or any parent directory")

// Get is "go get" in dir, an absolute name. If it fails, go.mod and go.sum are as they were.
func (g Getter) Get(ctx context.Context, dir string, r Request) error {
	defer modfetch.KeepAlive()()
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
	ws, list, err := e.getInModule(ctx, dir, r)
	if err != nil {
		return err
	}

	// The checksums go first: if the process dies in between, spare ones do no harm.
	var edits []modfetch.Edit
	var changed bool
	goSum.New, changed = e.goSum(ws, list)
	if changed {
		edits = append(edits, goSum)
	}
	if e.changesFile() {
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
	if goLineBefore != "" && goLineBefore != e.goLine {
		fmt.Fprintf(g.Log, "graft: upgraded go %s => %s\n", goLineBefore, e.goLine)
	}
	e.report(rootsBefore, e.roots)
	return nil
}

// getInModule carries out a request that was made in workDir, in memory.
func (e *editor) getInModule(ctx context.Context, workDir string, r Request) (ws *modules.Workspace, after modules.BuildList, err error) {
	var own []string
	own, r.Args, err = e.ownPackages(workDir, r.Args)
	if err != nil {
		return nil, after, err
	}
	before, err := e.selected(ctx, r.Args)
	if err != nil {
		return nil, after, err
	}
	if e.goLine == "" {
		e.setGoLine(runningRelease(), before)
	}
	ws, after, err = e.get(ctx, r, own, before.Versions)
	if err != nil {
		return nil, after, err
	}
	return ws, after, e.renewSums(ctx, ws, before, after)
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

// changesFile reports whether go.mod must be written again. If not, it keeps its layout.
func (e *editor) changesFile() bool {
	if e.file.Go == nil || e.file.Go.Version != e.goLine {
		return true
	}
	unlisted := maps.Clone(e.roots)
	for _, r := range e.file.Require {
		if unlisted[r.Mod.Path] != r.Mod.Version || r.Indirect && e.direct[r.Mod.Path] {
			return true
		}
		delete(unlisted, r.Mod.Path)
	}
	return len(unlisted) > 0
}

// format puts the requirements and the go line in e.file, and returns its text.
func (e *editor) format() ([]byte, error) {
	// As with "go get", a new requirement counts as indirect unless an import of it has been seen.
	direct := maps.Clone(e.direct)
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

// goSum returns the text of go.sum for a build list, and whether that has anything new. Of
// the checksums that have been met, it takes those that are still of use.
func (e *editor) goSum(ws *modules.Workspace, list modules.BuildList) (text []byte, changed bool) {
	keep := make(map[module.Version]bool)
	for _, m := range list.GoMods {
		keep[modfetch.GoModKey(m)] = true
	}
	for _, m := range sorted(list.Versions) {
		actual := ws.Actual(m)
		keep[actual] = true
		keep[modfetch.GoModKey(actual)] = true
	}
	return e.client.GoSum(keep)
}

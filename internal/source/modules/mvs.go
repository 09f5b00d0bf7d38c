package modules

import (
	"context"
	"fmt"
	"go/version"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// Minimal version selection takes, for each module path, the highest version
// that anything in the requirement graph asks for.
//
// Since Go 1.17 a go.mod lists every module that its packages need, so the
// graph is pruned below such a module: its requirements count, but theirs are
// not read. For the same reason the main module's own list nearly always
// answers, and the graph is read only when it does not.

// A summary is what matters in the go.mod of a dependency.
type summary struct {
	goLine   string
	requires []module.Version
}

// prunes reports whether a go.mod of the given version is complete in itself.
func prunes(goVersion string) bool { return version.Compare(goVersion, "go1.17") >= 0 }

// summary reads the go.mod of m, or of what replaces it, once.
func (w *Workspace) summary(ctx context.Context, m module.Version) (*summary, error) {
	if s := w.summaries[m]; s != nil {
		return s, nil
	}
	actual := w.actual(m)
	data, err := w.goMod(ctx, actual)
	if err != nil {
		return nil, err
	}
	file, err := modfile.ParseLax(filepath.Join(actual.String(), "go.mod"), data, nil)
	if err != nil {
		return nil, err
	}
	// A directory may stand in for a module of any name.
	isDirectory := actual.Version == ""
	if file.Module != nil && !isDirectory {
		declared := file.Module.Mod.Path
		if declared != m.Path && declared != actual.Path {
			return nil, fmt.Errorf("%v: module declares its path as: %s\n\tbut was required as: %s", m, declared, m.Path)
		}
	}
	s := &summary{goLine: goLine(file), requires: w.requirements(file)}
	w.summaries[m] = s
	return s, nil
}

// goMod returns the text of the go.mod for a result of [Workspace.actual].
func (w *Workspace) goMod(ctx context.Context, actual module.Version) ([]byte, error) {
	if actual.Version == "" {
		data, err := w.tree.ReadText(filepath.Join(actual.Path, "go.mod"))
		if err != nil {
			return nil, fmt.Errorf("replacement directory %s: %w", actual.Path, err)
		}
		return data, nil
	}
	store, err := w.openStore(actual)
	if err != nil {
		return nil, err
	}
	return store.GoMod(ctx, actual)
}

// requirements returns the require lines that count: not those for an excluded
// version.
func (w *Workspace) requirements(file *modfile.File) []module.Version {
	var list []module.Version
	for _, r := range file.Require {
		if !w.exclude[r.Mod] {
			list = append(list, r.Mod)
		}
	}
	return list
}

// roots returns what the main modules require.
func (w *Workspace) roots() []module.Version {
	var list []module.Version
	for _, main := range w.mains {
		list = append(list, w.requirements(main.file)...)
	}
	return list
}

// raise selects m, unless a later version of it is selected. A main module beats
// every published version of itself, though what those require still counts.
func (w *Workspace) raise(m module.Version) {
	if w.main(m.Path) == nil && semver.Compare(m.Version, w.selected[m.Path]) > 0 {
		w.selected[m.Path] = m.Version
	}
}

// lazy reports whether the main module's require lines can be taken for the selected
// versions, without reading the graph. The go command calls this lazy loading.
func (w *Workspace) lazy() bool {
	return w.workFile == "" && prunes(w.goVersion) && w.settings.Mod != "mod"
}

// selectVersions fills in w.selected, reading no go.mod if it can.
func (w *Workspace) selectVersions(ctx context.Context) error {
	if w.selected != nil {
		return nil
	}
	if !w.lazy() {
		return w.readGraph(ctx)
	}
	w.selected = make(map[string]string)
	for _, m := range w.roots() {
		w.raise(m)
	}
	return nil
}

// checkTidy makes sure that the versions taken on the word of the main module
// are high enough for m. If not, the go command would want to edit go.mod.
func (w *Workspace) checkTidy(m module.Version, s *summary) error {
	if w.complete {
		return nil
	}
	for _, r := range s.requires {
		if have, ok := w.selected[r.Path]; ok && semver.Compare(r.Version, have) > 0 {
			return fmt.Errorf("updates to go.mod needed: %v requires %v, not %s; to update it:\n\tgo mod tidy", m, r, have)
		}
	}
	return nil
}

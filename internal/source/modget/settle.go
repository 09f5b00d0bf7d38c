package modget

import (
	"context"
	"fmt"
	"go/version"
	"maps"
	"slices"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/graftgo/graft/internal/source/modules"
)

// settle changes the requirements until each names the version that the graph selects,
// and no pinned module is selected at a later version than its pin. It returns the
// workspace that they make.
//
// Say that go.mod has A v2 and B v2, that A v2 requires B v2, and that B is pinned at v1.
// Then A goes down to the latest version that is content with B v1, or goes altogether.
// Whatever requires A v2 must in turn go down, so A's new version becomes a limit too.
func (e *editor) settle(ctx context.Context) (*modules.Workspace, modules.BuildList, error) {
	limits := maps.Clone(e.pinned)
	for {
		ws, list, err := e.selectFrom(ctx, e.roots)
		if err != nil {
			return nil, list, err
		}
		before := maps.Clone(e.roots)
		excess, exceeds := overLimit(list.Versions, limits)
		if !exceeds {
			if !e.adopt(list) {
				return ws, list, nil
			}
			continue
		}

		if err := e.downgrade(ctx, limits); err != nil {
			return nil, list, err
		}
		if !maps.Equal(before, e.roots) {
			continue
		}
		// No requirement is at fault as it stands, so it is one that another raises.
		for path := range before {
			e.raise(module.Version{Path: path, Version: list.Versions[path]})
			if limit, ok := limits[path]; ok {
				e.roots[path] = limit
			}
		}
		if maps.Equal(before, e.roots) {
			return nil, list, fmt.Errorf("the other requirements need %v, not %s", excess, limits[excess.Path])
		}
	}
}

// selectFrom carries out minimal version selection from some requirements.
func (e *editor) selectFrom(ctx context.Context, roots map[string]string) (*modules.Workspace, modules.BuildList, error) {
	ws, err := e.open(roots)
	if err != nil {
		return nil, modules.BuildList{}, err
	}
	list, err := ws.BuildList(ctx)
	return ws, list, err
}

// adopt makes the requirements and the go line agree with list. It reports whether that changed them.
func (e *editor) adopt(list modules.BuildList) bool {
	before := maps.Clone(e.roots)
	for path := range before {
		if v, ok := list.Versions[path]; ok {
			e.roots[path] = v
		} else {
			delete(e.roots, path) // its version is excluded
		}
	}
	if version.Compare("go"+list.GoLine, "go"+e.goLine) > 0 {
		e.setGoLine(list.GoLine, list)
		return true
	}
	return !maps.Equal(before, e.roots)
}

// setGoLine changes the go line. If that turns pruning on, go.mod must list what it had left to the graph.
func (e *editor) setGoLine(goLine string, list modules.BuildList) {
	if !e.prunes() {
		maps.Copy(e.roots, list.Versions)
	}
	e.goLine = goLine
}

// prunes reports whether the go.mod is of the kind that lists every module that supplies a package.
func (e *editor) prunes() bool { return version.Compare("go"+e.goLine, "go1.17") >= 0 }

// overLimit returns a selected module whose version is later than its limit, if there is one.
func overLimit(selected, limits map[string]string) (module.Version, bool) {
	for _, limit := range sorted(limits) {
		if v := selected[limit.Path]; semver.Compare(v, limit.Version) > 0 {
			return module.Version{Path: limit.Path, Version: v}, true
		}
	}
	return module.Version{}, false
}

// downgrade lowers or removes each requirement that by itself leads past a limit, and adds it to the limits.
func (e *editor) downgrade(ctx context.Context, limits map[string]string) error {
	for _, m := range sorted(e.roots) {
		for m.Version != none {
			_, list, err := e.selectFrom(ctx, map[string]string{m.Path: m.Version})
			if err != nil {
				return err
			}
			excess, exceeds := overLimit(list.Versions, limits)
			if !exceeds {
				e.roots[m.Path] = m.Version
				break
			}
			if _, ok := e.pinned[m.Path]; ok {
				return fmt.Errorf("%v requires %v, not %s@%s", m, excess, excess.Path, limits[excess.Path])
			}
			m.Version, err = e.previous(ctx, m)
			if err != nil {
				return err
			}
			limits[m.Path] = m.Version
			delete(e.roots, m.Path)
		}
	}
	return nil
}

// previous returns the allowed version that comes before m's, or none.
func (e *editor) previous(ctx context.Context, m module.Version) (string, error) {
	versions, err := e.allowedVersions(ctx, m.Path, true)
	if err != nil {
		return "", err
	}
	i, _ := slices.BinarySearchFunc(versions, m.Version, semver.Compare)
	if i == 0 {
		return none, nil
	}
	return versions[i-1], nil
}

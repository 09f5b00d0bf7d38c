package modget

// This file turns the arguments of "graft get" into changes to the requirements.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/modfetch"
	"github.com/graftgo/graft/internal/source/modules"
)

// A Request is a command line of "graft get".
type Request struct {
	// Args are paths of modules or packages, each perhaps with "@" and a query. In a module they
	// may also be directories, such as "./...". None at all means the user's own package.
	Args    []string
	Upgrade Upgrade
}

// An Upgrade is the flag -u: the query for every module that the packages of a request
// import from, directly or not. If it is empty, those stay as they are.
type Upgrade string

func (u *Upgrade) String() string   { return string(*u) }
func (u *Upgrade) IsBoolFlag() bool { return true }

// Set implements [flag.Value].
func (u *Upgrade) Set(value string) error {
	query, ok := map[string]Upgrade{"true": "upgrade", "patch": "patch", "false": ""}[value]
	if !ok {
		return errors.New("it must be -u or -u=patch")
	}
	*u = query
	return nil
}

// overrides reports whether an argument sets a module's version, whatever that is now.
func overrides(args []string, modPath string) bool {
	for _, arg := range args {
		path, query, _ := strings.Cut(arg, "@")
		if path == modPath && query != "" && !followsCurrent(query) {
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

// get carries out a request, and supplies some further packages, which are the user's own.
// Current has the versions that were selected before.
func (e *editor) get(ctx context.Context, r Request, own []string, current map[string]string) (*modules.Workspace, modules.BuildList, error) {
	d := demand{packages: own, lookUp: true, upgrade: r.Upgrade}
	for _, arg := range r.Args {
		path, query, err := splitArgument(arg)
		if err != nil {
			return nil, modules.BuildList{}, err
		}
		query = cmp.Or(query, string(r.Upgrade), "upgrade")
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

// splitArgument reads PATH@QUERY, or PATH, whose query is "".
func splitArgument(arg string) (path, query string, err error) {
	path, query, hasQuery := strings.Cut(arg, "@")
	switch {
	case hasQuery && query == "":
		return "", "", fmt.Errorf("%s: version must not be empty", arg)
	case isDirectory(path) || strings.Contains(path, "..."):
		return "", "", fmt.Errorf("%s: must be the path of a module or a package, not a directory or a pattern", arg)
	}
	path = strings.TrimSuffix(path, "/")
	return path, query, module.CheckImportPath(path)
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
	case isPinned && followsCurrent(query):
	case isPinned && other != m.Version:
		return false, fmt.Errorf("conflicts with %s@%s", m.Path, other)
	case followsCurrent(query):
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

// upgrade raises each of some modules as far as u says, unless its version has been asked for.
// It reports whether that has changed any.
func (e *editor) upgrade(ctx context.Context, list []module.Version, u Upgrade) (changed bool, err error) {
	var due []module.Version
	for _, m := range list {
		// Once is enough. If settle takes the module down again, that is for a reason.
		if _, isPinned := e.pinned[m.Path]; !isPinned && !e.upgraded[m.Path] {
			e.upgraded[m.Path] = true
			due = append(due, m)
		}
	}
	var mu sync.Mutex
	err = modfetch.SideBySide(due, func(m module.Version) error {
		v, err := e.query(ctx, m.Path, string(u), m.Version)
		if err != nil || v == m.Version {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		e.raise(module.Version{Path: m.Path, Version: v})
		e.found[m.Path] = true
		changed = true
		return nil
	})
	return changed, err
}

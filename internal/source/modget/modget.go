// Package modget chooses versions of modules. It is "graft get", and it makes up the
// go.mod of a program that has none: a script, or a command named as PATH@VERSION.
// Only the command links it.
//
// All of these edit a list of requirements in memory, in three steps:
//
//  1. Queries such as "latest" become exact versions (query.go).
//  2. The list is made consistent with minimal version selection (settle.go).
//  3. Each module that supplies an imported package joins the list (packages.go). That
//     brings its own requirements into the graph, so step 2 runs again. So it does after -u.
//
// No file changes until all three have succeeded.
package modget

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/modfetch"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// A Getter has the settings for choosing and downloading modules.
type Getter struct {
	Env   goenv.Env
	Build goenv.Build
	Log   io.Writer // for downloads, changes and warnings
}

// Settings returns the settings for a load, under which scripts and published commands can run too.
func (g Getter) Settings() modules.Settings {
	settings := modfetch.Settings(g.Env, g.Build, g.Log)
	settings.Standalone = g
	return settings
}

// none is the version of a module that is not required. It is less than any other to semver.Compare.
const none = "none"

// An editor is a go.mod whose requirements are being changed.
type editor struct {
	client *modfetch.Client
	log    io.Writer
	dir    string        // of the main module
	file   *modfile.File // as it was, and so only for its other lines

	goLine   string            // empty if go.mod has none
	roots    map[string]string // the require lines: a version for each module path
	pinned   map[string]string // the versions that were asked for, which must be the ones selected
	found    map[string]bool   // the modules that were named, upgraded, or looked up for an import
	direct   map[string]bool   // those that the main module has been seen to import from
	upgraded map[string]bool   // those that -u has dealt with

	imports map[string][]string // of the package in each directory

	// These are by module path. Queries for different modules may run side by side.
	tags    table[[]string]
	notices table[*notices]
}

// A table remembers an answer for each key. It is safe for concurrent use.
type table[T any] struct{ answers sync.Map }

// get returns the answer for key, from compute if that has not given one yet.
func (t *table[T]) get(key string, compute func() (T, error)) (T, error) {
	if answer, ok := t.answers.Load(key); ok {
		return answer.(T), nil
	}
	answer, err := compute()
	if err == nil {
		t.answers.Store(key, answer)
	}
	return answer, err
}

// newEditor starts from a go.mod file in dir, and the text of its go.sum.
func (g Getter) newEditor(ctx context.Context, dir string, file *modfile.File, goSum []byte) (*editor, error) {
	client, err := modfetch.NewClient(ctx, srcfs.Tree{}, g.Env, g.Build, g.Log, goSum)
	if err != nil {
		return nil, err
	}
	e := &editor{
		client:   client,
		log:      g.Log,
		dir:      dir,
		file:     file,
		roots:    make(map[string]string),
		pinned:   make(map[string]string),
		found:    make(map[string]bool),
		direct:   make(map[string]bool),
		upgraded: make(map[string]bool),
		imports:  make(map[string][]string),
	}
	if file.Go != nil {
		e.goLine = file.Go.Version
	}
	for _, r := range file.Require {
		e.raise(r.Mod)
	}
	return e, nil
}

// raise requires m, unless a later version is required.
func (e *editor) raise(m module.Version) {
	if semver.Compare(m.Version, e.roots[m.Path]) > 0 {
		e.roots[m.Path] = m.Version
	}
}

// open returns the workspace that the main module would have with the given requirements.
func (e *editor) open(roots map[string]string) (*modules.Workspace, error) {
	file := *e.file
	if e.goLine != "" {
		file.Go = &modfile.Go{Version: e.goLine}
	}
	file.Require = requireLines(roots)
	return modules.OpenFile(srcfs.Tree{}, e.dir, &file, "mod", e.client)
}

func requireLines(versions map[string]string) []*modfile.Require {
	var lines []*modfile.Require
	for _, m := range sorted(versions) {
		lines = append(lines, &modfile.Require{Mod: m})
	}
	return lines
}

// sorted lists some versions in the order of their module paths.
func sorted(versions map[string]string) []module.Version {
	var list []module.Version
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		list = append(list, module.Version{Path: path, Version: versions[path]})
	}
	return list
}

// blankFile returns the go.mod of a program that has none, before it has requirements.
func blankFile() *modfile.File {
	return &modfile.File{
		Module: &modfile.Module{Mod: module.Version{Path: "command-line-arguments"}},
		Go:     &modfile.Go{Version: strings.TrimPrefix(modules.Latest(), "go")},
	}
}

// report prints how the requirements have changed, in the words of "go get".
func (e *editor) report(before, after map[string]string) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, m := range sorted(all) {
		old, now := before[m.Path], after[m.Path]
		switch {
		case old == now:
		case old == "":
			fmt.Fprintf(e.log, "graft: added %s %s\n", m.Path, now)
		case now == "":
			fmt.Fprintf(e.log, "graft: removed %s %s\n", m.Path, old)
		case semver.Compare(now, old) > 0:
			fmt.Fprintf(e.log, "graft: upgraded %s %s => %s\n", m.Path, old, now)
		default:
			fmt.Fprintf(e.log, "graft: downgraded %s %s => %s\n", m.Path, old, now)
		}
	}
}

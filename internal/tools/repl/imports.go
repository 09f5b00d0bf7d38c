package repl

// This file imports packages on first use, so that fmt.Println works without an import.

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modules"
)

// guessImports looks for packages with the names that are undefined, and reports
// whether it has a new guess. Only the checker can tell those names from local ones.
//
// A name gets at most two guesses. On "undefined: rand", the likeliest of the host's
// packages is tried. If the next attempt says "undefined: rand.Text", or the host has no
// such package, there is a search. That waits so long because it means walking the
// module and importing whole packages.
func (d *draft) guessImports() bool {
	changed := false
	for _, m := range d.Mistakes {
		undefined, ok := strings.CutPrefix(m.Msg, "undefined: ")
		if !ok {
			continue
		}
		name, _, lacksMember := strings.Cut(undefined, ".")
		old := d.guessed[name]
		// A missing member matters only if the package is a guess, and a missing
		// package only if an earlier mistake has not led to a guess already.
		isGuessed := old != ""
		if d.searched[name] || lacksMember != isGuessed {
			continue
		}
		var selected []string
		for _, it := range d.itemsOpenToGuesses(m.File) {
			selected = append(selected, it.selects[name]...)
		}
		if selected == nil {
			continue // the name is not used as a package
		}
		if paths := d.packages.host[name]; paths != nil && !lacksMember {
			d.guessed[name] = paths[0]
		} else {
			d.guessed[name] = d.packages.search(d.ctx, name, selected)
			d.searched[name] = true
		}
		if d.guessed[name] != old {
			changed = true
		}
	}
	return changed
}

// itemsOpenToGuesses returns the items in a file, unless they have compiled before
// and so keep the imports that they had then.
func (d *draft) itemsOpenToGuesses(file int) []*item {
	key := d.fileKeys[file]
	switch {
	case key == ownFileKey:
		return slices.Concat(d.decls, d.stmts)
	case isHeld(key):
		return []*item{d.top.bindings[key].decl}
	}
	return nil
}

// A packageIndex finds the package that is meant by a name which nothing declares.
type packageIndex struct {
	loader *load.Incremental
	host   map[string][]string // import paths by package name, the likeliest first
	module map[string][]string // the same for the module's packages; nil until needed

	fetched []string // the paths that :get has been given, which count as the module's
}

func newPackageIndex(loader *load.Incremental, granted []*host.Package, unsafe bool) *packageIndex {
	index := &packageIndex{loader: loader, host: make(map[string][]string)}
	if unsafe {
		index.host["unsafe"] = []string{"unsafe"}
	}
	for _, p := range granted {
		index.host[p.Name] = append(index.host[p.Name], p.Path)
	}
	for name, paths := range index.host {
		slices.SortFunc(paths, func(x, y string) int {
			return cmp.Or(rank(x)-rank(y), len(x)-len(y), strings.Compare(x, y))
		})
		index.host[name] = slices.Compact(paths)
	}
	return index
}

// preferred lists the standard packages that win over another of the same name, even
// if that has a shorter path.
var preferred = []string{"math/rand", "text/template", "runtime/pprof", "text/scanner"}

// rank orders packages of one name: the lower, the likelier. What a host exports is
// more likely to be meant than a standard package.
func rank(importPath string) int {
	switch {
	case !modules.IsStandard(importPath):
		return 0
	case slices.Contains(preferred, importPath):
		return 1
	}
	return 2
}

// inModule returns the import paths of the module's packages, by the name that each
// is likely to have.
func (index *packageIndex) inModule(ctx context.Context) map[string][]string {
	if index.module != nil {
		return index.module
	}
	found := make(map[string][]string)
	for _, importPath := range slices.Concat(index.loader.ModulePackages(ctx), index.fetched) {
		name := likelyName(importPath)
		found[name] = append(found[name], importPath)
	}
	// A walk that was cancelled may have missed packages, so it is not remembered.
	if ctx.Err() == nil {
		index.module = found
	}
	return found
}

// likelyName returns the name that custom gives a package: yaml for gopkg.in/yaml.v3,
// redis for github.com/redis/go-redis/v9, and nats for github.com/nats-io/nats.go.
func likelyName(importPath string) string {
	unversioned, _, _ := module.SplitPathVersion(importPath)
	name := strings.TrimPrefix(path.Base(cmp.Or(unversioned, importPath)), "go-")
	if end := strings.IndexAny(name, ".-"); end > 0 {
		return name[:end]
	}
	return name
}

// search returns the path of a package with the given name, or "". It is the first
// that exports all of the selected names, or else the first.
func (index *packageIndex) search(ctx context.Context, name string, selected []string) string {
	exportsAll := func(importPath string) bool {
		exports := index.loader.Exports(ctx, importPath)
		return !slices.ContainsFunc(selected, func(name string) bool { return !slices.Contains(exports, name) })
	}
	// The module is walked only if none of the host's packages will do.
	if i := slices.IndexFunc(index.host[name], exportsAll); i >= 0 {
		return index.host[name][i]
	}
	paths := slices.Concat(index.host[name], index.inModule(ctx)[name])
	switch len(paths) {
	case 0:
		return ""
	case 1:
		return paths[0] // there is no choice, so it need not be read here as well
	}
	if i := slices.IndexFunc(paths, exportsAll); i >= 0 {
		return paths[i]
	}
	return paths[0]
}

package repl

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

// A catalog finds the package that is meant by a name which nothing declares.
type catalog struct {
	loader *load.Incremental
	host   map[string][]string // import paths by package name, the likeliest first
	module map[string][]string // nil until needed
}

// favourites win over a package of the same name whose path is shorter or as short.
var favourites = []string{"math/rand", "text/template", "runtime/pprof", "text/scanner"}

func newCatalog(loader *load.Incremental, granted []*host.Package, unsafe bool) *catalog {
	c := &catalog{loader: loader, host: make(map[string][]string)}
	if unsafe {
		c.host["unsafe"] = []string{"unsafe"}
	}
	for _, p := range granted {
		c.host[p.Name] = append(c.host[p.Name], p.Path)
	}
	// What a host exports is more likely to be meant than a standard package.
	rank := func(path string) int {
		if !modules.IsStandard(path) {
			return 0
		} else if slices.Contains(favourites, path) {
			return 1
		}
		return 2
	}
	for name, paths := range c.host {
		slices.SortFunc(paths, func(x, y string) int {
			return cmp.Or(rank(x)-rank(y), len(x)-len(y), strings.Compare(x, y))
		})
		c.host[name] = slices.Compact(paths)
	}
	return c
}

// inModule returns the import paths of the module's packages, by the name that each
// is likely to have.
func (c *catalog) inModule(ctx context.Context) map[string][]string {
	if c.module != nil {
		return c.module
	}
	found := make(map[string][]string)
	for _, importPath := range c.loader.ModulePackages(ctx) {
		unversioned, _, _ := module.SplitPathVersion(importPath)
		name := path.Base(cmp.Or(unversioned, importPath))
		found[name] = append(found[name], importPath)
	}
	if ctx.Err() == nil {
		c.module = found
	}
	return found
}

// find returns the path of a package with the given name, or "". It is the first
// that exports all of the selected names, or else the first.
func (c *catalog) find(ctx context.Context, name string, selected []string) string {
	suffices := func(path string) bool {
		exports := c.loader.Exports(ctx, path)
		return !slices.ContainsFunc(selected, func(name string) bool { return !slices.Contains(exports, name) })
	}
	if i := slices.IndexFunc(c.host[name], suffices); i >= 0 {
		return c.host[name][i]
	}
	paths := slices.Concat(c.host[name], c.inModule(ctx)[name])
	if len(paths) == 0 {
		return ""
	} else if len(paths) == 1 {
		return paths[0] // without reading it twice
	}
	return paths[max(slices.IndexFunc(paths, suffices), 0)]
}

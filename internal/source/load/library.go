package load

import (
	"context"
	"maps"
	"slices"
)

// An [Incremental] that has a Builder does not check the packages that it imports. It has them
// compiled apart, which the cache may have done already, and gives its fragments their skeletons.
// It cannot know what later fragments will use, so all that such a package exports is demanded.

// A Builder compiles the packages of a graph that has no root. They may import those of the
// earlier graphs that it was given. The error is [ErrInseparable] if they must be compiled from
// source, along with the fragments.
type Builder func(context.Context, *Graph) error

// UseBuilder has build compile the packages that are imported from now on.
func (inc *Incremental) UseBuilder(store Store, build Builder) {
	inc.store = store
	inc.build = build
}

// buildNew compiles the units that l has just read, and turns each into its skeleton.
func (inc *Incremental) buildNew(l *loader, fresh []*unit) error {
	for _, u := range fresh {
		// What has been compiled along with the fragments has no summary to offer.
		isSource := func(dep *unit) bool { return dep.node == nil && !slices.Contains(fresh, dep) }
		if slices.ContainsFunc(u.imports, isSource) {
			return ErrInseparable
		}
	}
	g := &Graph{HostImports: slices.Sorted(maps.Keys(l.host)), l: l, order: fresh}
	if err := inc.build(l.ctx, g); err != nil {
		return err
	}

	// The skeletons are all checked now, as they belong to this load and its context.
	var paths []string
	for _, u := range fresh {
		paths = append(paths, u.ImportPath)
	}
	if err := g.Prepare(nil); err != nil {
		return err
	}
	skeletons, err := fresh[0].node.importSkeletons(new(unit), paths)
	if err != nil {
		return err
	}
	for i, u := range fresh {
		u.Package = skeletons[i].Package
		u.files = nil
		close(u.checked)
	}
	return nil
}

// outlinedExports returns the names that the source package at path exports, without checking it.
func (inc *Incremental) outlinedExports(ctx context.Context, path string) (names []string) {
	l, _, err := inc.readSource(ctx, path)
	defer l.prog.Release()
	if err != nil || l.units[path].outline == nil {
		return nil
	}
	for _, name := range l.units[path].outline.Names {
		names = append(names, name.Name)
	}
	return names
}

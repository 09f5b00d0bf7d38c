package build

import (
	"context"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/join"
	"github.com/graftgo/graft/internal/source/load"
)

// A build also serves a REPL, as the compile.Library of its session. Each import is then a
// graph, and its packages are joined to the session's inputs as those come to need them.

// Import is a load.Builder.
func (b *Build) Import(ctx context.Context, g *load.Graph) error {
	// A package whose initialiser has failed is read again. The session would take the
	// types of the new one for those of the old.
	for path := range b.taken {
		if g.Has(path) {
			return load.ErrInseparable
		}
	}
	err := b.add(ctx, g)
	if needsWhole(err) {
		return load.ErrInseparable
	}
	if err != nil {
		return err
	}
	var packages []*object.Package
	for _, j := range b.jobs {
		packages = append(packages, j.object)
	}
	if !join.HasAllOffers(packages) {
		return load.ErrInseparable
	}
	return nil
}

// Take returns the object of a package that has been imported, for a joiner to take over.
func (b *Build) Take(path string) (*object.Package, compile.HostTypes) {
	if b.taken == nil {
		b.taken = make(map[string]bool)
	}
	b.taken[path] = true
	j := b.byPath[path]
	return j.object, j.hostTypes
}

// HasInitCode reports whether gc would leave a package that has been imported any code to run at its initialisation.
func (b *Build) HasInitCode(path string) bool { return b.byPath[path].entry.hasInitCode }

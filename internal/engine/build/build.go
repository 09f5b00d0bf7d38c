// Package build compiles a program one package at a time, and keeps each in a cache. It is
// the second level of that; see docs/cache.md.
//
//	load.Graph -> plan -> for each package, after its imports -> join -> object
//	                        reuse its entry, or else
//	                        check, compile, store
//
// Packages that do not import each other are compiled side by side, and nothing of one is
// kept afterwards but its entry. So a cache also lowers the time and the memory of a first run,
// and a build with an empty one makes the same code.
//
// An entry is reused if four things are as they were when it was made:
//
//   - its key: the package's source, and the declarations that this can see (load.Node.Key);
//   - its inputs: embedded files, and the headers of assembly;
//   - its demand: it has all that this program needs of the package;
//   - its uses: what it inlined from its imports, and what it knew of their escapes.
package build

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/join"
	"github.com/graftgo/graft/internal/source/load"
)

// A Config says how to build.
type Config struct {
	Compile compile.Config
	Process Process
	// Settings stands for all of Compile that changes the code.
	Settings object.Key

	// Progress, if not nil, is told of each package that is about to be compiled, and how many
	// of those that may need it are done. Calls come from any goroutine, but do not overlap.
	Progress func(done, total int, path string)
}

// Process is what a build must know about the host.
type Process interface {
	load.Process
	// CanFind reports whether a linker that has only the recipe would find the given type of the host.
	CanFind(recipe *object.Type, host reflect.Type) bool
}

// Program compiles the program of g. Its errors are those of load.Graph.Check and compile.Program.
func Program(ctx context.Context, g *load.Graph, cfg Config) (compile.Result, error) {
	b := New(cfg)
	err := b.add(ctx, g)
	if err == nil {
		var result compile.Result
		result, err = b.join(g)
		if err == nil {
			return result, nil
		}
	}
	if !needsWhole(err) {
		return compile.Result{}, err
	}
	return Whole(ctx, g, cfg.Compile)
}

// Whole compiles all the packages of g together, and uses no cache.
func Whole(ctx context.Context, g *load.Graph, cfg compile.Config) (compile.Result, error) {
	prog, err := g.Check()
	if err != nil {
		return compile.Result{}, err
	}
	return compile.Program(ctx, prog, cfg)
}

// errMayBeDead stands for an error in code that the program may not reach. A package has
// to compile all that its importers mention, while a whole program knows what they call.
var errMayBeDead = errors.New("a package has code that cannot be compiled")

// needsWhole reports whether an error leaves it to Whole to say if the program is sound.
func needsWhole(err error) bool {
	return err == load.ErrInseparable || err == compile.ErrInseparable || err == errMayBeDead || err == join.ErrUndefined
}

// join makes one object of the packages.
func (b *Build) join(g *load.Graph) (compile.Result, error) {
	joiner := join.New()
	for _, j := range b.jobs {
		joiner.Add(j.object, j.hostTypes)
	}
	var packages []*object.Package
	for _, n := range g.InitOrder(func(n *load.Node) bool { return b.byPath[n.Path].entry.hasInitCode }) {
		packages = append(packages, b.byPath[n.Path].object)
	}
	obj, hostTypes, err := joiner.Join(packages)
	if err != nil {
		return compile.Result{}, err
	}
	obj.HostImports = g.HostImports
	obj.Uses = b.uses()
	return compile.Result{Object: obj, HostTypes: hostTypes}, nil
}

// uses returns the host's symbols that any package mentions, each with its first mention.
func (b *Build) uses() (uses []object.Name) {
	lastFirst := func(x, y *job) int { return cmp.Compare(y.Rank, x.Rank) }
	first := make(map[string]object.Name)
	for _, j := range slices.SortedFunc(slices.Values(b.jobs), lastFirst) {
		for _, use := range j.object.Uses {
			first[use.Name] = use
		}
	}
	for _, name := range slices.Sorted(maps.Keys(first)) {
		uses = append(uses, first[name])
	}
	return uses
}

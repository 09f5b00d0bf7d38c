package load

import (
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/initorder"
)

// inLinkerOrder returns the packages of checked units in the order in which a built
// program initialises them. Each unit must come after its imports, and the root last.
func inLinkerOrder(units []*unit) []*Package {
	root := units[len(units)-1]
	rest := units[:len(units)-1]
	if len(rest) == 0 {
		return []*Package{root.Package}
	}
	described := make([]initorder.Package, len(rest))
	for i, u := range rest {
		described[i] = initorder.Package{Path: u.Path, Files: u.Files, Info: u.Info}
		for _, imported := range u.Types.Imports() {
			described[i].Imports = append(described[i].Imports, imported.Path())
		}
	}
	var packages []*Package
	for _, i := range initorder.Sort(described) {
		packages = append(packages, rest[i].Package)
	}
	return append(packages, root.Package)
}

// dependencyOrder returns the units so that each follows its imports: at each step, the
// first by path whose imports are done.
func (l *loader) dependencyOrder() []*unit {
	// Ready is sorted backwards, so that the next unit is at the end, where it is cheap to take.
	var ready []*unit
	backwards := func(a, b *unit) int { return strings.Compare(b.Path, a.Path) }

	waiting := make(map[*unit]int) // for how many imports
	importers := make(map[*unit][]*unit)
	for _, u := range l.units {
		waiting[u] = len(u.imports)
		for _, dep := range u.imports {
			importers[dep] = append(importers[dep], u)
		}
		if len(u.imports) == 0 {
			ready = append(ready, u)
		}
	}
	slices.SortFunc(ready, backwards)

	var order []*unit
	for len(ready) > 0 {
		next := ready[len(ready)-1]
		ready = ready[:len(ready)-1]
		order = append(order, next)
		for _, u := range importers[next] {
			waiting[u]--
			if waiting[u] == 0 {
				i, _ := slices.BinarySearchFunc(ready, u, backwards)
				ready = slices.Insert(ready, i, u)
			}
		}
	}
	return order
}

package load

import (
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/initorder"
)

// inLinkerOrder returns units in the order in which a built program initialises them.
// Each must come after its imports, and the root last.
func inLinkerOrder(units []*unit, hasInitCode func(*unit) bool) (order []*unit) {
	root := units[len(units)-1]
	rest := units[:len(units)-1]
	if len(rest) == 0 {
		return units
	}
	described := make([]initorder.Package, len(rest))
	for i, u := range rest {
		described[i] = initorder.Package{Path: u.Path, Imports: u.importPaths, HasCode: hasInitCode(u)}
	}
	for _, i := range initorder.Sort(described) {
		order = append(order, rest[i])
	}
	return append(order, root)
}

// hasInitCode reports whether gc would leave u, which has been checked, any code to run at its initialisation.
func (u *unit) hasInitCode() bool { return initorder.HasCode(u.Files, u.Info) }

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

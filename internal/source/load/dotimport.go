package load

import (
	"go/token"
	"slices"

	"github.com/graftgo/graft/internal/source/outline"
)

// A file may not import one name twice, as it does if two packages that it imports with
// a dot both export that name. This is a mistake even if nothing mentions the name. A
// skeleton then lacks it, so the mistake has to be looked for beforehand.

// hasClashingImports reports whether some file of n imports a name twice, with a dot.
func (n *Node) hasClashingImports() bool {
	for _, file := range n.linked.Files {
		// A name that is not exported cannot clash with what a dot brings in.
		specs := slices.DeleteFunc(slices.Clone(file.Imports), func(spec outline.ImportSpec) bool {
			return spec.Name != "." && !token.IsExported(spec.Name)
		})
		if len(specs) < 2 {
			continue
		}
		var names []string
		for _, spec := range specs {
			if spec.Name == "." {
				names = append(names, n.g.l.exportedNames(n.linked.Imports[spec.Import].Path)...)
			} else {
				names = append(names, spec.Name)
			}
		}
		slices.Sort(names)
		if len(slices.Compact(names)) < len(names) {
			return true
		}
	}
	return false
}

// exportedNames returns those of a package that is imported. It must not overlap a check.
func (l *loader) exportedNames(path string) (names []string) {
	if source := l.linkedOutline(path); source != nil {
		for _, name := range source.Names {
			names = append(names, name.Name)
		}
	} else if pkg, err := l.cfg.Host.Import(path); err == nil {
		names = pkg.Scope().Names()
	}
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsExported(name) })
}

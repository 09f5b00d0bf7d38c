package load

import "github.com/graftgo/graft/internal/source/initorder"

// inLinkerOrder returns the packages of checked units in the order in which a built
// program initialises them. Each unit must come after its imports, and the root last.
func inLinkerOrder(units []*unit) []*Package {
	root, rest := units[len(units)-1], units[:len(units)-1]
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

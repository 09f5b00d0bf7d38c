// Package hosttest gives tests the host's packages as an engine would, without one.
package hosttest

import (
	"go/token"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/source/hostpkg"
)

// NewImporter returns an importer for the granted packages.
func NewImporter(fset *token.FileSet, granted []*host.Package) (*hostpkg.Importer, error) {
	catalog, err := hostpkg.NewCatalog(granted, goabi.Methods)
	if err != nil {
		return nil, err
	}
	return catalog.NewImporter(fset), nil
}

package gotest

import (
	"context"

	"github.com/graftgo/graft/internal/source/load"
)

// Read reads a package with its tests and a main that runs them. It also returns the package's directory.
func Read(loader *load.Config, target load.Target) (g *load.Graph, dir string, err error) {
	tests, err := loader.Tests(context.Background(), target)
	if err != nil {
		return nil, "", err
	}
	main, err := generate(tests)
	if err != nil {
		return nil, "", err
	}
	g, err = tests.Read(main)
	return g, tests.Dir, err
}

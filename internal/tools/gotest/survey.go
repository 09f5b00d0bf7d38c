package gotest

import (
	"context"

	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// A survey is what the command needs to know about a package to start its test binary.
type survey struct {
	importPath, dir string
	hasModule       bool
	hasTests        bool
	needs           []modules.Location // it and what its tests import, with as much as a pattern asks about
}

func transferSurvey(s *wire.Stream, v *survey) {
	s.Text(&v.importPath)
	s.Text(&v.dir)
	s.Flag(&v.hasModule)
	s.Flag(&v.hasTests)
	wire.List(s, &v.needs, func(s *wire.Stream, pkg *modules.Location) {
		s.Text(&pkg.ImportPath)
		s.Text(&pkg.Dir)
		s.Text(&pkg.Module.Version)
	})
}

// survey reads a package's tests and all that they import, unless the cache shows that none
// of that has changed. An error is a setup failure, and the result then still names the package.
func (s *session) survey(ctx context.Context, loader load.Config, target load.Target) (survey, error) {
	place := s.job.findSlot("survey", &loader, target)
	if notes, ok := place.GetNotes(); ok {
		if known, ok := wire.Decode(notes, transferSurvey); ok {
			return *known, nil
		}
	}
	defer s.cfg.Progress.Begin(target.String())()
	loader.Journal = place.Journal()
	tests, err := loader.Tests(ctx, target)
	defer tests.Release()
	found := survey{
		importPath: tests.ImportPath,
		dir:        tests.Dir,
		hasModule:  tests.Module.Path != "",
		hasTests:   tests.Internal != nil || tests.External != nil,
		needs:      tests.Packages(),
	}
	if err != nil {
		return found, err
	}
	// The binary generates its own main. This is just to find malformed tests.
	if _, err := generate(tests); err != nil {
		return found, err
	}
	place.PutNotes(wire.Encode(&found, transferSurvey))
	return found, nil
}

// moduleRoot returns the directory of the package's module, if it has one.
func (v survey) moduleRoot() (string, bool) {
	root, found := srcfs.Tree{}.FindUp(v.dir, "go.mod")
	return root, found && v.hasModule
}

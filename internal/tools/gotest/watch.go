package gotest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/srcfs"
	"github.com/graftgo/graft/internal/tools/watch"
)

// With -watch, an edit reaches a package if its tests are now made of other files than
// they were, or if it is in the package's testdata.

// settleDelay is how long the files must have been quiet, since an editor may save in several steps.
const settleDelay = 50 * time.Millisecond

// A watched is a package as it was when its tests last ran.
type watched struct {
	inputs   srcfs.Inputs
	testdata string
}

// A watchList is what is known of the packages that the patterns match.
type watchList struct {
	packages map[string]watched // by keyOf; nil before the first run
	inputs   []srcfs.Inputs     // those of all the packages, and what was read to match the patterns
}

// watch tests the packages, and then those that each edit reaches, until the context ends.
func (s *session) watch(ctx context.Context) error {
	files, err := watch.NewFiles()
	if err != nil {
		return err
	}
	defer files.Close()
	var list watchList
	var changed []string
	for {
		reached, err := s.update(ctx, &list, changed)
		if err != nil {
			return err
		}
		if err := files.Follow(list.inputs...); err != nil {
			return err
		}

		changed = nil
		if reached != nil {
			changed, err = s.testUntilEdit(ctx, reached, files, &list)
			switch {
			case errors.Is(err, errEdited):
				list.forget(reached)
				fmt.Fprintln(s.cfg.Stderr, "graft test: starting over after an edit")
			case err != nil:
				return err
			default:
				fmt.Fprintln(s.cfg.Stderr, "graft test: waiting for an edit")
			}
		}
		for len(changed) == 0 {
			select {
			case <-ctx.Done():
				return nil
			case <-files.Changed():
				changed = files.Take(settleDelay)
			}
		}
	}
}

// errEdited ends a run whose source has been edited. The edit may be what mends a test that hangs.
var errEdited = errors.New("the source has been edited")

// testUntilEdit tests some packages, and returns the files that have changed meanwhile.
func (s *session) testUntilEdit(ctx context.Context, targets []load.Target, files *watch.Files, list *watchList) (changed []string, _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan error)
	go func() { done <- s.testTargets(ctx, targets) }()
	for {
		select {
		case <-files.Changed():
			changed = append(changed, files.Take(settleDelay)...)
			if list.haveOtherSource(targets, changed) {
				cancel(errEdited)
			}
		case err := <-done:
			changed = append(changed, files.Take(settleDelay)...)
			if context.Cause(ctx) == errEdited {
				err = errEdited
			}
			// What the tests have written to their testdata must not start them again.
			return slices.DeleteFunc(changed, list.isOnlyTestData), err
		}
	}
}

func keyOf(target load.Target) string { return fmt.Sprintf("%#v", target) }

// haveOtherSource reports whether any of the named files is source of some packages, and is no longer what it was.
func (list *watchList) haveOtherSource(targets []load.Target, names []string) bool {
	for _, target := range targets {
		in := list.packages[keyOf(target)].inputs
		for _, name := range names {
			if load.IsSourceName(name, true) && in.WasRead(name) && in.Differs(name) {
				return true
			}
		}
	}
	return false
}

// forget has the next update take some packages for new ones.
func (list *watchList) forget(targets []load.Target) {
	for _, target := range targets {
		delete(list.packages, keyOf(target))
	}
}

// update brings list up to date with the files that have changed, and returns the packages that those reach.
func (s *session) update(ctx context.Context, list *watchList, changed []string) (reached []load.Target, _ error) {
	// The patterns are matched again each time, as a directory may have become a package.
	loader := s.job.config(s.cfg, s.cfg.Stderr)
	loader.Journal = &srcfs.Journal{ModuleCache: s.job.Env.GOMODCACHE}
	targets, err := s.match(ctx, loader)
	if err != nil && list.packages == nil {
		return nil, err
	}
	if err != nil {
		fmt.Fprintf(s.cfg.Stderr, "graft test: %v\n", err)
	}

	known := list.packages
	list.packages = make(map[string]watched)
	list.inputs = []srcfs.Inputs{srcfs.InputsOf(loader.Journal, srcfs.OS(loader.Modules.Overlay))}
	for _, target := range targets {
		key := keyOf(target)
		before, isKnown := known[key]
		pkg := before
		if !isKnown || slices.ContainsFunc(changed, before.inputs.MayConcern) {
			pkg = s.readInputs(ctx, *loader, target)
			if !isKnown || !pkg.inputs.HasSameFiles(before.inputs) || slices.ContainsFunc(changed, pkg.hasInTestdata) {
				reached = append(reached, target)
			}
		}
		list.packages[key] = pkg
		list.inputs = append(list.inputs, pkg.inputs)
	}
	return reached, nil
}

// isOnlyTestData reports whether a file is in a testdata directory, and is no package's source.
func (list *watchList) isOnlyTestData(name string) bool {
	return watch.IsTestData(name) && !slices.ContainsFunc(list.inputs, func(in srcfs.Inputs) bool { return in.WasRead(name) })
}

// readInputs finds what the tests of a package are made of. A mistake is left for the run to report.
func (s *session) readInputs(ctx context.Context, loader load.Config, target load.Target) watched {
	loader.Journal = &srcfs.Journal{ModuleCache: s.job.Env.GOMODCACHE}
	tests, _ := loader.Tests(ctx, target)
	defer tests.Release()
	tests.ReadEmbedded()

	var pkg watched
	tree := srcfs.OS(loader.Modules.Overlay)
	if tests.Dir != "" {
		pkg.testdata = filepath.Join(tests.Dir, "testdata")
		_ = filepath.WalkDir(pkg.testdata, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_, _ = tree.WithJournal(loader.Journal).ReadDir(name) // so that it is followed
			}
			return nil
		})
	}
	pkg.inputs = srcfs.InputsOf(loader.Journal, tree)
	return pkg
}

func (pkg watched) hasInTestdata(name string) bool {
	_, within := srcfs.Within(pkg.testdata, name)
	return within && pkg.testdata != ""
}

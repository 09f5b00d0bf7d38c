package load

import (
	"context"
	"go/ast"
	"go/token"
	"slices"

	"github.com/graftgo/graft/internal/source/modules"
)

// Tests are the parsed test files of a package.
type Tests struct {
	modules.Location

	// Internal are the test files in the package itself. External are those of
	// the package whose import path is this one's with "_test" added.
	Internal, External []*ast.File

	l    *loader
	self *unit // nil if there is nothing but an external test
	ext  *unit // nil without an external test
}

// Tests parses a package with its tests and everything that they import,
// fetching modules if need be. Even with an error, the result has an ImportPath
// to report it under.
//
// A program holds one package for each import path, so a package that both
// imports this one and is imported by its external test sees the test files too.
func (c *Config) Tests(ctx context.Context, t Target) (*Tests, error) {
	l := c.newLoader(ctx, c.osTree().WithJournal(c.Journal))
	tests := &Tests{l: l}
	if err := tests.read(t); err != nil {
		err = l.fail(err)
		return tests, err
	}
	return tests, nil
}

// read parses the package, its external test, and all that those import.
func (t *Tests) read(target Target) error {
	l := t.l
	t.ImportPath = target.String()
	self, err := l.openRoot(target)
	if err != nil {
		return err
	}
	if self.ImportPath != "" {
		t.Location = self.Location // for reporting an error
	}
	if target.Files != nil {
		err = l.readNamed(self)
	} else {
		err = l.readDir(self, true)
	}
	if err != nil {
		return err
	}

	l.nameRoot(self)
	t.Location = self.Location

	if self.files == nil {
		delete(l.units, self.ImportPath) // there is only an external test
	} else {
		t.self = self
		l.readImports(self)
	}
	for _, s := range self.files {
		if s.isTest() {
			t.Internal = append(t.Internal, s.ast)
		}
	}
	if self.external != nil {
		loc := self.Location
		loc.ImportPath += "_test"
		t.ext = l.newUnit(loc, nil)
		t.ext.name = self.name + "_test"
		t.ext.dirPath = self.dirPath
		t.ext.files = self.external
		l.readImports(t.ext)
		t.External = t.ext.Files
	}
	l.outlining.Wait()
	if l.errs != nil {
		return l.errs
	}
	return l.ctx.Err()
}

// Errorf returns an error at pos, as [Program.Errorf] does.
func (t *Tests) Errorf(pos token.Pos, format string, args ...any) *Error {
	return t.l.prog.Errorf(pos, format, args...)
}

// Release is [Program.Release] for the tests, whether loaded or not.
func (t *Tests) Release() { t.l.prog.Release() }

// Read returns the program whose main package is the given
// source. That is initialised after both packages whether it imports them or
// not. Its other imports must be host packages.
func (t *Tests) Read(main []byte) (*Graph, error) {
	l := t.l
	loc := t.Location
	loc.ImportPath += ".test"
	loc.Module.GoVersion = modules.Latest()
	root := l.newUnit(loc, nil)
	root.Path = "main"
	root.name = "main"
	root.dirPath = t.ImportPath
	root.files = []*source{{name: "_testmain.go", text: main}}
	l.parse(root.files)
	if l.ctx.Err() != nil {
		return nil, l.fail(nil)
	}
	l.readImports(root)
	tested := slices.DeleteFunc([]*unit{t.self, t.ext}, func(u *unit) bool { return u == nil })
	for _, u := range tested {
		root.dependOn(u)
	}
	return l.graph(root, tested...)
}

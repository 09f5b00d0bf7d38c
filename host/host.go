// Package host describes the packages of a running program that loaded code
// may import.
//
// It holds data only. A description comes from [New], for a few symbols listed
// by hand, or from "graft bind", for a whole package; the standard library's
// are in package std.
package host

import (
	"fmt"
	"go/token"
	"reflect"
	"strings"
)

// A Package is an importable package of the host. It must not change once an
// engine has it, and any number of engines may then share it.
type Package struct {
	Path string // import path
	Name string // name in the package clause

	// Symbols returns the declarations that have a compiled form in the host.
	// An engine calls it when it first needs the package. Symbols with
	// unexported names are visible only to Source.
	Symbols func() []Symbol

	// Source returns the declarations that have none: generic functions,
	// types and methods, constraints, and the helpers they use. The files
	// declare no package-level variables and no init functions. A generic
	// type has the same fields as the host's, so that values of its
	// instances can pass between the two.
	Source func() []File

	// Needs describes what Source imports, and the packages of generic types
	// that Symbols mention. Loaded code cannot import these unless they are
	// granted too. A description here may be partial.
	Needs []*Package

	// OnImport, if set, runs before the initialisers of any loaded package
	// that imports this one. It may run many times, and concurrently.
	OnImport func()

	// Leaks returns what the compiler that built the host proved about the
	// parameters of the package's functions, in a form private to Graft. A
	// wrong fact corrupts memory, so only package std sets it.
	Leaks func() string

	// Standard says that the package is of the standard library. Each guarded
	// instance then has its own copy of the package's variables.
	Standard bool

	original *Package        // what With or Without made this one from
	edits    map[string]edit // all that they have done, by name
	err      error           // what they and New found wrong
}

// A File is a Go source file.
type File struct {
	Name string // base name, such as "sort.go"
	Text string
}

// Validate reports a malformed path or name, and any mistake in the arguments
// that [New], [Package.With] and [Package.Without] made p from. It does not call p's functions.
func (p *Package) Validate() error {
	keepMethods(reflect.TypeFor[struct{}]()) // does nothing; the call is there for the linker to see
	switch {
	case p == nil:
		return fmt.Errorf("host package is nil")
	case !validPath(p.Path):
		return fmt.Errorf("host package has invalid import path %q", p.Path)
	case p.err != nil:
		return p.err
	case !token.IsIdentifier(p.Name) || p.Name == "_" || p.Name == "main":
		return fmt.Errorf("host package %q has invalid name %q", p.Path, p.Name)
	}
	return nil
}

// validPath reports whether an import declaration could name a host package
// by path.
func validPath(path string) bool {
	if path == "unsafe" || path == "C" {
		return false
	}
	for elem := range strings.SplitSeq(path, "/") {
		if elem == "" || elem == "." || elem == ".." {
			return false
		}
	}
	// These are the characters that the spec lets a compiler exclude.
	return !strings.ContainsFunc(path, func(r rune) bool {
		return r <= ' ' || strings.ContainsRune("!\"#$%&'()*,:;<=>?[\\]^`{|}\x7f\uFFFD", r)
	})
}

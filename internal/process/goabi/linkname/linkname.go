// Package linkname holds the symbols of the standard library that Go's linker
// lets other code refer to by name, with go:linkname or from assembly.
//
// The linker drops what the host does not use, and leaves no record of
// variables. So generated tables refer to each open symbol, which keeps it and
// gives its address. The tables are static data. They are in subpackages, so that
// a host links only those for the part of the library that it has anyway:
//
//	core             the runtime, and the packages up to fmt; goabi links it
//	base, system...  the rest, each linked by the subpackage of std of that name
//	abi0             what assembly needs to call the functions of core
//
// A table has the build constraint under which all its symbols exist and are
// open, as a reference to any other would stop the host's own build.
// Package scan knows the linker's rule, and "go generate ./std" writes the tables.
package linkname

import (
	"slices"
	"strings"
	"unsafe"
)

// A Symbol is a function or a variable.
type Symbol struct {
	Name string         // the linker's, such as "runtime.nanotime"
	Func func()         // gives the entry under ABIInternal; the type is not the true one
	Var  unsafe.Pointer // if Func is nil
}

// A Table is a list of symbols in order of name.
type Table struct {
	Symbols []Symbol
	next    *Table
}

// tables is the head of a list, which grows only while packages are initialised.
var tables *Table

// Register makes the symbols of t known to Find. Only init functions call it.
func Register(t *Table) {
	t.next = tables
	tables = t
}

// Tables yields the tables that the host has.
func Tables(yield func(*Table) bool) {
	t := tables
	for t != nil && yield(t) {
		t = t.next
	}
}

// Find returns the open symbol of the given name, if the host has it.
func Find(name string) (Symbol, bool) {
	byName := func(s Symbol, name string) int { return strings.Compare(s.Name, name) }
	for t := range Tables {
		i, found := slices.BinarySearchFunc(t.Symbols, name, byName)
		if found {
			return t.Symbols[i], true
		}
	}
	return Symbol{}, false
}

// IsStandard reports whether name is in the part of the name space that belongs
// to the standard library.
func IsStandard(name string) bool {
	end := strings.IndexAny(name, "./")
	if end < 0 {
		return false
	}
	// In go.uber.org/zap.New, the dot after "go" does not end a package's path.
	if name[end] == '.' && strings.Contains(name, "/") {
		return false
	}
	return slices.Contains(roots, name[:end])
}

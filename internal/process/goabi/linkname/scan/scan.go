// Package scan works out, from the source of the standard library, which of its
// symbols the linker lets other code refer to by name.
//
// The rule is that of checkLinkname in cmd/link/internal/loader. A symbol is open
// if the package that defines it gives its name in a go:linkname line, unless it
// is among the linker's blockedLinknames. The definition need not bear the line:
//
//	//go:linkname cheaprand                          opens runtime.cheaprand
//	func cheaprand() uint32 {...}
//
//	//go:linkname reflect_mapiterinit reflect.mapiterinit
//	func reflect_mapiterinit(...) {...}              defines and opens reflect.mapiterinit
//
//	//go:linkname badlinkname_rtype_Align reflect.(*rtype).Align
//	func badlinkname_rtype_Align(*rtype) int         opens a method of this package
//
// Before Go 1.27, the linker also lets through whatever is written in assembly.
//
// Only generators and tests link this package.
package scan

import (
	"maps"
	"slices"
	"strings"
)

// A Symbol is a function or a variable that is open.
type Symbol struct {
	Name string // the linker's
	Var  bool

	// ABI0 says that the function also has an entry that assembly can call.
	ABI0 bool
	// Unmarked says that the function is open only because it is in assembly.
	Unmarked bool
}

// A scope is the declarations of one package in one build.
type scope struct {
	path      string
	decls     map[string]decl
	linknames map[string]string
	exports   []string
	texts     map[string]text
}

// scope gathers the declarations of all the files of pkg.
func (b *Build) scope(pkg string) *scope {
	s := &scope{path: pkg, decls: make(map[string]decl), linknames: make(map[string]string), texts: make(map[string]text)}
	for _, f := range b.files(pkg) {
		maps.Copy(s.decls, f.decls)
		maps.Copy(s.linknames, f.linknames)
		maps.Copy(s.texts, f.texts)
		s.exports = append(s.exports, f.exports...)
	}
	return s
}

// Open returns the open symbols that a package defines, by name.
func (b *Build) Open(pkg string) map[string]Symbol {
	s := b.scope(pkg)
	open := make(map[string]Symbol)
	if !b.tags["go1.27"] {
		for name, text := range s.texts {
			// The Go declaration is what makes the compiler write an entry under ABIInternal.
			local, _ := strings.CutPrefix(name, pkg+".")
			if s.decls[local] == withoutBody && !text.conditional {
				open[name] = Symbol{Name: name, Unmarked: true}
			}
		}
	}
	for local, name := range s.linknames {
		symbol, defined := s.marked(local, name)
		if defined {
			open[name] = symbol
		}
	}
	maps.DeleteFunc(open, func(name string, _ Symbol) bool {
		// A name without a dot is for C, and one with a colon is the linker's own.
		return b.tree.blocked[name] || !strings.Contains(name, ".") || strings.Contains(name, ":")
	})
	return open
}

// marked returns the symbol that a go:linkname line names, and reports whether
// this package defines it. If not, the line only pulls it from another.
func (s *scope) marked(local, name string) (symbol Symbol, defined bool) {
	symbol.Name = name
	owned, isOwn := strings.CutPrefix(name, s.path+".")
	_, inAssembly := s.texts[name]
	switch {
	case s.decls[local] == variable:
		// A variable under a function's name is a way to take its address.
		symbol.Var = true
		return symbol, isOwn && s.decls[owned] != withBody && s.decls[owned] != withoutBody && !inAssembly
	case slices.Contains(s.exports, local):
		return symbol, false // C calls it, so the compiler writes no entry for Go
	case s.decls[local] == withBody, inAssembly:
		// The compiler writes an entry under each ABI for these: see GenABIWrappers.
		symbol.ABI0 = !strings.ContainsAny(name, "(*)")
		return symbol, true
	}
	// The line may stand in for a method, which cannot have one of its own. A
	// method of T is also one of *T.
	ofValue := strings.NewReplacer("(*", "", ")", "").Replace(owned)
	_, renamed := s.linknames[owned]
	return symbol, isOwn && !renamed && (s.decls[owned] == withBody || s.decls[ofValue] == withBody)
}

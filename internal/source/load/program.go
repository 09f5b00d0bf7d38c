// Package load turns source files into type-checked packages.
//
//	cfg := &load.Config{Host: importer, Fset: fset}
//	graph, err := cfg.ReadFS(ctx, fsys, "plugin")
//	prog, err := graph.Check()
//
// The package that is asked for is the root. A load has three steps:
//
//  1. It follows imports from the root, parsing each package as it is found
//     (imports.go, files.go, parse.go).
//  2. It imports the host packages that those need, one at a time.
//  3. It checks the source packages, each as soon as its imports are done, and
//     applies the rules that gc adds to those of go/types (check.go).
//
// Step 3 runs on many goroutines. That is safe because the host's packages are
// only read from then on, and each goroutine writes only to the package that it checks.
//
// Steps 2 and 3 can also be taken for one package at a time (separate.go). Step 1 then
// parses only what has changed since an earlier load (stored.go).
//
// Nothing outlives a load but the [Program] and its entries in the file set.
package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"sync"
)

// A Program is a package and all the source packages that it needs.
type Program struct {
	// Fset is [Config.Fset]: it has the positions of the host's source as well as the program's.
	Fset *token.FileSet

	// Packages are in the order in which Go initialises them; see package
	// initorder. Each comes after its imports, and Root is the last.
	Packages []*Package
	Root     *Package

	// HostImports are the host packages that any of Packages imports, sorted.
	// Package unsafe has no code and is left out.
	HostImports []string

	// GODEBUG is the default that a built program would carry, such as
	// "panicnil=1": what the main module's go version, its godebug lines and
	// the root's //go:debug lines imply. The environment's settings override it.
	GODEBUG string

	Origin Origin

	// These are set if Root has been checked apart from the rest of its program.
	Imported []*Package      // the skeletons of its imports, and of theirs
	Public   []types.Object  // what its importers may need of it, methods included
	Prefixes map[string]bool // of the symbols of all the program's source packages
	// SharedNames are the linker names that go:linkname may make common to it and others.
	SharedNames []string

	mu    sync.Mutex
	files []*token.File
}

// addFile adds a file to the file set, until Release.
func (p *Program) addFile(name string, size int) *token.File {
	p.mu.Lock()
	defer p.mu.Unlock()
	file := p.Fset.AddFile(name, -1, size)
	p.files = append(p.files, file)
	return file
}

// Release takes the program's files out of its file set, so that a long-lived
// set does not grow with each load. Their positions mean nothing afterwards.
// They are not used again, which costs nothing: a position has 63 bits.
func (p *Program) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.files {
		p.Fset.RemoveFile(f)
	}
	p.files = nil
}

// A Package is a type-checked source package.
type Package struct {
	// Path is the prefix of the package's symbols, and equals Types.Path():
	// "main" for a command and otherwise the import path. See name.go for a root
	// that has no import path, or whose path is another package's.
	Path  string
	Files []*ast.File
	Types *types.Package

	// Info has Types, Defs, Uses, Implicits, Selections, Instances, InitOrder
	// and FileVersions.
	Info *types.Info

	// Embeds gives the content of each variable under a //go:embed line. A
	// string or a byte slice has one file. An embed.FS has its whole table.
	// A string that [Config.Linker] sets is here too.
	Embeds map[*types.Var][]EmbedFile

	// Linknames gives the symbol, such as "runtime.nanotime", that a
	// //go:linkname line makes of a function or variable. After the form with
	// one argument, that is the object's own symbol.
	Linknames map[types.Object]string

	// Assembly has the package's .s files, and ReadHeader reads a file that they include.
	Assembly   []AssemblyFile
	ReadHeader func(name string) (path, text string, err error)

	// SkippedAssembly names the .s files that were not assembled, and says why.
	SkippedAssembly string

	// Funcs has its functions and methods.
	Funcs map[*types.Func]Func

	// Unreachable has types that the program is known not to reach. The packages that their
	// methods mention may have been compiled without what those need.
	Unreachable map[*types.TypeName]bool

	// IsSkeleton says that the package is compiled elsewhere, and is here for an importer. It has
	// no Files, and Funcs has only those that are generic, or have pragmas or no body.
	IsSkeleton bool

	// Patchable says that its functions may be replaced while they run; see [Live].
	Patchable bool
}

// A Func is the declaration of a function or a method.
type Func struct {
	Syntax         *ast.FuncDecl
	Pragmas        Pragma
	Bodyless       bool
	SharesLoopVars bool // see [Package.SharesLoopVars]

	// These are set by [Live.Revise].
	Info  *types.Info // in place of the package's; Syntax may then declare a nameless twin of the function
	Moved int         // by how many lines, since Syntax was parsed
}

// SharesLoopVars reports whether all the iterations of a loop in file have the same variables, as before Go 1.22.
func (p *Package) SharesLoopVars(file *ast.File) bool {
	v := p.Info.FileVersions[file]
	return v != "" && version.Compare(v, "go1.22") < 0
}

// An EmbedFile is an entry of the table in an embed.FS. The name of a
// directory ends in a slash.
type EmbedFile struct {
	Name string
	Data string
}

// A Pragma is a set of the //go: directives that apply to a function.
type Pragma uint8

// Each pragma is named after its directive.
const (
	NoInline Pragma = 1 << iota
	NoEscape
	NoSplit
	NoRace
	NoCheckPtr
	UintptrEscapes
)

package load

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/outline"
)

// A unit is a source package on its way through the loader.
type unit struct {
	*Package
	modules.Location

	name     string    // in the package clause
	files    []*source // with those of its own tests, if it is under test
	external []*source // the files of its external test
	assembly []*source // its .s files

	// dirPath is the import path of its directory, which decides what internal packages it
	// may import. It differs from ImportPath for named files and for tests.
	dirPath string

	// What the build left out, to explain a failure with.
	excluded bool            // a file that constraints rule out
	cgo      *ast.ImportSpec // an import of "C"

	rank        int   // how many units were found before it
	importer    *unit // the first to import it
	imports     []*unit
	importPaths []string // of all that it imports, the host's packages too
	onStack     bool     // its imports are being read, so to reach it again is a cycle

	checked chan struct{} // closed once the fields below are final
	broken  bool          // it or one of its imports has errors
	errs    ErrorList

	// These serve the checking of packages apart.
	key         object.Key // of its files
	isPublished bool       // its key stands for files in the module cache
	unparsed    []*source  // those files, if they have been read only for the key
	outline     *outline.Outline
	node        *Node
	skeletons   map[string]*types.Package // what it is checked against, by import path
	inputs      *inputLog
}

// newUnit adds a package that is yet to be read. The importer is nil for the root.
func (l *loader) newUnit(loc modules.Location, importer *unit) *unit {
	u := &unit{
		Package:  &Package{Path: loc.ImportPath},
		Location: loc,
		dirPath:  loc.ImportPath,
		rank:     len(l.units),
		importer: importer,
		checked:  make(chan struct{}),
	}
	l.units[loc.ImportPath] = u
	return u
}

// importChain says how the root comes to need u, as further lines for a message. It
// is empty for the root.
func (u *unit) importChain() string {
	if u.importer == nil {
		return ""
	}
	before := u.importer.importChain()
	if before == "" {
		before = "\n\tpackage " + u.importer.ImportPath
	}
	return before + "\n\timports " + u.ImportPath
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value)
	return path
}

// listSyntax sets u.Files.
func (u *unit) listSyntax() {
	u.Files = nil
	for _, s := range u.files {
		u.Files = append(u.Files, s.ast)
	}
}

// readImports reads everything that u imports, depth first.
func (l *loader) readImports(u *unit) {
	if keepAlive := l.cfg.Modules.KeepAlive; keepAlive != nil {
		defer keepAlive()()
	}
	u.onStack = true
	defer func() { u.onStack = false }()
	u.listSyntax()
	for _, s := range u.files {
		if s.errs != nil {
			l.errs = append(l.errs, s.errs...)
			continue
		}
		for _, spec := range s.ast.Imports {
			if l.ctx.Err() != nil {
				return
			}
			if err := l.addImport(u, importPath(spec)); err != nil {
				l.errs = append(l.errs, l.importErrors(spec, err)...)
			}
		}
	}
}

// importErrors returns the errors for an import that failed. Those that have no
// position of their own get that of the import.
func (l *loader) importErrors(spec *ast.ImportSpec, err error) ErrorList {
	if list, ok := errors.AsType[ErrorList](err); ok {
		return list
	}
	return ErrorList{l.prog.Errorf(spec.Pos(), "%v", err)}
}

// addImport records that u imports path, and reads that package if it is new.
func (l *loader) addImport(u *unit, path string) error {
	if (path == "unsafe" || path == "syscall") && !l.cfg.Unsafe {
		return fmt.Errorf("import %q was not granted: it needs Config.Unsafe", path)
	}
	if !slices.Contains(u.importPaths, path) {
		u.importPaths = append(u.importPaths, path)
	}
	if path == "unsafe" {
		return nil
	}
	// A host that exports an internal package of its own means it to be used.
	isHost := l.cfg.Host.Has(path)
	exempt := isHost && !modules.IsStandard(path)
	if !exempt && !l.maySee(u, path) {
		return fmt.Errorf("use of internal package %s not allowed", path)
	}
	if isHost {
		l.host[path] = nil // importHost fills it in
		return nil
	}

	dep := l.units[path]
	switch {
	case l.missing[path]:
		return nil // already reported, and perhaps slow to find out
	case dep == nil:
		loc, err := l.resolve(path)
		if err != nil {
			l.missing[path] = true
			return err
		}
		dep = l.newUnit(loc, u)
		if err := l.readDependency(dep); err != nil {
			return err
		}
	case dep.onStack:
		again := &unit{Location: dep.Location, importer: u}
		return fmt.Errorf("import cycle not allowed%s", again.importChain())
	}
	// Only a command's own tests may import it.
	if dep.name == "main" && dep.Dir != u.Dir {
		return fmt.Errorf("import %q is a program, not an importable package", path)
	}
	u.dependOn(dep)
	return nil
}

func (u *unit) dependOn(dep *unit) {
	if !slices.Contains(u.imports, dep) {
		u.imports = append(u.imports, dep)
	}
}

// maySee applies the rule that a/internal/b is only for a and what is below it.
func (l *loader) maySee(u *unit, path string) bool {
	// The slash in front makes i the length of "a/", and the one behind finds a/internal too.
	i := strings.LastIndex("/"+path+"/", "/internal/")
	switch {
	case i < 0:
		return true
	case i == 0:
		// It is the standard library's, unless it is at the top of an fs.FS.
		return !l.tree.IsOS() && !l.cfg.Host.Has(path)
	}
	return strings.HasPrefix(u.dirPath+"/", path[:i])
}

// resolve finds a source package, or says in the reader's terms why not.
func (l *loader) resolve(path string) (modules.Location, error) {
	if build.IsLocalImport(path) {
		return modules.Location{}, fmt.Errorf("%q is relative, but relative import paths are not supported in module mode", path)
	}
	// Outside modules a directory may have any name, but must stay in the tree.
	if err := module.CheckImportPath(path); err != nil && module.CheckFilePath(path) != nil {
		return modules.Location{}, err
	}
	loc, err := l.ws.Resolve(l.ctx, path)
	if err != modules.ErrNotFound {
		return loc, err
	}
	switch {
	case !l.tree.IsOS():
		err = fmt.Errorf("import %q was not granted: it is neither in Config.Imports nor in the file system", path)
	case modules.IsStandard(path):
		err = fmt.Errorf("package %s is not in std", path)
	default:
		err = l.notProvided(path)
	}
	return loc, err
}

// importHost imports every host package before any checking starts, since the
// importer may change packages that it has already returned.
func (l *loader) importHost() {
	l.prog.HostImports = slices.Sorted(maps.Keys(l.host))
	var importer types.Importer = l.cfg.Host
	if lazy, ok := importer.(lazyImporter); ok {
		var files []*ast.File
		for _, u := range l.dependencyOrder() {
			files = append(files, u.Files...)
		}
		importer = lazy.For(files)
	}
	for _, path := range l.prog.HostImports {
		if l.ctx.Err() != nil {
			return
		}
		pkg, err := importer.Import(path)
		if err != nil {
			l.errorf(l.firstImport(path), "could not import %s (%v)", path, err)
		}
		l.host[path] = pkg
	}
}

// firstImport returns the position of the first import of path.
func (l *loader) firstImport(path string) token.Pos {
	for _, u := range l.dependencyOrder() {
		if spec := u.firstImport(path); spec != nil {
			return spec.Path.Pos()
		}
	}
	return token.NoPos
}

// firstImport returns the first import of path in u's files, or nil.
func (u *unit) firstImport(path string) *ast.ImportSpec {
	for _, file := range u.Files {
		if spec := importOf(file, path); spec != nil {
			return spec
		}
	}
	return nil
}

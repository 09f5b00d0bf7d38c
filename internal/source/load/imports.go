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

	"github.com/graftgo/graft/internal/source/modules"
)

// A unit is a source package on its way through the loader.
type unit struct {
	*Package
	modules.Location

	name     string    // in the package clause
	place    string    // the import path of its directory, for the rule on internal packages
	files    []*source // with those of its own tests, if it is under test
	external []*source // the files of its external test
	assembly []*source // its .s files

	// What the build left out, to explain a failure with.
	excluded bool
	cgo      *ast.ImportSpec

	importer  *unit // the first to import it
	imports   []*unit
	following bool // its imports are being followed, so to reach it again is a cycle

	checked chan struct{} // closed once the fields below are final
	broken  bool          // it or one of its imports has errors
	errs    ErrorList
}

func (l *loader) newUnit(loc modules.Location, importer *unit) *unit {
	u := &unit{
		Package:  &Package{Path: loc.ImportPath},
		Location: loc,
		place:    loc.ImportPath,
		importer: importer,
		checked:  make(chan struct{}),
	}
	l.units[loc.ImportPath] = u
	return u
}

// chain says how the root comes to need u, as further lines for a message. It
// is empty for the root.
func (u *unit) chain() string {
	if u.importer == nil {
		return ""
	}
	if before := u.importer.chain(); before != "" {
		return before + "\n\timports " + u.ImportPath
	}
	return "\n\tpackage " + u.importer.ImportPath + "\n\timports " + u.ImportPath
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value)
	return path
}

// follow reads everything that u imports, depth first.
func (l *loader) follow(u *unit) {
	u.following = true
	defer func() { u.following = false }()
	for _, s := range u.files {
		u.Files = append(u.Files, s.ast)
		if s.errs != nil {
			l.errs = append(l.errs, s.errs...)
			continue
		}
		for _, spec := range s.ast.Imports {
			if l.ctx.Err() != nil {
				return
			}
			err := l.addImport(u, importPath(spec))
			if list, ok := errors.AsType[ErrorList](err); ok {
				l.errs = append(l.errs, list...)
			} else if err != nil {
				l.errorf(spec.Pos(), "%v", err)
			}
		}
	}
}

// addImport records that u imports path, and reads that package if it is new.
func (l *loader) addImport(u *unit, path string) error {
	if (path == "unsafe" || path == "syscall") && !l.cfg.Unsafe {
		return fmt.Errorf("import %q was not granted: it needs Config.Unsafe", path)
	}
	if path == "unsafe" {
		return nil
	}
	// A host that exports an internal package of its own means it to be used.
	isHost := l.cfg.Host.Has(path)
	if (!isHost || modules.IsStandard(path)) && !l.maySee(u, path) {
		return fmt.Errorf("use of internal package %s not allowed", path)
	}
	if isHost {
		l.host[path] = nil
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
		if err := l.readDir(dep, false); err != nil {
			return err
		}
		l.follow(dep)
	case dep.following:
		return fmt.Errorf("import cycle not allowed%s", (&unit{Location: dep.Location, importer: u}).chain())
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
	i := strings.LastIndex("/"+path+"/", "/internal/")
	if i == 0 {
		// It is the standard library's, unless it is at the top of an fs.FS.
		return !l.tree.IsOS() && !l.cfg.Host.Has(path)
	}
	return i < 0 || strings.HasPrefix(u.place+"/", path[:i])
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
	switch {
	case err != modules.ErrNotFound:
	case !l.tree.IsOS():
		err = fmt.Errorf("import %q was not granted: it is neither in Config.Imports nor in the file system", path)
	case modules.IsStandard(path):
		err = fmt.Errorf("package %s is not in std", path)
	case !l.ws.InModule():
		err = fmt.Errorf("no required module provides package %s: go.mod file not found in current directory or any parent directory", path)
	default:
		err = fmt.Errorf("no required module provides package %s; to add it:\n\tgo get %[1]s", path)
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
		for _, u := range l.initOrder() {
			files = append(files, u.Files...)
		}
		importer = lazy.For(files)
	}
	for _, path := range l.prog.HostImports {
		if l.ctx.Err() != nil {
			return
		}
		var err error
		if l.host[path], err = importer.Import(path); err != nil {
			l.errorf(l.firstImport(path), "could not import %s (%v)", path, err)
		}
	}
}

// firstImport returns the position of the first import of path.
func (l *loader) firstImport(path string) token.Pos {
	for _, u := range l.initOrder() {
		for _, file := range u.Files {
			if spec := importOf(file, path); spec != nil {
				return spec.Path.Pos()
			}
		}
	}
	return token.NoPos
}

// initOrder returns the units so that each follows its imports: at each step, the
// first by path whose imports are done.
func (l *loader) initOrder() []*unit {
	// The next is at the end, where it is cheap to take.
	lastFirst := func(a, b *unit) int { return strings.Compare(b.Path, a.Path) }
	var ready []*unit
	unmet := make(map[*unit]int)
	users := make(map[*unit][]*unit)
	for _, u := range l.units {
		unmet[u] = len(u.imports)
		for _, dep := range u.imports {
			users[dep] = append(users[dep], u)
		}
		if len(u.imports) == 0 {
			ready = append(ready, u)
		}
	}
	slices.SortFunc(ready, lastFirst)

	var order []*unit
	for len(ready) > 0 {
		next := ready[len(ready)-1]
		order, ready = append(order, next), ready[:len(ready)-1]
		for _, user := range users[next] {
			unmet[user]--
			if unmet[user] == 0 {
				i, _ := slices.BinarySearchFunc(ready, user, lastFirst)
				ready = slices.Insert(ready, i, user)
			}
		}
	}
	return order
}

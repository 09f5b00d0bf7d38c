package load

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/goenv"
)

// hidden reports whether the go command overlooks a file or directory.
func hidden(name string) bool { return name[0] == '.' || name[0] == '_' }

// notAPackage, as the name in a package clause, makes the go command overlook the file.
const notAPackage = "documentation"

// selectFiles reads the Go files of u's directory that the build constraints
// admit, and notes the assembly files that they do.
func (l *loader) selectFiles(u *unit, tests bool) ([]*source, error) {
	entries, err := l.tree.ReadDir(u.Dir)
	if err != nil {
		return nil, err
	}

	// MatchFile opens a file only if its name does not rule it out. Keeping
	// what it opens saves reading the file again.
	var opened *source
	context := l.cfg.buildContext()
	context.OpenFile = func(name string) (io.ReadCloser, error) {
		s, err := l.read(name)
		if err != nil {
			return nil, err
		}
		opened = s
		return io.NopCloser(bytes.NewReader(s.text)), nil
	}

	var files []*source
	for _, e := range entries {
		if !l.isSourceFile(u.Dir, e, tests) {
			continue
		}
		if err := l.ctx.Err(); err != nil {
			return nil, err
		}
		admitted, err := context.MatchFile(u.Dir, e.Name())
		switch {
		case err != nil:
			return nil, err
		case !admitted:
			u.excluded = true
		case filepath.Ext(e.Name()) == ".s":
			u.assembly = append(u.assembly, opened)
		default:
			files = append(files, opened)
		}
	}
	return files, nil
}

// buildContext returns the settings that build constraints are tested against. Cgo is off.
func (c *Config) buildContext() build.Context {
	return build.Context{
		GOOS:        runtime.GOOS,
		GOARCH:      runtime.GOARCH,
		Compiler:    "gc",
		BuildTags:   slices.Concat(c.Tags, c.portableTags()),
		ToolTags:    goenv.ToolTags(),
		ReleaseTags: build.Default.ReleaseTags,
	}
}

// isSourceFile reports whether an entry of dir is a Go or assembly file that a build would look at.
func (l *loader) isSourceFile(dir string, e fs.DirEntry, tests bool) bool {
	name := e.Name()
	ext := filepath.Ext(name)
	switch {
	case ext != ".go" && ext != ".s", hidden(name), e.IsDir():
		return false
	case !tests && strings.HasSuffix(name, "_test.go"):
		return false
	case e.Type()&fs.ModeSymlink != 0:
		return !l.tree.IsDir(filepath.Join(dir, name))
	}
	return true
}

// readDir reads and parses the package in u's directory.
func (l *loader) readDir(u *unit, tests bool) error {
	files, err := l.selectFiles(u, tests)
	if err != nil {
		return err
	}
	return l.parsePackage(u, l.rewrite(u, files))
}

// parsePackage makes u of the given files. As when cgo is off in the go command,
// it leaves out those that import "C".
func (l *loader) parsePackage(u *unit, files []*source) error {
	l.parse(files)
	if err := l.ctx.Err(); err != nil {
		return err
	}
	for _, s := range files {
		cgo := importOf(s.ast, "C")
		switch {
		case cgo != nil:
			u.cgo = cgo
		case s.ast.Name.Name == notAPackage:
			u.excluded = true
		default:
			u.files = append(u.files, s)
		}
	}
	switch {
	case u.files != nil:
		return l.namePackage(u)
	case u.cgo != nil:
		return ErrorList{l.refuseCgo(u)}
	case u.excluded:
		return fmt.Errorf("build constraints exclude all Go files in %s", u.Dir)
	}
	return fmt.Errorf("no Go files in %s", u.Dir)
}

// readNamed parses the package made of the named files.
func (l *loader) readNamed(u *unit) error {
	files := l.named
	l.named = nil
	return l.parsePackage(u, l.rewrite(u, files))
}

// selectNamed reads a target's named files into l.named. That comes before all else, since they
// may say which modules they need, and a pipe can be read only once.
func (l *loader) selectNamed(t Target) error {
	if t.Text != "" {
		l.named = []*source{newSource(t.Files[0], []byte(strings.TrimPrefix(t.Text, "\uFEFF")))}
		return nil
	}
	for _, name := range t.Files {
		if len(t.Files) > 1 && hidden(filepath.Base(name)) {
			continue // a shell's *.go finds these too
		}
		switch filepath.Ext(name) {
		case ".s", ".S":
			return fmt.Errorf("%s: named files must be .go files; name the directory of a package that has assembly", shorten(name))
		case ".c", ".h", ".cc", ".cpp":
			return fmt.Errorf("%s: cgo is not supported", shorten(name))
		}
		s, err := l.read(name)
		if err != nil {
			return err
		}
		l.named = append(l.named, s)
	}
	return nil
}

// namePackage finds the name that u's files agree on, and moves those of the
// external test aside.
func (l *loader) namePackage(u *unit) error {
	// Whether "package p_test" is external depends on the other files, which
	// therefore go first. The go command hands them to gc in this order too.
	slices.SortStableFunc(u.files, testsLast)

	var first *source // the one that gave u its name
	files := u.files
	u.files = nil
	for _, s := range files {
		name := s.ast.Name.Name
		if base, ok := strings.CutSuffix(name, "_test"); ok && s.isTest() && name != u.name {
			name = base
			u.external = append(u.external, s)
		} else {
			u.files = append(u.files, s)
		}
		switch {
		case name == "": // a syntax error, reported with the rest
		case first == nil:
			first = s
			u.name = name
		case name != u.name:
			return ErrorList{l.prog.Errorf(s.ast.Name.Pos(), "found packages %s (%s) and %s (%s) in %s",
				u.name, filepath.Base(first.name), name, filepath.Base(s.name), u.Dir)}
		}
	}
	return nil
}

// testsLast orders test files after the others.
func testsLast(a, b *source) int {
	switch {
	case a.isTest() == b.isTest():
		return 0
	case a.isTest():
		return 1
	}
	return -1
}

// importOf returns the file's import of path, or nil.
func importOf(file *ast.File, path string) *ast.ImportSpec {
	for _, spec := range file.Imports {
		if importPath(spec) == path {
			return spec
		}
	}
	return nil
}

// refuseCgo returns the error for a package that cannot do without its files that import "C".
func (l *loader) refuseCgo(u *unit) *Error {
	return l.prog.Errorf(u.cgo.Pos(), `cgo is not supported, and this file imports "C"%s`, u.importChain())
}

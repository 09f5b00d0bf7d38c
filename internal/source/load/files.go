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

	// MatchFile opens a file only if its name does not rule it out.
	var file *source
	context := build.Context{
		GOOS:        runtime.GOOS,
		GOARCH:      runtime.GOARCH,
		Compiler:    "gc",
		BuildTags:   slices.Concat(l.cfg.Tags, l.cfg.portableTags()),
		ToolTags:    goenv.ToolTags(),
		ReleaseTags: build.Default.ReleaseTags,
		OpenFile: func(name string) (_ io.ReadCloser, err error) {
			if file, err = l.read(name); err != nil {
				return nil, err
			}
			return io.NopCloser(bytes.NewReader(file.text)), nil
		},
	}
	var files []*source
	for _, e := range entries {
		name := e.Name()
		ext := filepath.Ext(name)
		if ext != ".go" && ext != ".s" || !tests && strings.HasSuffix(name, "_test.go") || hidden(name) {
			continue
		}
		if e.IsDir() || e.Type()&fs.ModeSymlink != 0 && l.tree.IsDir(filepath.Join(u.Dir, name)) {
			continue
		}
		if err := l.ctx.Err(); err != nil {
			return nil, err
		}
		switch ok, err := context.MatchFile(u.Dir, name); {
		case err != nil:
			return nil, err
		case !ok:
			u.excluded = true
		case ext == ".s":
			u.assembly = append(u.assembly, file)
		default:
			files = append(files, file)
		}
	}
	return files, nil
}

// readDir reads and parses the package in u's directory.
func (l *loader) readDir(u *unit, tests bool) error {
	files, err := l.selectFiles(u, tests)
	if err != nil {
		return err
	}
	return l.parsePackage(u, files)
}

// parsePackage makes u of the given files. As when cgo is off in the go command,
// it leaves out those that import "C".
func (l *loader) parsePackage(u *unit, files []*source) error {
	l.parse(files)
	if err := l.ctx.Err(); err != nil {
		return err
	}
	for _, s := range files {
		if spec := importOf(s.ast, "C"); spec != nil {
			u.cgo = spec
		} else if s.ast.Name.Name == notAPackage {
			u.excluded = true
		} else {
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

// readNamed reads and parses the package made of the named files.
func (l *loader) readNamed(u *unit, names []string) error {
	var files []*source
	for _, name := range names {
		if len(names) > 1 && hidden(filepath.Base(name)) {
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
		files = append(files, s)
	}
	return l.parsePackage(u, files)
}

// namePackage finds the name that u's files agree on, and moves those of the
// external test aside.
func (l *loader) namePackage(u *unit) error {
	// Whether "package p_test" is external depends on the other files, which
	// therefore go first. The go command hands them to gc in this order too.
	slices.SortStableFunc(u.files, func(a, b *source) int {
		if a.isTest() == b.isTest() {
			return 0
		} else if a.isTest() {
			return 1
		}
		return -1
	})
	var first *source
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
			first, u.name = s, name
		case name != u.name:
			return ErrorList{l.prog.Errorf(s.ast.Name.Pos(), "found packages %s (%s) and %s (%s) in %s",
				u.name, filepath.Base(first.name), name, filepath.Base(s.name), u.Dir)}
		}
	}
	return nil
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

func (l *loader) refuseCgo(u *unit) *Error {
	return l.prog.Errorf(u.cgo.Pos(), `cgo is not supported, and this file imports "C"%s`, u.chain())
}

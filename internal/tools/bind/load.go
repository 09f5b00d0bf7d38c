package bind

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Package is a package that the go command found, checked from source.
//
// Export data would be quicker to read, but it has to be compiled first, for
// every platform that std covers, and only a go/types as new as the toolchain
// can read it.
type Package struct {
	Path  string `json:"ImportPath"`
	Name  string
	Dir   string
	Types *types.Package `json:"-"`
	Files []*ast.File    `json:"-"`
	Info  *types.Info    `json:"-"` // nil unless function bodies were checked

	// These are as "go list" reports them.
	GoFiles, CgoFiles []string
	ImportMap         map[string]string
	Standard, DepOnly bool
	Error             *struct{ Err string }
}

// A Loader loads packages. It parses a file once, however many configurations
// it is loaded for.
type Loader struct {
	Dir    string         // where the go command runs
	Bodies bool           // check the function bodies of the packages asked for
	Fset   *token.FileSet // set by the first Load

	parsed map[string]*ast.File
}

// Go runs the go command, with env added to the environment, and returns its
// standard output and standard error.
func (l *Loader) Go(ctx context.Context, env []string, args ...string) (stdout, stderr []byte, err error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = l.Dir
	cmd.Env = append(cmd.Environ(), env...)
	var diagnostics bytes.Buffer
	cmd.Stderr = &diagnostics
	stdout, err = cmd.Output()
	if err != nil {
		return nil, nil, errors.New(strings.TrimSpace(fmt.Sprintf("go %s: %v\n%s", args[0], err, &diagnostics)))
	}
	return stdout, diagnostics.Bytes(), nil
}

// Load returns the packages that match the patterns, dependencies first.
func (l *Loader) Load(ctx context.Context, env []string, patterns ...string) ([]*Package, error) {
	listed, err := l.list(ctx, env, patterns)
	if err != nil {
		return nil, err
	}
	arch, _, err := l.Go(ctx, env, "env", "GOARCH")
	if err != nil {
		return nil, err
	}
	sizes := types.SizesFor("gc", string(bytes.TrimSpace(arch)))

	if l.Fset == nil {
		l.Fset = token.NewFileSet()
		l.parsed = make(map[string]*ast.File)
	}
	var matched []*Package
	checked := map[string]*types.Package{"unsafe": types.Unsafe}
	for _, p := range listed {
		if p.Error != nil {
			return nil, errors.New(p.Error.Err)
		}
		p.Types = checked[p.Path]
		if p.Types == nil {
			if err := l.check(p, checked, sizes); err != nil {
				return nil, err
			}
			checked[p.Path] = p.Types
		}
		if !p.DepOnly {
			matched = append(matched, p)
		}
	}
	return matched, nil
}

// list returns the packages that match and all that they import, each after its imports.
func (l *Loader) list(ctx context.Context, env, patterns []string) ([]*Package, error) {
	const fields = "ImportPath,Name,Dir,GoFiles,CgoFiles,ImportMap,Standard,DepOnly,Error"
	args := append([]string{"list", "-e", "-deps", "-json=" + fields, "--"}, patterns...)
	out, _, err := l.Go(ctx, env, args...)
	if err != nil {
		return nil, err
	}
	var listed []*Package
	decoder := json.NewDecoder(bytes.NewReader(out))
	for {
		p := new(Package)
		err := decoder.Decode(p)
		if err == io.EOF {
			return listed, nil
		}
		if err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		listed = append(listed, p)
	}
}

// check parses and type-checks p, whose imports are in checked.
func (l *Loader) check(p *Package, checked map[string]*types.Package, sizes types.Sizes) error {
	var errs []error
	for _, name := range append(p.GoFiles, p.CgoFiles...) {
		f, err := l.parse(filepath.Join(p.Dir, name))
		if err != nil {
			errs = append(errs, err)
		}
		if f != nil {
			p.Files = append(p.Files, f)
		}
	}
	if l.Bodies && !p.DepOnly {
		p.Info = &types.Info{
			Defs: make(map[*ast.Ident]types.Object),
			Uses: make(map[*ast.Ident]types.Object),
		}
	}
	conf := types.Config{
		Importer:         resolver{p, checked},
		Sizes:            sizes,
		IgnoreFuncBodies: p.Info == nil,
		FakeImportC:      true,
		Error:            func(err error) { errs = append(errs, err) },
	}
	p.Types, _ = conf.Check(p.Path, l.Fset, p.Files, p.Info)

	// Only names and kinds are taken from dependencies, and errors are to be
	// expected from cgo and from a standard library newer than go/types.
	if p.DepOnly || p.Standard || p.CgoFiles != nil {
		return nil
	}
	return errors.Join(errs...)
}

// parse returns the syntax of a file, or nil if it is an earlier result of
// [Generate], which may be stale and is no part of the package's API.
func (l *Loader) parse(name string) (*ast.File, error) {
	if f := l.parsed[name]; f != nil {
		return f, nil
	}
	text, err := os.ReadFile(name)
	if err != nil || bytes.HasPrefix(text, []byte(header)) {
		return nil, err
	}
	f, err := parser.ParseFile(l.Fset, name, text, parser.SkipObjectResolution|parser.AllErrors)
	l.parsed[name] = f
	return f, err
}

// A resolver imports on behalf of one package.
type resolver struct {
	from    *Package
	checked map[string]*types.Package
}

func (r resolver) Import(path string) (*types.Package, error) {
	if vendored, ok := r.from.ImportMap[path]; ok {
		path = vendored
	}
	if p := r.checked[path]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("go list did not report package %s", path)
}

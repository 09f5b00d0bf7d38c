package modget

import (
	"context"
	"fmt"
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/modfetch"
	"github.com/graftgo/graft/internal/source/modules"
)

// A demand is the packages that the requirements must supply, with all that those import.
type demand struct {
	packages []string
	build    *build.Context // says which files count; nil for those of every system and tag
	lookUp   bool           // a package that no module has is looked for at its latest version, and not passed over
}

// supply settles the requirements, and adds to them until they meet a demand.
func (e *editor) supply(ctx context.Context, d demand) (*modules.Workspace, modules.BuildList, error) {
	lookedUp := make(map[string]bool)
	for {
		ws, list, err := e.settle(ctx)
		if err != nil {
			return nil, list, err
		}
		suppliers, missing, err := e.walk(ctx, ws, list, d)
		if err != nil {
			return nil, list, err
		}
		before := len(e.roots)
		if e.prunes() {
			for _, m := range suppliers {
				e.raise(m)
			}
		}
		if len(e.roots) > before {
			continue // their requirements may have what is missing
		}
		if len(missing) == 0 || !d.lookUp {
			return ws, list, nil
		}

		importPath := missing[0]
		m, isPackage, err := e.findPackage(ctx, importPath, "upgrade", list.Versions)
		if err != nil {
			return nil, list, fmt.Errorf("cannot find module providing package %s: %w", importPath, err)
		}
		if _, isPinned := e.pinned[m.Path]; isPinned || !isPackage || lookedUp[importPath] {
			return nil, list, fmt.Errorf("cannot find module providing package %s at the versions that were asked for", importPath)
		}
		lookedUp[importPath] = true
		e.found[m.Path] = true
		e.raise(m)
	}
}

// walk follows imports from the packages of a demand. It returns the modules that supply
// those that it reaches, and the paths of those that none does.
func (e *editor) walk(ctx context.Context, ws *modules.Workspace, list modules.BuildList, d demand) (suppliers []module.Version, missing []string, err error) {
	seen := make(map[string]bool)
	for next := d.packages; len(next) > 0; {
		// It goes a level at a time, so that the modules of a level can be downloaded together.
		var level []string
		for _, importPath := range next {
			if !seen[importPath] && module.CheckImportPath(importPath) == nil {
				seen[importPath] = true
				level = append(level, importPath)
			}
		}
		if err := e.client.Download(ctx, candidates(ws, list, level)); err != nil {
			return nil, nil, err
		}
		next = nil
		for _, importPath := range level {
			loc, err := ws.Resolve(ctx, importPath)
			if err == modules.ErrNotFound {
				missing = append(missing, importPath)
				continue
			}
			if err != nil {
				return nil, nil, err
			}
			if m := loc.Module; m.Version != "" {
				suppliers = append(suppliers, module.Version{Path: m.Path, Version: m.Version})
			}
			imports, err := e.dirImports(loc.Dir, d.build)
			if err != nil {
				return nil, nil, err
			}
			next = append(next, imports...)
		}
	}
	return suppliers, slices.DeleteFunc(missing, modules.IsStandard), nil
}

// candidates returns the published modules in which some packages will be looked for.
func candidates(ws *modules.Workspace, list modules.BuildList, importPaths []string) []module.Version {
	var found []module.Version
	for _, importPath := range importPaths {
		for prefix := importPath; prefix != "."; prefix = path.Dir(prefix) {
			v, isSelected := list.Versions[prefix]
			actual := ws.Actual(module.Version{Path: prefix, Version: v})
			if isSelected && actual.Version != "" && !slices.Contains(found, actual) {
				found = append(found, actual)
			}
		}
	}
	return found
}

// dirImports returns what the package in dir imports, leaving out its tests.
func (e *editor) dirImports(dir string, bc *build.Context) ([]string, error) {
	if imports, ok := e.imports[dir]; ok {
		return imports, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var imports []string
	for _, entry := range entries {
		name := entry.Name()
		isHidden := name[0] == '.' || name[0] == '_'
		if entry.IsDir() || isHidden || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		file := parseImports(text)
		paths := importPaths(file)
		counts := couldBeBuilt(file)
		if bc != nil {
			matches, _ := bc.MatchFile(dir, name)            // the load will report a bad constraint
			counts = matches && !slices.Contains(paths, "C") // cgo is off
		}
		if counts {
			imports = append(imports, paths...)
		}
	}
	e.imports[dir] = imports
	return imports, nil
}

// parseImports returns as much as it can of a file, up to the end of its imports.
func parseImports(text []byte) *ast.File {
	const mode = parser.ImportsOnly | parser.ParseComments | parser.SkipObjectResolution
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, mode)
	return file
}

func importPaths(file *ast.File) []string {
	var paths []string
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, importPath)
	}
	return paths
}

// couldBeBuilt reports whether some system and tags might admit a file. As for the go
// command, that is any file but those that need the tag "ignore".
func couldBeBuilt(file *ast.File) bool {
	admitted := true
	for _, group := range file.Comments {
		for _, c := range group.List {
			expr, err := constraint.Parse(c.Text)
			if err != nil || c.Pos() > file.Package {
				continue
			}
			if constraint.IsGoBuild(c.Text) {
				return couldBe(true, expr) // it overrides the +build lines
			}
			admitted = admitted && couldBe(true, expr)
		}
	}
	return admitted
}

// couldBe reports whether a constraint can have the wanted value, if each mention of a tag is free to help.
func couldBe(want bool, expr constraint.Expr) bool {
	switch expr := expr.(type) {
	case *constraint.NotExpr:
		return couldBe(!want, expr.X)
	case *constraint.AndExpr:
		if want {
			return couldBe(true, expr.X) && couldBe(true, expr.Y)
		}
		return couldBe(false, expr.X) || couldBe(false, expr.Y)
	case *constraint.OrExpr:
		if want {
			return couldBe(true, expr.X) || couldBe(true, expr.Y)
		}
		return couldBe(false, expr.X) && couldBe(false, expr.Y)
	}
	return !want || expr.String() != "ignore"
}

// goSum returns the text of go.sum for a build list, and whether that has anything new. Of
// the checksums that have been met, it takes those that are still of use.
func (e *editor) goSum(ws *modules.Workspace, list modules.BuildList) (text []byte, changed bool) {
	keep := make(map[module.Version]bool)
	for _, m := range list.GoMods {
		keep[modfetch.GoModKey(m)] = true
	}
	for _, m := range sorted(list.Versions) {
		actual := ws.Actual(m)
		keep[actual] = true
		keep[modfetch.GoModKey(actual)] = true
	}
	return e.client.GoSum(keep)
}

package modget

// This file reads what the files of a package import.

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/source/script"
)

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
		if !isSource(entry) {
			continue
		}
		name := entry.Name()
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		file := parseImports(script.Source(text))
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

// isSource reports whether entry is a Go file that is no test.
func isSource(entry fs.DirEntry) bool {
	name := entry.Name()
	return !entry.IsDir() && !isHidden(name) && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }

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

package graft_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// mayImport gives, for each folder of internal, the others that its packages may import.
var mayImport = map[string][]string{
	"object":   {},
	"source":   {"object"},
	"compiler": {"object", "source"},
	"process":  {"object"},
	"engine":   {"object", "source", "compiler", "process"},
	"tools":    {"object", "source", "compiler", "process", "engine"},
	"testing":  {"object", "source", "compiler", "process", "engine", "tools"},
}

// TestImportsPointOneWay reads every file, whatever its build constraints. Tests may import anything.
func TestImportsPointOneWay(t *testing.T) {
	layerOf := func(dir string) string { return strings.Split(dir, "/")[0] }
	checked := 0
	err := fs.WalkDir(os.DirFS("internal"), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		layer := layerOf(name)
		allowed, known := mayImport[layer]
		if !known {
			t.Errorf("internal/%s belongs to no layer", name)
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("internal", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			dir, ok := strings.CutPrefix(imported, "github.com/graftgo/graft/internal/")
			if !ok {
				continue
			}
			checked++
			if layerOf(dir) != layer && !slices.Contains(allowed, layerOf(dir)) {
				t.Errorf("internal/%s imports internal/%s", name, dir)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

package scan

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Tree is the source of one release of the standard library, for all builds.
type Tree struct {
	packages map[string][]*file // by import path
	blocked  map[string]bool
}

// A file is what matters about a Go or assembly file.
type file struct {
	name       string
	constraint constraint.Expr // nil if it has none
	imports    []string

	decls     map[string]decl   // by local name: F, v, T.M or (*T).M
	linknames map[string]string // the linker's name for each local one; "" if only the library may use it
	exports   []string          // local names that are exported to C
	texts     map[string]text   // by the linker's name
}

// A decl is the kind of a declaration in Go.
type decl uint8

const (
	variable decl = iota + 1
	withBody
	withoutBody
)

// A text is a function that is written in assembly.
type text struct {
	conditional bool // it lies in an #ifdef, so some builds may lack it
}

// Read reads the standard library in goroot, leaving out files whose names show
// that they are for none of the platforms.
func Read(goroot string, platforms []Platform) (*Tree, error) {
	src := os.DirFS(filepath.Join(goroot, "src"))
	blocked, err := readBlocked(src)
	if err != nil {
		return nil, err
	}
	t := &Tree{packages: make(map[string][]*file), blocked: blocked}
	err = fs.WalkDir(src, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		base := entry.Name()
		if entry.IsDir() {
			if name == "cmd" || name == "builtin" || base == "testdata" || base[0] == '_' {
				return fs.SkipDir
			}
			return nil
		}
		isSource := path.Ext(base) == ".s" || path.Ext(base) == ".go" && !strings.HasSuffix(base, "_test.go")
		if !isSource || !slices.ContainsFunc(platforms, func(p Platform) bool { return p.matchesName(base) }) {
			return nil
		}
		return t.readFile(src, name)
	})
	return t, err
}

// readBlocked returns the names that the linker keeps for certain packages of
// the library, whatever their definitions say.
func readBlocked(src fs.FS) (map[string]bool, error) {
	const loader = "cmd/link/internal/loader/loader.go"
	data, err := fs.ReadFile(src, loader)
	if err != nil {
		return nil, err
	}
	_, list, _ := strings.Cut(string(data), "\nvar blockedLinknames = ")
	list, _, _ = strings.Cut(list, "\n}")
	blocked := make(map[string]bool)
	for _, match := range blockedLine.FindAllStringSubmatch(list, -1) {
		blocked[match[1]] = true
	}
	if len(blocked) == 0 {
		return nil, fmt.Errorf("%s has no blockedLinknames", loader)
	}
	return blocked, nil
}

var (
	blockedLine    = regexp.MustCompile(`(?m)^\t"([^"]+)":`)
	constraintLine = regexp.MustCompile(`(?m)^//go:build .*`)
	textLine       = regexp.MustCompile(`^TEXT\s+([^\s<(]+)(<ABIInternal>)?\(SB\)`)
)

func (t *Tree) readFile(src fs.FS, name string) error {
	data, err := fs.ReadFile(src, name)
	if err != nil {
		return err
	}
	pkg := path.Dir(name)
	f := &file{name: path.Base(name)}
	header, _, _ := bytes.Cut(data, []byte("\npackage "))
	if line := constraintLine.Find(header); line != nil {
		f.constraint, err = constraint.Parse(string(line))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if f.constraint.String() == "ignore" {
			return nil
		}
	}
	t.packages[pkg] = append(t.packages[pkg], f)
	if path.Ext(name) == ".s" {
		f.readAssembly(pkg, string(data))
		return nil
	}
	return f.readGo(pkg, data)
}

func (f *file) readAssembly(pkg, source string) {
	f.texts = make(map[string]text)
	depth := 0
	for line := range strings.Lines(source) {
		switch {
		case strings.HasPrefix(line, "#if"):
			depth++
		case strings.HasPrefix(line, "#endif"):
			depth--
		}
		match := textLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name := strings.NewReplacer("·", ".", "∕", "/").Replace(match[1])
		if name[0] == '.' {
			name = pkg + name
		}
		f.texts[name] = text{conditional: depth > 0}
	}
}

func (f *file) readGo(pkg string, source []byte) error {
	// A later release has syntax that this parser reports, but gets past.
	syntax, err := parser.ParseFile(token.NewFileSet(), f.name, source, parser.SkipObjectResolution|parser.AllErrors)
	if syntax == nil {
		return err
	}
	for _, spec := range syntax.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if strings.HasPrefix(imported, "golang.org/") {
			imported = "vendor/" + imported
		}
		f.imports = append(f.imports, imported)
	}
	f.decls = make(map[string]decl)
	for _, d := range syntax.Decls {
		f.declare(d)
	}
	f.readDirectives(pkg, string(source))
	return nil
}

func (f *file) declare(d ast.Decl) {
	switch d := d.(type) {
	case *ast.FuncDecl:
		name := d.Name.Name
		if d.Recv != nil {
			recv := types.ExprString(d.Recv.List[0].Type)
			if recv[0] == '*' {
				recv = "(" + recv + ")"
			}
			name = recv + "." + name
		}
		f.decls[name] = withBody
		if d.Body == nil {
			f.decls[name] = withoutBody
		}
	case *ast.GenDecl:
		if d.Tok != token.VAR {
			return
		}
		for _, spec := range d.Specs {
			for _, name := range spec.(*ast.ValueSpec).Names {
				f.decls[name.Name] = variable
			}
		}
	}
}

func (f *file) readDirectives(pkg, source string) {
	f.linknames = make(map[string]string)
	for line := range strings.Lines(source) {
		if !strings.HasPrefix(strings.TrimLeft(line, "\t"), "//go:") {
			continue
		}
		words := strings.Fields(line)
		switch verb := words[0]; {
		case verb == "//go:linkname" && len(words) == 2:
			f.linknames[words[1]] = pkg + "." + words[1]
		case verb == "//go:linkname" && len(words) == 3:
			f.linknames[words[1]] = words[2]
		case verb == "//go:linknamestd":
			f.linknames[words[1]] = ""
		case strings.HasPrefix(verb, "//go:cgo_export_"):
			f.exports = append(f.exports, words[1])
		}
	}
}

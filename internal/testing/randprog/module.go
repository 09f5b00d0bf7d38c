package randprog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// packageMark starts a comment that assigns the declarations after it to the package that it names. A package
// may use those that were first named before it, and main may use all.
const packageMark = "//randprog:package "

// modulePath is that of the module which a program becomes.
const modulePath = "random"

// A unit is one package of a program.
type unit struct {
	name   string
	source []byte
}

// importPath is also the package's path for the compiler, where that of a command is "main".
func (u unit) importPath() string {
	if u.name == "main" {
		return u.name
	}
	return modulePath + "/" + u.name
}

// file returns where the source lies, from the module's root.
func (u unit) file() string {
	if u.name == "main" {
		return "main.go"
	}
	return path.Join(u.name, u.name+".go")
}

// split turns a program into its packages, each after those that it imports. A name that crosses from one
// to another is exported, and qualified where it needs to be:
//
//	sum3(x.f7)    becomes    model.Xsum3(x.Xf7)
//
// That takes no type checker, because no local name hides a top-level one, and because a name is changed
// wherever it occurs.
func split(source []byte) ([]unit, error) {
	if !bytes.Contains(source, []byte(packageMark)) {
		return []unit{{"main", source}}, nil
	}
	p := parse(source)
	if p == nil {
		return nil, errors.New("the program does not parse")
	}
	s := &splitter{
		program:  p,
		decls:    map[string][]ast.Decl{},
		home:     map[string]string{},
		exported: map[string]bool{},
		imports:  map[string]string{},
	}
	s.assign()
	s.export()
	var units []unit
	for _, name := range s.packages {
		if name != "main" {
			units = append(units, unit{name, s.source(name)})
		}
	}
	return append(units, unit{"main", s.source("main")}), nil
}

type splitter struct {
	*program
	packages []string              // in the order of their first marks
	decls    map[string][]ast.Decl // of each package
	home     map[string]string     // the package of each top-level name
	exported map[string]bool       // the names that get a prefix
	imports  map[string]string     // the path of each package, by its name
}

// assign sorts the declarations into packages.
func (s *splitter) assign() {
	for _, spec := range s.file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		s.imports[path.Base(importPath)] = importPath
	}
	current, comments := "main", s.file.Comments
	for _, decl := range s.file.Decls {
		for ; len(comments) > 0 && comments[0].Pos() < decl.Pos(); comments = comments[1:] {
			name, isMark := strings.CutPrefix(comments[0].List[0].Text, packageMark)
			if !isMark {
				continue
			}
			current = name
			if !slices.Contains(s.packages, name) {
				s.packages = append(s.packages, name)
			}
		}
		for _, name := range declaredNames(decl) {
			s.home[name] = current
		}
		if d, ok := decl.(*ast.GenDecl); !ok || d.Tok != token.IMPORT {
			s.decls[current] = append(s.decls[current], decl)
		}
	}
}

// declaredNames returns what decl adds to the package's scope.
func declaredNames(decl ast.Decl) (names []string) {
	if f, ok := decl.(*ast.FuncDecl); ok {
		if f.Recv != nil {
			return nil
		}
		return []string{f.Name.Name}
	}
	for _, spec := range decl.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = append(names, spec.Name.Name)
		case *ast.ValueSpec:
			for _, id := range spec.Names {
				names = append(names, id.Name)
			}
		}
	}
	return names
}

// export finds the top-level names, fields and methods that more than one package mentions.
func (s *splitter) export() {
	members := map[string]bool{}
	firstUser, shared := map[string]string{}, map[string]bool{}
	for pkg, decls := range s.decls {
		for _, decl := range decls {
			for n := range ast.Preorder(decl) {
				switch n := n.(type) {
				case *ast.SelectorExpr:
					members[n.Sel.Name] = true
				case *ast.StructType:
					for _, field := range n.Fields.List {
						for _, id := range field.Names {
							members[id.Name] = true
						}
					}
				case *ast.Ident:
					firstUser[n.Name] = cmp.Or(firstUser[n.Name], pkg)
					if firstUser[n.Name] != pkg {
						shared[n.Name] = true
					}
				}
			}
		}
	}
	for name := range shared {
		s.exported[name] = (members[name] || s.home[name] != "") && !token.IsExported(name)
	}
}

// source returns the file of one package.
func (s *splitter) source(pkg string) []byte {
	var body bytes.Buffer
	imported := map[string]bool{}
	for _, decl := range s.decls[pkg] {
		at := decl.Pos()
		if f, ok := decl.(*ast.FuncDecl); ok && f.Doc != nil {
			at = f.Doc.Pos() // it may be a directive
		}
		ast.PreorderStack(decl, nil, func(n ast.Node, stack []ast.Node) bool {
			id, ok := n.(*ast.Ident)
			if !ok {
				return true
			}
			body.Write(s.slice(at, id.Pos()))
			at = id.Pos()
			if importPath := s.imports[id.Name]; importPath != "" {
				imported[importPath] = true
			}
			if home := s.home[id.Name]; home != "" && home != pkg && !isMember(id, stack[len(stack)-1]) {
				imported[unit{name: home}.importPath()] = true
				body.WriteString(home + ".")
			}
			if s.exported[id.Name] {
				body.WriteString("X")
			}
			return true
		})
		body.Write(s.slice(at, decl.End()))
		body.WriteString("\n\n")
	}

	text := fmt.Appendf(nil, "package %s\n\n", pkg)
	for _, importPath := range slices.Sorted(maps.Keys(imported)) {
		text = fmt.Appendf(text, "import %q\n", importPath)
	}
	return fmt.Appendf(text, "\n%s", &body)
}

// isMember reports whether id, which is spelled like a top-level name, names an embedded field instead.
// The program's own types are the only such names that start with a T, and a type is never a map's key.
func isMember(id *ast.Ident, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.SelectorExpr:
		return parent.Sel == id
	case *ast.KeyValueExpr:
		return parent.Key == id && id.Name[0] == 'T'
	}
	return false
}

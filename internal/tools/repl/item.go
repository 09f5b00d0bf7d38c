package repl

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/graftgo/graft/internal/source/load"
)

// An item is one declaration or statement at the top level of an input.
type item struct {
	span
	keyword token.Token // of a declaration; noKeyword for any other statement
	isStmt  bool        // it is a statement, or a var declaration that runs as one
	names   []string    // the names that it declares; for a method, just the method's
	recv    string      // the type that a method is declared on
	comment string      // the lines of comment above it that its text lacks

	// These come from the syntax alone, so they include local names and fields.
	mentions map[string]bool     // every identifier in it
	selects  map[string][]string // "fmt" → {"Println"} for fmt.Println
}

// source returns the item for use in a generated file.
func (it *item) source() string {
	if it.keyword == token.TYPE {
		return "type " + it.span.source() // see addDeclaration
	}
	return it.span.source()
}

// commented returns the item as it would stand in a file of the user's. It ends in it.text.
func (it *item) commented() string {
	if it.keyword == token.TYPE {
		return it.comment + "type " + it.text
	}
	return it.comment + it.text
}

// keys returns what the item declares, as a scope knows it.
func (it *item) keys() []string {
	if it.recv != "" {
		return []string{it.recv + "." + it.names[0]}
	}
	return it.names
}

// A script is a parsed input.
type script struct {
	items  []*item
	isFile bool // it has a package clause
}

func parse(input span) (script, error) {
	var s script
	chunks, err := split(input)
	if err != nil {
		return s, err
	}
	for _, c := range chunks {
		if err := s.addChunk(c); err != nil {
			return s, err
		}
	}
	s.markStatements()
	return s, nil
}

// markStatements decides which items run in order, as statements. Only a var
// declaration can go either way.
//
// In a file or among functions, and before the first statement, variables are
// initialised as in a package: in the order of their dependencies. Anywhere else they
// are statements, and "var x = x + 1" means the earlier x.
func (s *script) markStatements() {
	hasFunc := slices.ContainsFunc(s.items, func(it *item) bool { return it.keyword == token.FUNC })
	varsAreStmts := !s.isFile && !hasFunc
	for _, it := range s.items {
		switch it.keyword {
		case noKeyword:
			it.isStmt = true
			varsAreStmts = true
		case token.VAR:
			it.isStmt = varsAreStmts
		}
	}
}

// addChunk parses c and adds its items. The parser takes only whole files, so c gets
// what it lacks to be one.
func (s *script) addChunk(c chunk) error {
	var before, after string
	switch c.keyword {
	case token.PACKAGE:
		s.isFile = true
	case noKeyword:
		before, after = "package main; func _() {", "\n}"
	default:
		before = "package main;"
	}
	before += c.lineDirective()
	file, err := load.ParseText(before + c.text + after)
	if err != nil {
		if err.Pos.Filename == "" {
			return c.errorf("%s", err.Msg) // the parser gave up before it had read the directive
		}
		return load.ErrorList{err}
	}

	// Nodes come in order, so the counting of lines for each goes on from the last.
	rest := c.span
	start := file.FileStart + token.Pos(len(before)) // where rest is in file
	spanOf := func(n ast.Node) span {
		rest = rest.from(int(n.Pos() - start))
		start = n.Pos()
		return rest.upTo(min(int(n.End()-start), len(rest.text)))
	}
	for _, decl := range file.Decls {
		if c.keyword != noKeyword {
			s.addDeclaration(c, decl, spanOf)
			continue
		}
		for _, stmt := range decl.(*ast.FuncDecl).Body.List {
			if _, empty := stmt.(*ast.EmptyStmt); !empty {
				s.addItem(spanOf(stmt), noKeyword, stmt, definedBy(stmt))
			}
		}
	}
	return nil
}

// addDeclaration adds decl. Each type of a group becomes an item, without its
// keyword, so that it can be declared again by itself.
func (s *script) addDeclaration(c chunk, decl ast.Decl, spanOf func(ast.Node) span) {
	if c.keyword == token.TYPE {
		for _, spec := range decl.(*ast.GenDecl).Specs {
			alone := &ast.GenDecl{Specs: []ast.Spec{spec}}
			it := s.addItem(spanOf(spec), c.keyword, spec, declaredBy(alone))
			it.comment = typeComment(c, decl.(*ast.GenDecl), spec.(*ast.TypeSpec))
		}
		return
	}
	if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv.NumFields() == 1 && fn.Name.Name != "_" {
		if recv := baseName(fn.Recv.List[0].Type); recv != "" {
			method := s.addItem(c.span, c.keyword, decl, []*ast.Ident{fn.Name})
			method.recv = recv
			return
		}
	}
	s.addItem(c.span, c.keyword, decl, declaredBy(decl))
}

// typeComment returns the comment above a type that is declared in c.
func typeComment(c chunk, decl *ast.GenDecl, spec *ast.TypeSpec) (comment string) {
	if !decl.Lparen.IsValid() {
		keyword := scanText(c.text).lexemes[0]
		return c.text[:keyword.offset]
	}
	if spec.Doc != nil {
		for _, line := range spec.Doc.List {
			comment += line.Text + "\n"
		}
	}
	return comment
}

func (s *script) addItem(where span, keyword token.Token, syntax ast.Node, names []*ast.Ident) *item {
	it := &item{
		span:     where,
		keyword:  keyword,
		mentions: make(map[string]bool),
		selects:  make(map[string][]string),
	}
	for _, name := range names {
		it.names = append(it.names, name.Name)
	}
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			it.mentions[n.Name] = true
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok {
				it.selects[x.Name] = append(it.selects[x.Name], n.Sel.Name)
			}
		}
		return true
	})
	s.items = append(s.items, it)
	return it
}

// declaredBy returns the names that decl puts in the scope that holds it. A
// method and an import put none there.
func declaredBy(decl ast.Decl) (names []*ast.Ident) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil && decl.Name.Name != "init" {
			names = append(names, decl.Name)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			}
		}
	}
	return slices.DeleteFunc(names, func(name *ast.Ident) bool { return name.Name == "_" })
}

// definedBy returns the names that stmt declares.
func definedBy(stmt ast.Stmt) (names []*ast.Ident) {
	switch stmt := stmt.(type) {
	case *ast.DeclStmt:
		return declaredBy(stmt.Decl)
	case *ast.AssignStmt:
		for _, lhs := range stmt.Lhs {
			if name, ok := lhs.(*ast.Ident); ok && stmt.Tok == token.DEFINE && name.Name != "_" {
				names = append(names, name)
			}
		}
	}
	return names
}

// baseName returns the T of a receiver such as *T[E], or "" if there is none.
func baseName(recv ast.Expr) string {
	for {
		switch e := ast.Unparen(recv).(type) {
		case *ast.StarExpr:
			recv = e.X
		case *ast.IndexExpr:
			recv = e.X
		case *ast.IndexListExpr:
			recv = e.X
		case *ast.Ident:
			return e.Name
		default:
			return ""
		}
	}
}

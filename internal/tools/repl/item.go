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
	keyword  token.Token // of a declaration; ILLEGAL for any other statement
	inOrder  bool        // it is a statement, or a var declaration that runs as one
	names    []string    // that it declares; for a method, just the method's
	recv     string      // the type that a method is declared on
	mentions map[string]bool
	selects  map[string][]string // "fmt" → {"Println"} for fmt.Println
}

// source returns the item for use in a generated file.
func (it *item) source() string {
	if it.keyword == token.TYPE {
		return "type " + it.span.source() // see declaration
	}
	return it.span.source()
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

func parse(all span) (script, error) {
	var s script
	chunks, err := split(all)
	if err != nil {
		return s, err
	}
	for _, c := range chunks {
		if err := s.add(c); err != nil {
			return s, err
		}
	}
	// Among functions, variables are initialised as in a package: in the order of
	// their dependencies. Anywhere else they are statements, and "var x = x + 1"
	// means the earlier x.
	inOrder := !s.isFile && !slices.ContainsFunc(s.items, func(it *item) bool { return it.keyword == token.FUNC })
	for _, it := range s.items {
		inOrder = inOrder || it.keyword == token.ILLEGAL
		it.inOrder = it.keyword == token.ILLEGAL || it.keyword == token.VAR && inOrder
	}
	return s, nil
}

func (s *script) add(c chunk) error {
	before, after := "package main;", ""
	switch c.keyword {
	case token.PACKAGE:
		before, s.isFile = "", true
	case token.ILLEGAL:
		before, after = "package main; func _() {", "\n}"
	}
	before += c.mark()
	file, err := load.ParseText(before + c.text + after)
	if err != nil && err.Pos.Filename == "" {
		return c.errorf("%s", err.Msg) // the parser gave up before it had read the mark
	} else if err != nil {
		return load.ErrorList{err}
	}
	// Nodes come in order, so each search for a line goes on from the last.
	rest, start := c.span, file.FileStart+token.Pos(len(before))
	spanOf := func(n ast.Node) span {
		rest, start = rest.from(int(n.Pos()-start)), n.Pos()
		return rest.upTo(min(int(n.End()-start), len(rest.text)))
	}
	for _, decl := range file.Decls {
		if c.keyword != token.ILLEGAL {
			s.declaration(c, decl, spanOf)
			continue
		}
		for _, stmt := range decl.(*ast.FuncDecl).Body.List {
			if _, empty := stmt.(*ast.EmptyStmt); !empty {
				s.append(spanOf(stmt), token.ILLEGAL, stmt, definedBy(stmt))
			}
		}
	}
	return nil
}

// declaration adds decl. Each type of a group becomes an item, without its
// keyword, so that it can be declared again by itself.
func (s *script) declaration(c chunk, decl ast.Decl, spanOf func(ast.Node) span) {
	fn, _ := decl.(*ast.FuncDecl)
	switch {
	case c.keyword == token.TYPE:
		for _, spec := range decl.(*ast.GenDecl).Specs {
			s.append(spanOf(spec), c.keyword, spec, declaredBy(&ast.GenDecl{Specs: []ast.Spec{spec}}))
		}
	case fn != nil && fn.Recv.NumFields() == 1 && fn.Name.Name != "_" && baseName(fn.Recv.List[0].Type) != "":
		s.append(c.span, c.keyword, decl, []*ast.Ident{fn.Name}).recv = baseName(fn.Recv.List[0].Type)
	default:
		s.append(c.span, c.keyword, decl, declaredBy(decl))
	}
}

func (s *script) append(where span, keyword token.Token, syntax ast.Node, names []*ast.Ident) *item {
	it := &item{span: where, keyword: keyword, mentions: make(map[string]bool), selects: make(map[string][]string)}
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

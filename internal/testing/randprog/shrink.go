package randprog

import (
	"bytes"
	"context"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"slices"
)

// Shrink returns a smaller program for which fails still reports true. It stops when no edit helps or the
// context ends. The source need not be a generated one; fails sees only well-typed programs.
//
// Each pass lists edits that do not overlap, and tries them all at once, then by halves, down to one at a
// time. Statements are taken a level of nesting at a time, so that large parts go first.
func Shrink(ctx context.Context, source []byte, fails func([]byte) bool) []byte {
	s := &shrinker{ctx: ctx, fails: fails, checker: newChecker(), tried: map[string]bool{}}
	if s.best = s.checker.check(source); s.best == nil || len(s.best.errors) > 0 {
		return source
	}
	s.halveTests()
	for before := 0; before != len(s.best.text) && ctx.Err() == nil; {
		before = len(s.best.text)
		s.reduce(mainStatements)
		s.try(packageMarks(s.best))
		for _, pass := range []func(*program, ast.Node) []edit{deleteStatement, unwrapStatement, simplifyExpr} {
			s.sweep()
			for level := 0; level < s.best.height(); level++ {
				s.reduce(func(p *program) []edit { return p.editsAt(level, pass) })
			}
		}
		s.sweep()
	}
	return s.best.text
}

type shrinker struct {
	ctx     context.Context
	fails   func([]byte) bool
	checker *checker
	tried   map[string]bool
	best    *program
}

// halveTests keeps one half of main's statements or the other, for as long as that works. Dropping what they
// do not need at once makes each step cost half as much as the last.
func (s *shrinker) halveTests() {
	for {
		deletions := mainStatements(s.best)
		half := len(deletions) / 2
		without := func(part []edit) bool { return s.tryText(withoutUnused(s.best.apply(part))) }
		if half == 0 || !without(deletions[half:]) && !without(deletions[:half]) {
			return
		}
	}
}

// reduce applies as many of a pass's edits as it can.
func (s *shrinker) reduce(pass func(*program) []edit) {
	edits := pass(s.best)
	for size := len(edits); size > 0; size /= 2 {
		// Going backwards, a success leaves the edits still to be tried at about the same indexes.
		for end := len(edits); end > 0; end = min(end-size, len(edits)) {
			if s.try(edits[max(0, end-size):end]) {
				edits = pass(s.best)
			}
		}
	}
}

// sweep drops the declarations that main does not need. One of them may be what the compiler fails on.
func (s *shrinker) sweep() { s.reduce(unusedDecls) }

// try makes the edited program the best one, if it is shorter and still fails.
func (s *shrinker) try(edits []edit) bool { return s.tryText(s.best.apply(edits)) }

func (s *shrinker) tryText(edited []byte) bool {
	if s.ctx.Err() != nil {
		return false
	}
	p := s.checker.repair(edited)
	if p == nil {
		return false
	}
	text, err := format.Source(p.text)
	if err != nil || len(text) >= len(s.best.text) || s.tried[string(text)] {
		return false
	}
	s.tried[string(text)] = true
	if !s.fails(text) {
		return false
	}
	s.best = s.checker.check(text)
	return true
}

// walk visits the statements and expressions that may be edited. The level of one is the number of others
// around it. The walk stays out of a statement or function that is marked to keep, unless only the header of
// a loop is.
func (p *program) walk(visit func(n ast.Node, level int)) {
	ast.PreorderStack(p.file, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec, *ast.TypeSpec, *ast.FuncType:
			return false
		case *ast.BlockStmt:
			if p.kept(n) {
				return false
			}
		case ast.Stmt, ast.Expr, *ast.FuncDecl:
			if p.kept(n) || p.inKeptHeader(n) {
				return false
			}
		}
		visit(n, len(stack))
		return true
	})
}

func (p *program) height() (height int) {
	p.walk(func(_ ast.Node, level int) { height = max(height, level+1) })
	return height
}

// editsAt collects the pass's edits for the nodes of one level, which cannot contain one another.
func (p *program) editsAt(level int, pass func(*program, ast.Node) []edit) (edits []edit) {
	p.walk(func(n ast.Node, l int) {
		if l == level {
			edits = append(edits, pass(p, n)...)
		}
	})
	return edits
}

// mainStatements deletes whole tests, which is nearly all there is to gain.
func mainStatements(p *program) []edit {
	for _, decl := range p.file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.Name == "main" {
			return deleteStatement(p, f.Body)
		}
	}
	return nil
}

// statements returns the list of statements that n holds directly.
func statements(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}

func deleteStatement(p *program, n ast.Node) (edits []edit) {
	list := statements(n)
	for i, stmt := range list {
		_, returns := stmt.(*ast.ReturnStmt)
		if needed := returns && i == len(list)-1 && p.isBody(n); !needed && !p.kept(stmt) {
			edits = append(edits, p.remove(stmt))
		}
	}
	return edits
}

func (p *program) isBody(n ast.Node) bool {
	path := p.enclosing(n.Pos())
	i := slices.Index(path, n)
	if i < 0 {
		return false
	}
	switch path[i+1].(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return true
	}
	return false
}

// unwrapStatement replaces a compound statement with the statements in it.
func unwrapStatement(p *program, n ast.Node) (edits []edit) {
	for _, stmt := range statements(n) {
		var body *ast.BlockStmt
		switch stmt := stmt.(type) {
		case *ast.BlockStmt:
			body = stmt
		case *ast.IfStmt:
			body = stmt.Body
			if other, ok := stmt.Else.(*ast.BlockStmt); ok && len(body.List) == 0 {
				body = other
			}
		case *ast.ForStmt:
			body = stmt.Body
		case *ast.RangeStmt:
			body = stmt.Body
		}
		if body != nil && !p.kept(stmt) {
			edits = append(edits, edit{stmt.Pos(), stmt.End(), string(bytes.TrimSpace(p.slice(body.Lbrace+1, body.Rbrace)))})
		}
	}
	return edits
}

// simplifyExpr offers several replacements for an expression: each operand of the same type, and a constant.
// They overlap, so of those tried together only the first counts.
func simplifyExpr(p *program, n ast.Node) (edits []edit) {
	e, ok := n.(ast.Expr)
	tv := p.info.Types[e]
	if !ok || !tv.IsValue() || tv.Value != nil {
		return nil
	}
	var operands []ast.Expr
	switch e := e.(type) {
	case *ast.Ident, *ast.ParenExpr:
		return nil
	case *ast.BinaryExpr:
		operands = []ast.Expr{e.X, e.Y}
	case *ast.UnaryExpr:
		operands = []ast.Expr{e.X}
	case *ast.CallExpr:
		if !fixesOutput(e, tv.Type) {
			operands = e.Args
		}
	}
	if basic, ok := tv.Type.Underlying().(*types.Basic); ok && basic.Info()&types.IsUntyped == 0 {
		switch {
		case basic.Kind() == types.Uintptr: // it may be added to a pointer, which must stay in its object
			edits = append(edits, edit{e.Pos(), e.End(), "uintptr(0)"})
		case basic.Info()&types.IsNumeric != 0:
			edits = append(edits, edit{e.Pos(), e.End(), types.TypeString(tv.Type, func(*types.Package) string { return "" }) + "(1)"})
		case basic.Kind() == types.String:
			edits = append(edits, edit{e.Pos(), e.End(), `"a"`})
		}
	}
	if basic, ok := tv.Type.(*types.Basic); ok && basic.Info()&types.IsBoolean != 0 {
		edits = append(edits, edit{e.Pos(), e.End(), "true"}, edit{e.Pos(), e.End(), "false"})
	}
	for _, x := range operands {
		if types.Identical(p.info.TypeOf(x), tv.Type) {
			edits = append(edits, edit{e.Pos(), e.End(), string(p.slice(x.Pos(), x.End()))})
		}
	}
	return edits
}

// fixesOutput reports whether, without this call of type t, the output would be the implementation's choice.
func fixesOutput(call *ast.CallExpr, t types.Type) bool {
	id, ok := call.Fun.(*ast.Ident)
	if !ok {
		return false
	}
	_, isFunc := t.Underlying().(*types.Signature)
	hidesFromInliner := id.Name == "opaque" && (isFunc || types.IsInterface(t)) // see order.go
	return id.Name == "clip" || id.Name == "clamp" || hidesFromInliner
}

// unusedDecls deletes the declarations that main does not mention, directly or through others. A method
// counts as mentioned when both its name and its receiver's are.
func unusedDecls(p *program) (edits []edit) {
	mentioned := map[string]bool{"main": true, "init": true, "_": true}
	var dead []ast.Node
	for _, decl := range p.file.Decls {
		if d, ok := decl.(*ast.GenDecl); !ok || d.Tok != token.IMPORT {
			dead = append(dead, decl)
		}
	}
	for before := -1; before != len(dead); {
		before = len(dead)
		dead = slices.DeleteFunc(dead, func(decl ast.Node) bool {
			if !isMentioned(decl, mentioned) {
				return false
			}
			for n := range ast.Preorder(decl) {
				if id, ok := n.(*ast.Ident); ok {
					mentioned[id.Name] = true
				}
			}
			return true
		})
	}
	for _, decl := range dead {
		edits = append(edits, p.remove(decl))
	}
	return edits
}

func isMentioned(decl ast.Node, mentioned map[string]bool) bool {
	if f, ok := decl.(*ast.FuncDecl); ok {
		if f.Recv != nil {
			for n := range ast.Preorder(f.Recv.List[0].Type) {
				if id, ok := n.(*ast.Ident); ok {
					return mentioned[id.Name] && mentioned[f.Name.Name]
				}
			}
		}
		return mentioned[f.Name.Name]
	}
	return slices.ContainsFunc(declaredNames(decl.(ast.Decl)), func(name string) bool { return mentioned[name] })
}

package repl

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// A Record is the text of an input with the meaning of each name in it. That is enough
// to write a session out as a program; see [Input.Record].
type Record struct {
	// Pieces are in the order in which they take effect. They include the earlier
	// declarations that the input has had compiled again.
	Pieces []Piece

	// Continues leads from a variable to the earlier one whose memory it uses, and from a type
	// that was compiled again to its earlier version, if the two are made in the same way.
	Continues map[types.Object]types.Object

	BlankImports []string // paths
}

// A Piece is one declaration or statement.
type Piece struct {
	Text     string
	Keyword  token.Token    // of a declaration, or else token.ILLEGAL
	IsStmt   bool           // it runs in order with the statements, as a var declaration may
	Names    []Name         // in order; without the fields and methods of other packages
	Declares []types.Object // at the top level; includes the variables that := only assigns to

	// InitOrder is that of the package, if the piece is a var declaration but no statement.
	InitOrder []*types.Var

	Result *Result    // of an expression that is shown; only a huge constant has a Value
	Last   *types.Var // the variable that takes the expression's value, if any
}

// A Name is an identifier in the text of a [Piece].
type Name struct {
	Offset int
	Object types.Object
}

// recordPieces adds a finished draft to the record. It must come before bind, which changes the syntax.
func (d *draft) recordPieces() {
	decls := d.declSyntax()
	if d.isImports() {
		d.recordBlankImports()
		decls = nil
	}
	for file, key := range d.fileKeys {
		b := d.top.bindings[key]
		if key == ownFileKey || b.decl == nil {
			continue
		}
		d.recordDeclaration(b.decl, lastDecl(d.Files[file]))
		old, isType := b.obj.(*types.TypeName)
		new := d.Types.Scope().Lookup(key)
		if isType && sameShape(old.Type(), new.Type(), d.dependents.types) {
			d.record.Continues[new] = old
		}
	}
	for i, decl := range decls {
		d.recordDeclaration(d.decls[i], decl)
	}
	stmts := d.stmtSyntax()
	for i, it := range d.stmts {
		d.recordStatement(it, stmts[i])
	}
}

func (d *draft) recordBlankImports() {
	for _, spec := range d.Files[0].Imports {
		if name := d.Info.PkgNameOf(spec); name.Name() == "_" {
			d.record.BlankImports = append(d.record.BlankImports, name.Imported().Path())
		}
	}
}

func (d *draft) recordDeclaration(it *item, decl ast.Decl) {
	declared := declaredBy(decl)
	if fn, ok := decl.(*ast.FuncDecl); ok {
		declared = []*ast.Ident{fn.Name} // of a method or an init function too
	}
	p := d.piece(it, decl, declared)
	if it.keyword == token.VAR {
		for _, init := range d.Info.InitOrder {
			p.InitOrder = append(p.InitOrder, init.Lhs...)
		}
	}
	d.record.Pieces = append(d.record.Pieces, p)
}

func (d *draft) recordStatement(it *item, stmt ast.Stmt) {
	var last *types.Var
	if it == d.namedItem {
		name := definedBy(*lastDefinition(stmt))[0]
		last = d.Info.Defs[name].(*types.Var)
		stmt = stmt.(*ast.BlockStmt).List[0].(*ast.AssignStmt) // the part that has the user's expression
	}
	p := d.piece(it, stmt, it.declaredIn(stmt))
	p.Last = last
	if index, isShown := d.resultOf[it]; isShown {
		result := d.results[index]
		result.Values = slices.Clone(result.Values) // the record must not keep what Run puts there
		p.Result = &result
	}
	d.record.Pieces = append(d.record.Pieces, p)
}

// declaredIn returns the names that the statement it defines. The code that shows an expression has none of the user's.
func (it *item) declaredIn(stmt ast.Stmt) []*ast.Ident {
	if it.names == nil {
		return nil
	}
	return definedBy(stmt)
}

func (d *draft) piece(it *item, syntax ast.Node, declared []*ast.Ident) Piece {
	p := Piece{Text: it.commented(), Keyword: it.keyword, IsStmt: it.isStmt}
	for _, id := range declared {
		p.Declares = append(p.Declares, d.Info.ObjectOf(id))
	}

	// Generated identifiers may be mixed with the user's, so each is looked for in the text.
	start := len(p.Text) - len(it.text)
	lineStarts := []int{1 - it.col}
	for i, c := range it.text {
		if c == '\n' {
			lineStarts = append(lineStarts, i+1)
		}
	}
	objects := make(map[int]types.Object)
	for id, obj := range d.namesIn(syntax) {
		pos := d.position(id.Pos())
		line := pos.Line - it.line
		if line < 0 || line >= len(lineStarts) {
			continue
		}
		offset := lineStarts[line] + pos.Column - 1
		if offset >= 0 && offset < len(it.text) && strings.HasPrefix(it.text[offset:], id.Name) {
			objects[start+offset] = obj
		}
	}
	for _, offset := range slices.Sorted(maps.Keys(objects)) {
		p.Names = append(p.Names, Name{Offset: offset, Object: objects[offset]})
	}
	return p
}

// namesIn yields the identifiers in syntax, but for those that reach into another package.
// So an object of another package is there only if a dot import has brought it in.
func (d *draft) namesIn(syntax ast.Node) func(yield func(*ast.Ident, types.Object) bool) {
	return func(yield func(*ast.Ident, types.Object) bool) {
		selected := make(map[*ast.Ident]bool)
		for n := range ast.Preorder(syntax) {
			if sel, ok := n.(*ast.SelectorExpr); ok {
				selected[sel.Sel] = true
			}
			id, ok := n.(*ast.Ident)
			if !ok {
				continue
			}
			// An embedded field is in both maps, and counts as a use of its type.
			obj := d.Info.Uses[id]
			if obj == nil {
				obj = d.Info.Defs[id]
			}
			if obj == nil {
				continue
			}
			isForeign := obj.Pkg() != nil && !isOwn(obj.Pkg())
			if isForeign && (selected[id] || obj.Pkg().Scope().Lookup(id.Name) != obj) {
				continue
			}
			if !yield(id, obj) {
				return
			}
		}
	}
}

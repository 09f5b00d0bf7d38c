package outline

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
)

// A cut is a part of a declaration that is hidden, and the text that is shown in its place.
type cut struct {
	from, to token.Pos
	text     string
}

// emptyBody stands for that of a function. It never returns, so it suits any results.
const emptyBody = "{for{}}"

// A walker finds the mentions and the cuts of one declaration after another.
type walker struct {
	*builder
	file     *File
	mentions []Mention
	cuts     []cut
	hidden   []ast.Node // what has been cut, and is walked after the rest
	cutting  bool       // it is in an initialiser, which is shown only as far as it decides a type

	localTypes int32 // in the package so far

	// seen has, for each Mention, the last declaration that had it, counted from 1.
	seenDecls, seenRefs []int32
	current             int32
}

// findMentions fills in the mentions of each declaration, and the cuts of its draft.
func (b *builder) findMentions() {
	methods := b.methods()
	w := &walker{builder: b, seenDecls: make([]int32, len(b.Decls))}
	for i := range b.Decls {
		d := &b.Decls[i]
		w.file = &b.Outline.Files[d.File]
		w.current = int32(i + 1)
		w.mentions = append(w.mentions[:0], methods[int32(i)]...)
		w.cuts = nil
		w.hidden = w.hidden[:0]

		d.LocalTypesBefore = w.localTypes
		w.walkShown(b.drafts[i].node)
		d.LocalTypes = w.localTypes - d.LocalTypesBefore
		d.NumShown = int32(len(w.mentions))

		w.cutting = false
		for _, n := range w.hidden {
			ast.Walk(w, n)
		}
		d.Mentions = slices.Clone(w.mentions)
		b.drafts[i].cuts = w.cuts
	}
}

// walkShown walks the shown part of a declaration, and cuts the rest.
func (w *walker) walkShown(decl ast.Node) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Body == nil || IsGeneric(decl) {
			ast.Walk(w, decl)
			return
		}
		if decl.Recv != nil {
			ast.Walk(w, decl.Recv)
		} else {
			ast.Walk(w, decl.Name) // a package that is imported with a dot may have it too
		}
		ast.Walk(w, decl.Type)
		w.cut(decl.Body.Pos(), decl.Body.End(), emptyBody)
		w.hidden = append(w.hidden, decl.Body)
	case *ast.ValueSpec:
		w.cutting = true
		if w.Decls[w.current-1].IsRoot && decl.Type != nil {
			ast.Walk(w, &ast.ValueSpec{Names: decl.Names, Type: decl.Type})
			w.cut(decl.Type.End(), decl.End(), "")
			w.hide(decl.Values)
			return
		}
		ast.Walk(w, decl)
	default:
		w.cutting = true // the length of an array may be that of a literal
		ast.Walk(w, decl)
	}
}

// IsGeneric reports whether a function, or its receiver, has type parameters.
func IsGeneric(decl *ast.FuncDecl) bool {
	if decl.Type.TypeParams != nil {
		return true
	}
	if decl.Recv.NumFields() == 0 {
		return false
	}
	recv := ast.Unparen(decl.Recv.List[0].Type)
	if pointer, ok := recv.(*ast.StarExpr); ok {
		recv = ast.Unparen(pointer.X)
	}
	_, isName := recv.(*ast.Ident)
	return !isName
}

func (w *walker) cut(from, to token.Pos, text string) { w.cuts = append(w.cuts, cut{from, to, text}) }

func (w *walker) hide(list []ast.Expr) {
	for _, e := range list {
		w.hidden = append(w.hidden, e)
	}
}

// Visit implements ast.Visitor.
func (w *walker) Visit(n ast.Node) ast.Visitor {
	switch n := n.(type) {
	case *ast.Ident:
		w.ident(n.Name)
	case *ast.SelectorExpr:
		if x, ok := n.X.(*ast.Ident); ok {
			w.qualified(x.Name, n.Sel.Name)
		}
		ast.Walk(w, n.X)
		return nil
	case *ast.Field:
		ast.Walk(w, n.Type) // its names are no mentions
		return nil
	case *ast.DeclStmt:
		w.countTypes(n.Decl.(*ast.GenDecl))
	case *ast.FuncLit:
		if w.cutting {
			ast.Walk(w, n.Type)
			w.cut(n.Body.Pos(), n.Body.End(), emptyBody)
			w.hidden = append(w.hidden, n.Body)
			return nil
		}
	case *ast.CompositeLit:
		if w.cutting && w.cutElements(n) {
			return nil
		}
	}
	return w
}

// cutElements cuts a literal down to its type, and reports whether it could. It cannot if
// the keys of the elements decide the length of an array.
func (w *walker) cutElements(lit *ast.CompositeLit) bool {
	if array, ok := ast.Unparen(lit.Type).(*ast.ArrayType); ok {
		if dots, ok := array.Len.(*ast.Ellipsis); ok {
			hasKey := func(e ast.Expr) bool { _, ok := e.(*ast.KeyValueExpr); return ok }
			if slices.ContainsFunc(lit.Elts, hasKey) {
				return false
			}
			w.cut(dots.Pos(), dots.End(), strconv.Itoa(len(lit.Elts)))
		}
	}
	if lit.Type != nil {
		ast.Walk(w, lit.Type)
	}
	w.cut(lit.Lbrace, lit.End(), "{}")
	w.hide(lit.Elts)
	return true
}

// countTypes counts the types that a declaration in a function defines.
func (w *walker) countTypes(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		if t, ok := spec.(*ast.TypeSpec); ok && !t.Assign.IsValid() && t.Name.Name != "_" {
			w.localTypes++
		}
	}
}

// ident notes what a name by itself may stand for.
func (w *walker) ident(name string) {
	if decl, ok := w.declOf[name]; ok {
		w.mention(Mention(decl), &w.seenDecls[decl])
	}
	if token.IsExported(name) {
		w.qualified(".", name)
	}
}

// qualified notes x.name, if x is what the file calls some of its imports.
func (w *walker) qualified(x, name string) {
	for _, spec := range w.file.Imports {
		if spec.Name != x {
			continue
		}
		ref := Ref{Import: spec.Import, Name: name}
		index, known := w.refOf[ref]
		if !known {
			index = int32(len(w.Refs))
			w.refOf[ref] = index
			w.Refs = append(w.Refs, ref)
			w.seenRefs = append(w.seenRefs, 0)
		}
		w.mention(^Mention(index), &w.seenRefs[index])
	}
}

func (w *walker) mention(m Mention, seen *int32) {
	if *seen != w.current {
		*seen = w.current
		w.mentions = append(w.mentions, m)
	}
}

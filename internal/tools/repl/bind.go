package repl

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// bind enters in the scope what a finished draft declares.
func (d *draft) bind() {
	d.lastDefined = nil
	for i, decl := range d.declarations() {
		if it := d.decls[i]; it.keyword == token.IMPORT {
			d.bindImports(decl.(*ast.GenDecl))
		} else {
			d.dropMethods(it.keys()...)
		}
	}
	// The bindings of the followers are read before any of them is replaced.
	followers := make([]*binding, len(d.files))
	for i, key := range d.files {
		if followers[i] = d.top.bindings[key]; isHeld(key) {
			d.dropMethods(followers[i].decl.keys()...)
			d.notef("%s is now declared", strings.TrimPrefix(key, heldPrefix))
		}
	}
	for i := 1; i < len(followers); i++ {
		if old, decls := followers[i], d.Files[i].Decls; old.decl != nil {
			d.bindDeclaration(old.decl, decls[len(decls)-1], isHeld(d.files[i]))
		} else {
			v := d.Types.Scope().Lookup(d.files[i]).(*types.Var)
			d.aliases[v] = old.obj.(*types.Var)
			d.top.set(v.Name(), d.variable(v))
		}
	}
	for i, decl := range d.declarations() {
		d.bindDeclaration(d.decls[i], decl, true)
	}
	stmts := d.statements()
	for i := range d.stmts {
		d.bindVariables(stmts[i])
		stmts[i] = d.globalise(stmts[i])
	}
}

// define binds a key as the user asked, so whatever was held for it is obsolete.
func (d *draft) define(key string, b *binding) {
	d.top.set(key, b)
	d.top.set(heldPrefix+key, nil)
}

// dropMethods forgets the methods of any types that had the given keys.
func (d *draft) dropMethods(keys ...string) {
	for _, key := range keys {
		for _, user := range d.top.usersOf(key) {
			if strings.HasPrefix(user, key+".") {
				d.top.set(user, nil)
			}
		}
	}
}

func (d *draft) bindImports(decl *ast.GenDecl) {
	define := func(name string, b *binding) {
		if old := d.top.bindings[name]; old == nil || old.obj != b.obj || old.path != b.path {
			d.define(name, b)
			d.lastDefined = append(d.lastDefined, name)
		}
	}
	for _, spec := range decl.Specs {
		switch name := d.Info.PkgNameOf(spec.(*ast.ImportSpec)); name.Name() {
		case "_":
		case ".":
			exports := name.Imported().Scope()
			for _, export := range exports.Names() {
				if token.IsExported(export) {
					define(export, &binding{obj: exports.Lookup(export)})
				}
			}
		default:
			define(name.Name(), &binding{path: name.Imported().Path()})
		}
	}
}

func (d *draft) bindDeclaration(it *item, syntax ast.Decl, isNew bool) {
	set, own := d.top.set, d.Types.Scope()
	if isNew {
		set = d.define
	}
	uses, imports := []string{}, make(map[string]string)
	ast.Inspect(syntax, func(n ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok {
			obj := d.Info.Uses[name]
			if pkg, ok := obj.(*types.PkgName); ok {
				imports[name.Name] = pkg.Imported().Path()
			} else if obj != nil && (own.Lookup(name.Name) == obj || own.Parent().Lookup(name.Name) == obj) {
				uses = append(uses, name.Name)
			}
		}
		return true
	})
	if it.recv != "" {
		uses = append(uses, it.recv)
	}
	slices.Sort(uses)
	uses = slices.Compact(uses)
	for _, key := range it.keys() {
		if v, ok := own.Lookup(key).(*types.Var); ok {
			set(key, d.variable(v))
		} else {
			set(key, &binding{obj: own.Lookup(key), decl: it, imports: imports, uses: uses})
		}
	}
}

func (d *draft) variable(v *types.Var) *binding {
	b := &binding{obj: v}
	for _, obj := range namesIn(v.Type()) {
		if obj.Pkg() != nil && obj.Pkg().Path() == "main" {
			b.uses = append(b.uses, obj.Name())
		}
	}
	return b
}

// bindVariables binds the variables that stmt declares. Like Go, it lets
// "n, err := f()" assign to an err that exists, if n does not.
func (d *draft) bindVariables(stmt ast.Stmt) {
	names := definedBy(stmt)
	_, short := stmt.(*ast.AssignStmt)
	assigns := short && slices.ContainsFunc(names, func(name *ast.Ident) bool { return d.top.bindings[name.Name] == nil })
	for _, name := range names {
		v, ok := d.Info.Defs[name].(*types.Var)
		if !ok {
			continue
		}
		if old, ok := d.top.object(v.Name()).(*types.Var); ok && assigns && old.Pkg().Path() == "main" && types.Identical(old.Type(), v.Type()) {
			d.aliases[v] = old
		}
		v.SetKind(types.PackageVar)
		d.dropMethods(v.Name())
		d.define(v.Name(), d.variable(v))
		d.lastDefined = append(d.lastDefined, v.Name())
	}
}

// globalise returns stmt with its declarations of variables turned into plain
// assignments. To the compiler, a variable that no function declares belongs to
// the package. This way its type need not be written, which may be impossible.
func (d *draft) globalise(stmt ast.Stmt) ast.Stmt {
	assign := func(lhs, rhs []ast.Expr, pos token.Pos) ast.Stmt {
		for _, e := range lhs {
			if name := e.(*ast.Ident); d.Info.Defs[name] != nil && name.Name != "_" {
				d.Info.Uses[name] = d.Info.Defs[name]
				delete(d.Info.Defs, name)
			}
		}
		return &ast.AssignStmt{Lhs: lhs, TokPos: pos, Tok: token.ASSIGN, Rhs: rhs}
	}
	switch stmt := stmt.(type) {
	case *ast.AssignStmt:
		if stmt.Tok == token.DEFINE {
			return assign(stmt.Lhs, stmt.Rhs, stmt.TokPos)
		}
	case *ast.DeclStmt:
		block := &ast.BlockStmt{Lbrace: stmt.Pos(), Rbrace: stmt.End()}
		for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
			spec := spec.(*ast.ValueSpec)
			var lhs []ast.Expr
			for _, name := range spec.Names {
				lhs = append(lhs, name)
			}
			if spec.Values != nil {
				block.List = append(block.List, assign(lhs, spec.Values, spec.Pos()))
			}
		}
		return block
	}
	return stmt
}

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
	decls := d.declSyntax()
	for i, it := range d.decls {
		if it.keyword == token.IMPORT {
			d.bindImports(decls[i].(*ast.GenDecl))
		} else {
			d.dropMethods(it.keys()...)
		}
	}
	d.bindDependents()
	for i, it := range d.decls {
		d.bindDeclaration(it, decls[i], d.define)
	}
	stmts := d.stmtSyntax()
	for i, it := range d.stmts {
		if it == d.namedItem {
			d.bindLast(stmts[i])
			continue
		}
		d.bindVariables(stmts[i])
		stmts[i] = d.hoistVariables(stmts[i])
	}
}

// bindDependents gives each dependent the binding of its new declaration.
func (d *draft) bindDependents() {
	// All the old bindings are read before any of them is replaced.
	olds := make([]*binding, len(d.fileKeys))
	for file, key := range d.fileKeys {
		olds[file] = d.top.bindings[key]
		if isHeld(key) {
			d.dropMethods(olds[file].decl.keys()...)
			d.notef("%s is now declared", strings.TrimPrefix(key, heldPrefix))
		}
	}
	for file, key := range d.fileKeys {
		old := olds[file]
		switch {
		case key == ownFileKey:
			// It is no dependent.
		case old.decl == nil:
			// The variable has a new type, and the same memory.
			v := d.Types.Scope().Lookup(key).(*types.Var)
			d.aliases[v] = old.obj.(*types.Var)
			b := variableBinding(v)
			b.isLast = old.isLast
			d.top.set(key, b)
		case isHeld(key):
			d.bindDeclaration(old.decl, lastDecl(d.Files[file]), d.define)
		default:
			// The user has not asked for this, so what is held for the key stays held.
			d.bindDeclaration(old.decl, lastDecl(d.Files[file]), d.top.set)
		}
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
	for _, spec := range decl.Specs {
		pkgName := d.Info.PkgNameOf(spec.(*ast.ImportSpec))
		switch pkgName.Name() {
		case "_":
			// It binds nothing.
		case ".":
			exports := pkgName.Imported().Scope()
			for _, name := range exports.Names() {
				if token.IsExported(name) {
					d.bindImported(name, &binding{obj: exports.Lookup(name)})
				}
			}
		default:
			d.bindImported(pkgName.Name(), &binding{path: pkgName.Imported().Path()})
		}
	}
}

// bindImported binds a name that an import declares. Repeating an import changes
// nothing, so that nothing is compiled again for it.
func (d *draft) bindImported(name string, b *binding) {
	old := d.top.bindings[name]
	if old != nil && old.obj == b.obj && old.path == b.path {
		return
	}
	d.define(name, b)
	d.lastDefined = append(d.lastDefined, name)
}

// bindDeclaration calls set with a binding for each key that it declares.
func (d *draft) bindDeclaration(it *item, syntax ast.Decl, set func(key string, b *binding)) {
	uses, imports := d.references(syntax)
	if it.recv != "" {
		// The syntax may have only an alias of the type.
		uses = append(uses, it.recv)
	}
	slices.Sort(uses)
	uses = slices.Compact(uses)
	for _, key := range it.keys() {
		obj := d.Types.Scope().Lookup(key)
		if v, ok := obj.(*types.Var); ok {
			set(key, variableBinding(v))
		} else {
			set(key, &binding{obj: obj, decl: it, imports: imports, uses: uses})
		}
	}
}

// references returns the top-level names that a declaration uses, and the paths of the
// packages that it uses, by name.
func (d *draft) references(syntax ast.Decl) (uses []string, imports map[string]string) {
	own := d.Types.Scope()
	earlier := own.Parent()
	imports = make(map[string]string)
	for n := range ast.Preorder(syntax) {
		id, ok := n.(*ast.Ident)
		if !ok {
			continue
		}
		switch obj := d.Info.Uses[id].(type) {
		case nil:
			// The identifier declares something.
		case *types.PkgName:
			imports[id.Name] = obj.Imported().Path()
		default:
			if own.Lookup(id.Name) == obj || earlier.Lookup(id.Name) == obj {
				uses = append(uses, id.Name)
			}
		}
	}
	return uses, imports
}

// variableBinding returns a binding for v. It depends only on the names in its type.
func variableBinding(v *types.Var) *binding {
	b := &binding{obj: v}
	for _, obj := range definedTypesIn(v.Type()) {
		if isOwn(obj.Pkg()) {
			b.uses = append(b.uses, obj.Name())
		}
	}
	return b
}

// bindVariables binds the variables that stmt declares. Like Go, it lets
// "n, err := f()" assign to an err that exists, if n does not.
func (d *draft) bindVariables(stmt ast.Stmt) {
	names := definedBy(stmt)
	_, isShortDecl := stmt.(*ast.AssignStmt)
	isNew := func(name *ast.Ident) bool { return d.top.bindings[name.Name] == nil }
	mayAssign := isShortDecl && slices.ContainsFunc(names, isNew)
	for _, name := range names {
		v, ok := d.Info.Defs[name].(*types.Var)
		if !ok {
			continue // the step has defined it already, and this assigns to it
		}
		old, wasVar := d.top.object(v.Name()).(*types.Var)
		if mayAssign && wasVar && isOwn(old.Pkg()) && types.Identical(old.Type(), v.Type()) {
			d.aliases[v] = old
		}
		v.SetKind(types.PackageVar)
		d.dropMethods(v.Name())
		d.define(v.Name(), variableBinding(v))
		d.lastDefined = append(d.lastDefined, v.Name())
	}
}

// hoistVariables moves the variables that stmt declares to package level, where they
// outlive the input. It returns stmt with the declarations turned into assignments:
//
//	x := f()        x = f()
//	var y = g()     { y = g() }
//	var z int       {}
//
// To the compiler, a variable that no function declares belongs to the package. This
// way its type need not be written, which may be impossible.
func (d *draft) hoistVariables(stmt ast.Stmt) ast.Stmt {
	switch stmt := stmt.(type) {
	case *ast.AssignStmt:
		if stmt.Tok == token.DEFINE {
			return d.assignment(stmt.Lhs, stmt.Rhs, stmt.TokPos)
		}
	case *ast.DeclStmt:
		block := &ast.BlockStmt{Lbrace: stmt.Pos(), Rbrace: stmt.End()}
		for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
			spec := spec.(*ast.ValueSpec)
			if spec.Values == nil {
				continue
			}
			var lhs []ast.Expr
			for _, name := range spec.Names {
				lhs = append(lhs, name)
			}
			block.List = append(block.List, d.assignment(lhs, spec.Values, spec.Pos()))
		}
		return block
	}
	return stmt
}

// assignment returns "lhs = rhs", and records the names that lhs declared as uses.
func (d *draft) assignment(lhs, rhs []ast.Expr, pos token.Pos) ast.Stmt {
	for _, e := range lhs {
		name := e.(*ast.Ident)
		if obj := d.Info.Defs[name]; obj != nil && name.Name != "_" {
			d.Info.Uses[name] = obj
			delete(d.Info.Defs, name)
		}
	}
	return &ast.AssignStmt{Lhs: lhs, TokPos: pos, Tok: token.ASSIGN, Rhs: rhs}
}

package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/source/edit"
)

// go/types can add files to a package that it has checked, but cannot replace a declaration. So
// each file is cut down to its imports and its edited declarations, and those lose their names:
//
//	func (s *Server) handle(w Writer) {...}      func (s *Server) _(w Writer) {...}
//	var routes = []Route{{"/", func...}}    ->   var _ = []Route{{"/", func...}}
//	func helper() {...}   // added               func helper() {...}
//
// All code goes on referring to the objects that the package had at first. What go/types would
// have found only with the whole package in view is looked for here.

// check checks the declarations that are edited or added.
func (c *change) check() error {
	changed := slices.Clone(c.added)
	for _, e := range c.edited {
		e.New.Objects = e.Old.Objects
		changed = append(changed, e.New)
	}
	for _, d := range c.added {
		if err := c.admit(d); err != nil {
			return err
		}
	}
	for _, e := range c.edited {
		removeNames(e.New.Node)
	}

	// Both only read the syntax, and for a large function both take a while.
	var matching sync.WaitGroup
	matching.Go(c.matchLiterals)
	info, mistakes := c.checkDecls(changed, true)
	matching.Wait()
	for _, d := range changed {
		d.Info = info
	}
	for _, d := range c.added {
		if d.Objects == nil {
			d.Objects = []types.Object{info.Defs[d.Func().Name]}
		}
	}
	// A new signature comes first, as it is the likely cause of mistakes in the callers.
	for _, e := range c.edited {
		if e.New.Func() != nil && !hasSameSignature(e.Old, e.New) {
			return restartf("the signature of %s has changed", e.New.Name)
		}
	}
	if mistakes != nil {
		return mistakes
	}
	return c.checkWhole(info)
}

// matchLiterals sets the pairs of each edit.
func (c *change) matchLiterals() {
	for i := range c.edited {
		e := &c.edited[i]
		e.Pairs = edit.Match(e.Old, e.New)
	}
}

// removeNames makes a declaration declare nothing.
func removeNames(node ast.Decl) {
	for _, name := range edit.Names(node) {
		name.Name = "_"
	}
}

// checkDecls runs go/types on some declarations of the files that have changed. Any
// that has a name is in the package from then on, until the change is undone.
func (c *change) checkDecls(decls []*edit.Decl, bodies bool) (_ *types.Info, mistakes ErrorList) {
	l := c.l.cfg.newLoader(c.l.ctx, c.l.tree)
	u := l.newUnit(c.Location, nil)
	u.Path = c.Path
	u.Types = c.Types
	u.Info = newInfo(0)
	u.files = c.sources
	for _, s := range c.sources {
		// This file serves no other purpose, so it is cut down in place.
		s.ast.Decls = slices.DeleteFunc(s.ast.Decls, func(node ast.Decl) bool {
			gen, ok := node.(*ast.GenDecl)
			return !ok || gen.Tok != token.IMPORT
		})
		for _, d := range decls {
			if d.File == s.pos.Name() {
				s.ast.Decls = append(s.ast.Decls, d.Node)
			}
		}
		u.Files = append(u.Files, s.ast)
		for _, spec := range s.ast.Imports {
			if path := importPath(spec); l.cfg.Host.Has(path) {
				l.host[path] = nil
			}
		}
	}
	l.importHost()
	if l.failed() {
		return u.Info, l.errs
	}
	l.units = c.live.l.units

	check := checker{l, u}
	defer func() {
		if cause := recover(); cause != nil && u.errs == nil {
			u.errs = ErrorList{check.internalError(cause, u.Info)}
		}
		mistakes = u.errs
	}()
	check.checkTypeSizes(c.Types.Scope().Lookup)
	if u.errs != nil {
		return u.Info, u.errs
	}
	c.copyScope()
	config := &types.Config{
		Importer:                 check,
		GoVersion:                c.Module.GoVersion,
		Sizes:                    types.SizesFor("gc", runtime.GOARCH),
		IgnoreFuncBodies:         !bodies,
		DisableUnusedImportCheck: true,
		Error:                    func(err error) { check.typeError(err.(types.Error)) },
	}
	l.cfg.checkFiles(types.NewChecker(config, l.prog.Fset, u.Types, u.Info), u.Files)
	return u.Info, nil
}

// copyScope readies the package's scope for a check. A scope cannot lose an object, so
// the package is given a copy, which undo takes away again.
func (c *change) copyScope() {
	scope := c.Types.Scope()
	before := *scope
	*scope = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "package "+c.Path)
	for _, name := range before.Names() {
		scope.Insert(before.Lookup(name))
	}
	c.undoing = append(c.undoing, func() { *scope = before })
}

// undo takes back what checking has done to the package.
func (c *change) undo() {
	for _, step := range slices.Backward(c.undoing) {
		step()
	}
}

// admit readies the package for a function or a method that is added.
func (c *change) admit(d *edit.Decl) error {
	fn := d.Func()
	name := fn.Name.Name
	if fn.Recv != nil {
		return c.addMethod(d)
	}
	// Code that is not checked again may know the name as something else.
	isImportName := func(other *edit.Decl) bool {
		return other.Info != nil && slices.ContainsFunc(other.Imports(), func(imp edit.Import) bool { return imp.Name == name || imp.Name == "." })
	}
	if types.Universe.Lookup(name) != nil || slices.ContainsFunc(slices.Collect(maps.Values(c.newDecls)), isImportName) {
		return restartf("%s was added, and the name may have another meaning", name)
	}
	return nil
}

// addMethod gives a type a new method. The type's method table stays as it is, so the method must be
// one that only direct calls can reach: no reflection, no interface, and no selector that exists already.
func (c *change) addMethod(d *edit.Decl) error {
	name := *d.Func().Name
	refusal := restartf("the method %s was added", d.Name)
	removeNames(d.Node)
	info, mistakes := c.checkDecls([]*edit.Decl{d}, false)
	if mistakes != nil || name.IsExported() {
		return refusal
	}
	sig := info.Defs[d.Func().Name].Type().(*types.Signature)
	recv := types.Unalias(sig.Recv().Type())
	if pointer, ok := recv.(*types.Pointer); ok {
		recv = types.Unalias(pointer.Elem())
	}
	named, ok := recv.(*types.Named)
	if !ok || named.TypeArgs() != nil || c.mayConfuse(named, name.Name) {
		return refusal
	}

	method := types.NewFunc(name.NamePos, c.Types, name.Name, sig)
	named.AddMethod(method)
	d.Objects = []types.Object{method}
	c.undoing = append(c.undoing, func() {
		*method = *types.NewFunc(name.NamePos, c.Types, "_", sig) // a type cannot lose a method either
	})
	return nil
}

// mayConfuse reports whether a new method of t, which is not exported, can change what the package's code means.
func (c *change) mayConfuse(t *types.Named, name string) bool {
	if obj, index, _ := types.LookupFieldOrMethod(t, true, c.Types, name); obj != nil || index != nil {
		return true
	}
	infos := make(map[*types.Info]bool)
	for _, d := range c.decls {
		infos[d.Info] = true
	}
	hasNamesake := c.lateMethods[name]
	for info := range infos {
		for id, obj := range info.Defs {
			if id.Name == name && obj != nil && obj.Parent() == nil { // a field or a method
				hasNamesake = true
				if edit.IsInterfaceMethod(obj) {
					return true
				}
			}
		}
	}
	return hasNamesake && isEmbedded(t, infos)
}

// isEmbedded reports whether any struct in the code that infos describe embeds t.
func isEmbedded(t *types.Named, infos map[*types.Info]bool) bool {
	for info := range infos {
		for _, obj := range info.Defs {
			field, ok := obj.(*types.Var)
			if ok && field.Embedded() && (types.Identical(field.Type(), t) || types.Identical(field.Type(), types.NewPointer(t))) {
				return true
			}
		}
	}
	return false
}

// hasSameSignature reports whether the callers of a function can call its new version. The
// names of its parameters may differ.
func hasSameSignature(old, d *edit.Decl) bool {
	before := old.Objects[0].Type().(*types.Signature)
	twin := d.Info.Defs[d.Func().Name]
	if twin == nil || twin.Type() == nil {
		return true // the check has not got that far, and has said why
	}
	after := twin.Type().(*types.Signature)
	if before.RecvTypeParams().Len() > 0 {
		// Each declaration of such a method has type parameters of its own, so only the spelling can tell.
		return spellTypes(before) == spellTypes(after)
	}
	hasSameReceiver := before.Recv() == nil || after.Recv() != nil && types.Identical(before.Recv().Type(), after.Recv().Type())
	return hasSameReceiver && types.Identical(before, after)
}

// spellTypes spells a method's signature without the names of its parameters.
func spellTypes(sig *types.Signature) (text string) {
	for _, list := range []*types.Tuple{types.NewTuple(sig.Recv()), sig.Params(), sig.Results()} {
		for v := range list.Variables() {
			if v != nil {
				text += v.Type().String() + ","
			}
		}
		text += ";"
	}
	for param := range sig.TypeParams().TypeParams() {
		text += param.String() + " " + param.Constraint().String() + ","
	}
	if sig.Variadic() {
		text += "..."
	}
	return text
}

// checkWhole applies the rules that are about more than one declaration.
func (c *change) checkWhole(info *types.Info) error {
	var unused ErrorList
	for _, s := range c.sources {
		unused = append(unused, c.unusedImports(s)...)
	}
	if unused != nil {
		return unused
	}
	if edit.HasInitCycle(c.newDecls) {
		return restartf("the order of initialisation has a cycle")
	}
	for _, obj := range info.Defs {
		if obj == nil || !edit.IsInterfaceMethod(obj) {
			continue
		}
		isNamesake := func(d *edit.Decl) bool { return d.Objects[0].Name() == obj.Name() }
		if c.lateMethods[obj.Name()] || slices.ContainsFunc(c.added, isNamesake) {
			return restartf("an interface has the new method %s", obj.Name())
		}
	}
	return nil
}

// unusedImports returns the errors that go/types would have for the imports of a file.
func (c *change) unusedImports(s *source) (errs ErrorList) {
	used := make(map[edit.Import]bool)
	for _, d := range c.newDecls {
		now := d
		if c.kept[d] != nil {
			now = c.kept[d]
		}
		if now.File == s.pos.Name() {
			for _, imp := range d.Imports() {
				used[imp] = true
			}
		}
	}
	imports, _ := c.resolveImports(s) // as they were when the file was compared
	for i, spec := range s.ast.Imports {
		switch name := imports[i].Name; {
		case name == "_" || used[imports[i]]:
		case spec.Name != nil && name != ".":
			errs = append(errs, c.l.prog.Errorf(spec.Pos(), "%s imported as %s and not used", spec.Path.Value, name))
		default:
			errs = append(errs, c.l.prog.Errorf(spec.Pos(), "%s imported and not used", spec.Path.Value))
		}
	}
	return errs
}

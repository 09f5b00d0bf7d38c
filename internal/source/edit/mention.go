package edit

import (
	"go/ast"
	"go/types"
	"slices"
)

// An Import is a name by which a file knows a package.
type Import struct{ Name, Path string }

// mentions is what a declaration refers to outside itself.
type mentions struct {
	imports []Import
	// refs has a list for each of Decl.Objects: the functions, methods and package-level
	// variables in its body or its initialiser, as often as they stand there.
	refs [][]types.Object
}

// Imports returns the imports that d uses.
func (d *Decl) Imports() []Import { return d.findMentions().imports }

func (d *Decl) findMentions() *mentions {
	if d.mentions != nil {
		return d.mentions
	}
	d.mentions = new(mentions)
	all := d.walk(d.Node)
	gen, ok := d.Node.(*ast.GenDecl)
	if !ok {
		d.mentions.refs = append(d.mentions.refs, all)
		return d.mentions
	}
	for _, spec := range gen.Specs {
		spec, ok := spec.(*ast.ValueSpec)
		if !ok {
			d.mentions.refs = append(d.mentions.refs, nil)
			continue
		}
		for i := range spec.Names {
			var refs []types.Object
			if len(all) > 0 && len(spec.Values) > 0 {
				refs = d.walk(spec.Values[min(i, len(spec.Values)-1)]) // one call may set them all
			}
			d.mentions.refs = append(d.mentions.refs, refs)
		}
	}
	return d.mentions
}

// walk notes the imports that a node uses, and returns its references.
func (d *Decl) walk(node ast.Node) (refs []types.Object) {
	use := func(imp Import) {
		if !slices.Contains(d.mentions.imports, imp) {
			d.mentions.imports = append(d.mentions.imports, imp)
		}
	}
	isQualified := false // the identifier that comes next follows the name of a package
	for n := range ast.Preorder(node) {
		id, ok := n.(*ast.Ident)
		if !ok {
			continue
		}
		obj := d.Info.Uses[id]
		if name, ok := obj.(*types.PkgName); ok {
			use(Import{Name: name.Name(), Path: name.Imported().Path()})
			isQualified = true
			continue
		}
		isTopLevel := obj != nil && obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope()
		if isTopLevel && !isQualified && obj.Pkg() != d.Objects[0].Pkg() {
			use(Import{Name: ".", Path: obj.Pkg().Path()})
		}
		isQualified = false
		switch obj := obj.(type) {
		case *types.Func:
			refs = append(refs, obj.Origin())
		case *types.Var:
			if isTopLevel {
				refs = append(refs, obj)
			}
		}
	}
	return refs
}

// HasInitCycle reports whether the initialiser of a variable among the declarations of a package
// leads back to that variable. go/types finds that out only when it sees them all.
func HasInitCycle(decls map[string]*Decl) bool {
	refs := make(map[types.Object][]types.Object)
	var variables []types.Object
	for _, d := range decls {
		for i, obj := range d.Objects {
			refs[obj] = d.findMentions().refs[i]
			if _, ok := obj.(*types.Var); ok && refs[obj] != nil {
				variables = append(variables, obj)
			}
		}
	}
	return slices.ContainsFunc(variables, func(v types.Object) bool {
		reached := make(map[types.Object]bool)
		for work := []types.Object{v}; len(work) > 0; work = work[1:] {
			for _, next := range refs[work[0]] {
				if !reached[next] {
					reached[next] = true
					work = append(work, next)
				}
			}
		}
		return reached[v]
	})
}

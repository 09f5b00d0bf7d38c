package journal

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// An imported is a package, with the name that the session has used for it.
type imported struct{ path, name string }

// importedBy returns the package that obj is the name of, or that a dot import has taken obj from.
// For any other object it returns the zero value.
func importedBy(obj types.Object) imported {
	if name, ok := obj.(*types.PkgName); ok {
		return imported{path: name.Imported().Path(), name: name.Name()}
	}
	if pkg := obj.Pkg(); pkg != nil && pkg.Path() != "main" {
		return imported{path: pkg.Path(), name: pkg.Name()}
	}
	return imported{}
}

// chooseNames lets the entities that are in force at the end keep their names, where Go allows it.
// Other entities and the imports get theirs as they are written.
func (p *plan) chooseNames() {
	p.taken["init"] = true
	p.taken["main"] = slices.ContainsFunc(p.entries, p.goesInMain)
	for _, name := range types.Universe.Names() {
		// The type of a variable may be written with any of these.
		_, p.taken[name] = types.Universe.Lookup(name).(*types.TypeName)
	}
	for _, e := range p.entries {
		for _, name := range e.Names {
			p.spelled[name.Object.Name()] = true
			if p.needed[e] && name.Object.Parent() == types.Universe {
				p.taken[name.Object.Name()] = true
			}
		}
	}

	for label, entity := range p.current {
		_, isFunc := entity.(*types.Func)
		isFalseMain := label.name == "main" && !isFunc
		switch {
		case label.owner != nil || label.name == "_":
			p.names[entity] = label.name
		case !p.taken[label.name] && !isFalseMain:
			p.names[entity] = label.name
			p.taken[label.name] = true
		}
	}
}

// goesInMain reports whether the program has a statement in main for e.
func (p *plan) goesInMain(e *entry) bool { return p.needed[e] && e.runs() && !p.inPlace[e] }

// nameOf returns the name of an entity in the program.
func (p *plan) nameOf(entity types.Object) string {
	if p.names[entity] == "" {
		p.names[entity] = p.freshName(entity.Name())
	}
	return p.names[entity]
}

// freshName returns a name like base that hides nothing, and that nothing hides.
func (p *plan) freshName(base string) string {
	if base == "_" {
		return base
	}
	for n := 1; ; n++ {
		name := fmt.Sprint(base, "_", n)
		if !p.taken[name] && !p.spelled[name] {
			p.taken[name] = true
			return name
		}
	}
}

// importName imports a package, and returns its name in the program.
func (p *plan) importName(pkg imported) string {
	if p.packages[pkg.path] == "" {
		name := pkg.name
		if p.taken[name] {
			name = p.freshName(name)
		}
		p.taken[name] = true
		p.packages[pkg.path] = name
	}
	return p.packages[pkg.path]
}

// renamed returns the text of e with the names that things have in the program.
func (p *plan) renamed(e *entry) string {
	var text strings.Builder
	end := 0
	for _, name := range e.Names {
		text.WriteString(e.Text[end:name.Offset])
		text.WriteString(p.spell(name.Object))
		end = name.Offset + len(name.Object.Name())
	}
	text.WriteString(e.Text[end:])
	return text.String()
}

// spell returns how the program refers to obj.
func (p *plan) spell(obj types.Object) string {
	if entity := p.entity(obj); entity != nil {
		return p.nameOf(entity)
	}
	pkg := importedBy(obj)
	_, isPackage := obj.(*types.PkgName)
	switch {
	case isPackage:
		return p.importName(pkg)
	case pkg.path != "":
		return p.importName(pkg) + "." + obj.Name()
	}
	return obj.Name()
}

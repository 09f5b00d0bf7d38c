package compile

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/objwriter"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/load"
)

type roots = objwriter.Roots

// programRoots returns the initialisers, and the functions and variables that the
// root package exports. A command's main counts as exported.
func (c *compiler) programRoots(inits []*ir.Symbol) roots {
	r := roots{Inits: inits}
	root := c.prog.Root.Types
	for _, name := range root.Scope().Names() {
		obj := root.Scope().Lookup(name)
		isMain := name == "main" && root.Name() == "main"
		// In a session the scope also has the declarations of earlier programs.
		if obj.Pkg() != root {
			continue
		}
		if !token.IsExported(name) && !isMain {
			continue
		}
		value, t := c.lowered.Export(obj)
		if value == nil {
			continue
		}
		t.Descriptor() // the object must have it
		r.Exports = append(r.Exports, objwriter.Export{
			Name:      describe(c.prog, name, obj, obj.Pos()),
			Value:     value,
			ValueType: t,
		})
	}
	return r
}

// describe returns the entry for obj in an object's list of exports or of uses.
func describe(prog *load.Program, name string, obj types.Object, pos token.Pos) object.Name {
	described := object.Name{Name: name, Pos: prog.Fset.Position(pos)}
	if _, isBuiltin := obj.(*types.Builtin); !isBuiltin { // the functions of package unsafe have no type
		described.Type = typeText(obj.Type())
	}
	return described
}

// typeText spells t as source in another package would. The names of a function's
// parameters are left out, as the host's functions have none.
func typeText(t types.Type) string {
	if sig, ok := t.(*types.Signature); ok && sig.TypeParams().Len() == 0 {
		t = types.NewSignatureType(nil, nil, nil, unnamed(sig.Params()), unnamed(sig.Results()), sig.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range tuple.Variables() {
		vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(vars...)
}

// listUses returns the host's symbols that the source of prog mentions, each with
// its first mention: package-level names, methods, and the targets of go:linkname.
func listUses(prog *load.Program) []object.Name {
	sources := make(map[*types.Package]bool)
	prefixes := make(map[string]bool) // of the linker's names in those
	for _, pkg := range prog.Packages {
		prefixes[object.Prefix(pkg.Path)] = true
		sources[pkg.Types] = true
	}

	for _, pkg := range prog.Imported {
		sources[pkg.Types] = true
	}

	type mention struct {
		obj types.Object
		pos token.Pos
	}
	first := make(map[string]mention)
	note := func(name string, obj types.Object, pos token.Pos) {
		if earlier, ok := first[name]; !ok || pos < earlier.pos {
			first[name] = mention{obj, pos}
		}
	}
	for _, pkg := range prog.Packages {
		for ident, obj := range pkg.Info.Uses {
			if obj.Pkg() == nil || sources[obj.Pkg()] {
				continue
			}
			if fn, ok := obj.(*types.Func); ok {
				note(fn.Origin().FullName(), fn.Origin(), ident.Pos())
			} else if obj.Parent() == obj.Pkg().Scope() {
				note(obj.Pkg().Path()+"."+obj.Name(), obj, ident.Pos())
			}
		}
		for obj, target := range pkg.Linknames {
			if prefix, _ := object.SplitSymbol(target); !prefixes[prefix] {
				note(target, obj, obj.Pos())
			}
		}
	}

	var uses []object.Name
	for _, name := range slices.Sorted(maps.Keys(first)) {
		uses = append(uses, describe(prog, name, first[name].obj, first[name].pos))
	}
	return uses
}

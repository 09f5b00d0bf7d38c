package lower

import (
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/summary"
	"github.com/graftgo/graft/internal/object"
)

// A package can be lowered apart from those that it imports. It then has only their
// declarations and their generic code. Any other function or variable of theirs is a
// symbol from their summaries, which is found by a key made of its name.
//
// Instances and wrappers are made by each package that needs them. They are marked as
// duplicable, and have keys too, so that the program can do with one copy.

// Separate says that source packages will be added apart from some of those that they
// import. It must be called first, and returns what reads the summaries of those.
func (p *Program) Separate(summaryOf func(path string) summary.Summary) *summary.Importer {
	p.Types.Separate = true
	p.imports = summary.NewImporter(summaryOf, interner{p})
	return p.imports
}

// isImported reports whether pkg is source that has been compiled apart.
func (p *Program) isImported(pkg *types.Package) bool {
	source := p.packages[pkg]
	return source != nil && source.IsSkeleton
}

// isSealed reports whether pkg is source that no package compiled apart can import. Its names
// need no keys, and in a session they could not have any, as it may declare them again.
func (p *Program) isSealed(pkg *types.Package) bool {
	isOwn := p.packages[pkg] != nil && !p.isImported(pkg)
	return isOwn && (p.IsSession || pkg.Path() == "main")
}

// declarationKey returns the key of a function, a method or a package-level variable.
func declarationKey(obj types.Object) object.Key {
	d := object.Describe("declaration").Text(obj.Pkg().Path()).Text(obj.Name())
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		d = d.Text(receiverBase(fn).Obj().Name())
	}
	return d.Sum()
}

// receiverBase returns the defined type that declares a method.
func receiverBase(method *types.Func) *types.Named {
	recv := types.Unalias(method.Signature().Recv().Type())
	if pointer, ok := recv.(*types.Pointer); ok {
		recv = types.Unalias(pointer.Elem())
	}
	return recv.(*types.Named)
}

// imported returns the symbol of a function or a variable of an imported package.
func (p *Program) imported(obj types.Object) *ir.Symbol {
	return p.imports.Symbol(obj.Pkg().Path(), declarationKey(obj))
}

// importedVar returns a variable of an imported package.
func (p *Program) importedVar(obj *types.Var) *dataRef {
	target := p.imported(obj)
	mayBeFreed := target.Kind == object.Pulled || target.Data != nil && target.Data.Storage != object.Static
	if mayBeFreed {
		return p.policy.reference(target)
	}
	return &dataRef{target: target}
}

// identify gives the symbol of a declaration, or of an instance of one, its identity.
func (p *Program) identify(sym *ir.Symbol, obj types.Object, typeArgs []*concrete.Type) {
	isNameless := obj.Name() == "_" || obj.Name() == "init" && obj.Parent() != nil
	if p.imports == nil || p.isSealed(obj.Pkg()) || isNameless {
		return
	}
	sym.Identity = declarationKey(obj)
	if len(typeArgs) > 0 {
		sym.SetDuplicable(describeTypes(object.Describe("instance").Key(sym.Identity), typeArgs))
	}
}

// identifyWrapper is identify for a function that calls the method m of recv.
func (p *Program) identifyWrapper(sym *ir.Symbol, key wrapperKey, typeArgs []*concrete.Type) {
	if p.imports != nil {
		d := object.Describe("wrapper").Key(key.recv.Identity())
		d = d.Text(key.name).Text(concrete.PathOf(key.pkg)).Text(key.variant)
		sym.SetDuplicable(describeTypes(d, typeArgs))
	}
}

func describeTypes(d object.Description, list []*concrete.Type) object.Description {
	for _, t := range list {
		d = d.Key(t.Identity())
	}
	return d
}

// Public makes what importers may need of some declarations. It returns the symbols of the
// functions and variables, and the types, whose descriptors are now required.
func (p *Program) Public(objects []types.Object) (symbols []summary.Public, declared []*concrete.Type) {
	for _, obj := range objects {
		p.At = obj.Pos()
		switch obj := obj.(type) {
		case *types.Func:
			if !isGeneric(obj) {
				fn := p.function(obj, nil)
				p.want(fn)
				symbols = append(symbols, summary.Public{Key: declarationKey(obj), Symbol: fn})
			}
		case *types.Var:
			symbols = append(symbols, summary.Public{Key: declarationKey(obj), Symbol: p.global(obj).target})
		case *types.TypeName:
			if isTypeOfValues(obj) {
				t := p.Types.Of(obj.Type(), nil)
				t.Descriptor()
				declared = append(declared, t, t.Pointer())
			}
		}
	}
	return symbols, declared
}

// isTypeOfValues reports whether obj declares a type, and that is neither generic nor only a constraint.
func isTypeOfValues(obj *types.TypeName) bool {
	named, ok := obj.Type().(*types.Named)
	if !ok || obj.IsAlias() || named.TypeParams().Len() > 0 {
		return false
	}
	iface, ok := named.Underlying().(*types.Interface)
	return !ok || iface.IsMethodSet()
}

// interner is the summary.Interner of a Program.
type interner struct{ p *Program }

func (in interner) Intern(sym *ir.Symbol) *ir.Symbol {
	p := in.p
	switch {
	case sym.Flags&ir.Unique != 0:
		return p.Types.Intern(sym)
	case sym.Flags&ir.Imported != 0:
		return sym
	case sym.Kind == object.LayoutDescriptor:
		return p.Types.LayoutSymbol(sym.Layout)
	case sym.Kind == object.Support:
		return p.unit.InternExternal(sym)
	case sym.Kind == object.Runtime && sym.Flags&ir.Runtime != 0:
		helpers := p.unit.Runtime.Helpers[:]
		if i := slices.IndexFunc(helpers, func(h *ir.Symbol) bool { return h.Name == sym.Name }); i >= 0 {
			return helpers[i]
		}
		return p.unit.InternExternal(sym) // It is the race detector's.
	case sym.Flags == 0 && sym.Leaks == nil:
		return p.unit.InternExternal(sym)
	}
	return sym // What is known of it may depend on the declaration by which it was reached.
}

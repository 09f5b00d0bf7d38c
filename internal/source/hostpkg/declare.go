package hostpkg

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"github.com/graftgo/graft/host"
)

// declareAll declares every name in p.
func (imp *Importer) declareAll(p *pkg) error {
	if p.complete {
		return nil
	}
	if err := imp.declareFuncs(p, token.IsExported); err != nil {
		return err
	}
	for _, s := range p.allSymbols() {
		if err := imp.declare(p, s); err != nil {
			return err
		}
	}
	p.complete = true
	return nil
}

// declareName declares name in p, if p has it.
func (imp *Importer) declareName(p *pkg, name string) error {
	if obj := p.types.Scope().Lookup(name); obj != nil {
		return p.source.errFor(obj)
	}
	if s, ok := p.symbol(name); ok {
		return imp.declare(p, s)
	}
	// The name is generic, or else a mistake. For a mistake in case only,
	// go/types suggests the right name if it can see it.
	for _, s := range p.allSymbols() {
		if strings.EqualFold(s.Name, name) {
			if err := imp.declare(p, s); err != nil {
				return err
			}
		}
	}
	return imp.declareFuncs(p, func(declared string) bool { return strings.EqualFold(declared, name) })
}

// declare adds the object for s to p's scope, ready for use.
func (imp *Importer) declare(p *pkg, s host.Symbol) error {
	scope := p.types.Scope()
	if scope.Lookup(s.Name) != nil {
		return nil
	}
	obj, err := imp.object(p, s)
	if err != nil {
		return fmt.Errorf("host package %q: symbol %q: %w", p.types.Path(), s.Name, err)
	}
	// Converting the type may have loaded source that declared s already.
	existing := scope.Insert(obj)
	if existing != nil {
		return nil
	}
	if hasAddress(s) {
		imp.values[obj] = reflect.ValueOf(s.Value)
	}
	imp.expose(obj.Type())
	imp.fillAll()
	return nil
}

// object returns the go/types form of a symbol of p.
func (imp *Importer) object(p *pkg, s host.Symbol) (types.Object, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	switch s.Kind {
	case host.Func:
		return types.NewFunc(token.NoPos, p.types, s.Name, imp.signature(nil, s.Type(), p)), nil
	case host.Var:
		return types.NewVar(token.NoPos, p.types, s.Name, imp.convert(s.Type(), p)), nil
	case host.Type:
		t := imp.convert(s.Type(), p)
		return typeName(p.types, s.Name, t), nil
	case host.Const:
		value := typedValue(reflect.ValueOf(s.Value))
		return types.NewConst(token.NoPos, p.types, s.Name, imp.convert(s.Type(), p), value), nil
	}
	kind, value := untypedValue(s.Value)
	if value.Kind() == constant.Unknown {
		return nil, fmt.Errorf("malformed constant %q", s.Value)
	}
	return types.NewConst(token.NoPos, p.types, s.Name, types.Typ[kind], value), nil
}

// typeName returns the object by which pkg calls t name: t's own if it was declared
// there under that name, and otherwise an alias.
func typeName(pkg *types.Package, name string, t types.Type) *types.TypeName {
	if named, ok := t.(*types.Named); ok && named.TypeArgs() == nil {
		obj := named.Obj()
		if obj.Pkg() == pkg && obj.Name() == name {
			return obj
		}
	}
	alias := types.NewAlias(types.NewTypeName(token.NoPos, pkg, name, nil), t)
	return alias.Obj()
}

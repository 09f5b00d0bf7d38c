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
	if scope.Insert(obj) == nil {
		if s.Kind == host.Func || s.Kind == host.Var {
			imp.values[obj] = reflect.ValueOf(s.Value)
		}
		imp.expose(obj.Type())
		imp.fillHollow()
	}
	return nil
}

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
		if n, ok := t.(*types.Named); ok && n.TypeArgs() == nil && n.Obj().Pkg() == p.types && n.Obj().Name() == s.Name {
			return n.Obj(), nil
		}
		return types.NewAlias(types.NewTypeName(token.NoPos, p.types, s.Name, nil), t).Obj(), nil
	case host.Const:
		return types.NewConst(token.NoPos, p.types, s.Name, imp.convert(s.Type(), p), typedValue(reflect.ValueOf(s.Value))), nil
	}
	kind, value := untypedValue(s.Value)
	if value.Kind() == constant.Unknown {
		return nil, fmt.Errorf("malformed constant %q", s.Value)
	}
	return types.NewConst(token.NoPos, p.types, s.Name, types.Typ[kind], value), nil
}

func typedValue(v reflect.Value) constant.Value {
	switch {
	case v.Kind() == reflect.Bool:
		return constant.MakeBool(v.Bool())
	case v.CanInt():
		return constant.MakeInt64(v.Int())
	case v.CanUint():
		return constant.MakeUint64(v.Uint())
	case v.CanFloat():
		return constant.MakeFloat64(v.Float())
	case v.CanComplex():
		return makeComplex(constant.MakeFloat64(real(v.Complex())), constant.MakeFloat64(imag(v.Complex())))
	}
	return constant.MakeString(v.String())
}

func untypedValue(value any) (types.BasicKind, constant.Value) {
	switch v := value.(type) {
	case bool:
		return types.UntypedBool, constant.MakeBool(v)
	case string:
		return types.UntypedString, constant.MakeString(v)
	case rune:
		return types.UntypedRune, constant.MakeInt64(int64(v))
	case host.Int:
		return types.UntypedInt, parseSigned(string(v), token.INT)
	case host.Float:
		return types.UntypedFloat, parseFloat(v)
	case host.Complex:
		return types.UntypedComplex, makeComplex(parseFloat(v.Real), parseFloat(v.Imag))
	}
	return types.UntypedInt, typedValue(reflect.ValueOf(value))
}

func parseFloat(f host.Float) constant.Value {
	num, denom, isFraction := strings.Cut(string(f), "/")
	v := parseSigned(num, token.FLOAT)
	if !isFraction {
		return v
	}
	d := parseSigned(denom, token.FLOAT)
	if constant.Sign(d) == 0 {
		return constant.MakeUnknown()
	}
	return constant.BinaryOp(v, token.QUO, d)
}

func parseSigned(lit string, kind token.Token) constant.Value {
	if abs, ok := strings.CutPrefix(lit, "-"); ok {
		return constant.UnaryOp(token.SUB, constant.MakeFromLiteral(abs, kind, 0), 0)
	}
	return constant.MakeFromLiteral(lit, kind, 0)
}

func makeComplex(re, im constant.Value) constant.Value {
	return constant.BinaryOp(re, token.ADD, constant.MakeImag(im))
}

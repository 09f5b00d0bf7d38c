package bind

import (
	"fmt"
	"go/constant"
	"go/types"
	"strconv"
)

// A Symbol is an entry of a generated symbol table.
type Symbol struct {
	Name string
	Kind string // name of a host.Kind

	// The value is prefix + the qualified name + suffix, or just literal.
	prefix, suffix string
	literal        string
}

// Symbols returns the exported names of pkg that have a compiled form.
func Symbols(pkg *types.Package) []Symbol {
	var symbols []Symbol
	for _, name := range pkg.Scope().Names() {
		if obj := pkg.Scope().Lookup(name); obj.Exported() && !needsSource(obj) {
			symbols = append(symbols, symbolFor(obj))
		}
	}
	return symbols
}

// needsSource reports whether obj exists only at compile time: it is generic, or a constraint.
func needsSource(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Signature().TypeParams() != nil
	case *types.TypeName:
		if iface, ok := obj.Type().Underlying().(*types.Interface); ok && !iface.IsMethodSet() {
			return true
		}
		generic, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList })
		return ok && generic.TypeParams() != nil
	}
	return false
}

// symbolFor returns the entry for obj. Its value is p.F, &p.V, (*p.T)(nil) or p.C.
func symbolFor(obj types.Object) Symbol {
	s := Symbol{Name: obj.Name()}
	switch obj := obj.(type) {
	case *types.Func:
		s.Kind = "Func"
	case *types.Var:
		s.Kind = "Var"
		s.prefix = "&"
	case *types.TypeName:
		s.Kind = "Type"
		s.prefix, s.suffix = "(*", ")(nil)"
	case *types.Const:
		s.Kind = "Const"
		if t, ok := obj.Type().(*types.Basic); ok && t.Info()&types.IsUntyped != 0 {
			s.setUntyped(t.Kind(), obj.Val())
		}
	}
	return s
}

// setUntyped makes s an untyped constant. Where a Go value can hold it exactly,
// s refers to it by name, so that runtime.GOOS and math.MaxInt are right on
// whatever platform the table is compiled for.
func (s *Symbol) setUntyped(kind types.BasicKind, v constant.Value) {
	s.Kind = "Untyped"
	switch kind {
	case types.UntypedInt:
		_, fitsInt64 := constant.Int64Val(v)
		_, fitsUint64 := constant.Uint64Val(v)
		switch {
		case fitsInt64:
			s.prefix, s.suffix = "int64(", ")"
		case fitsUint64:
			s.prefix, s.suffix = "uint64(", ")"
		default:
			s.literal = fmt.Sprintf("host.Int(%q)", v.ExactString())
		}
	case types.UntypedFloat:
		s.literal = fmt.Sprintf("host.Float(%q)", v.ExactString())
	case types.UntypedComplex:
		s.literal = fmt.Sprintf("host.Complex{Real: %q, Imag: %q}", constant.Real(v).ExactString(), constant.Imag(v).ExactString())
	}
}

// entry returns s as an element of a []host.Symbol. It calls qualifier if the
// element refers to the symbol's package.
func (s Symbol) entry(qualifier func() string) string {
	value := s.literal
	if value == "" {
		value = s.prefix + qualifier() + s.Name + s.suffix
	}
	return "{Name: " + strconv.Quote(s.Name) + ", Kind: host." + s.Kind + ", Value: " + value + "},"
}

// Name returns the name of a declaration within its package: T.M for a method.
func Name(obj types.Object) string {
	if recv := receiver(obj); recv != nil {
		return recv.Name() + "." + obj.Name()
	}
	return obj.Name()
}

// receiver returns the type that declares obj, if obj is a concrete method.
func receiver(obj types.Object) *types.TypeName {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Signature().Recv() == nil {
		return nil
	}
	t := types.Unalias(fn.Signature().Recv().Type())
	if ptr, ok := t.(*types.Pointer); ok {
		t = types.Unalias(ptr.Elem())
	}
	if named, ok := t.(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

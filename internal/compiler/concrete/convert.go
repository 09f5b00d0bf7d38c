package concrete

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"
)

// This file converts the types of go/types, and replaces their type parameters on the way.

// An Env gives the type parameters in scope their arguments. Nil is the empty Env.
type Env struct {
	params []*types.TypeParam
	args   []*Type

	// In the Env of a generic type's declaration, the last numOwn parameters are that
	// type's. The others are those of the function around it.
	numOwn int

	converted map[types.Type]*Type // what Of has returned in this Env
}

// With returns env extended with the given parameters. They get the first of args, and
// any further args are ignored.
func (env *Env) With(params *types.TypeParamList, args []*Type) *Env {
	if params.Len() == 0 {
		return env
	}
	ext := new(Env)
	if env != nil {
		// Clipping makes the appends copy, so that env can be extended again.
		ext.params = slices.Clip(env.params)
		ext.args = slices.Clip(env.args)
	}
	ext.params = slices.AppendSeq(ext.params, params.TypeParams())
	ext.args = append(ext.args, args[:params.Len()]...)
	return ext
}

// ofFunction returns the part of env that binds a function's type parameters, or nil if there are none.
func (env *Env) ofFunction() *Env {
	n := len(env.args) - env.numOwn
	switch {
	case n == 0:
		return nil
	case env.numOwn == 0:
		return env
	}
	return &Env{params: env.params[:n], args: env.args[:n]}
}

// Of returns the type that t stands for in env. The receiver of a signature is left out.
func (u *Universe) Of(t types.Type, env *Env) *Type {
	// These are common, and need no map.
	switch t := t.(type) {
	case *types.Basic:
		return u.basics[basicKinds[t.Kind()]]
	case *types.Pointer:
		return u.Of(t.Elem(), env).Pointer()
	case *types.TypeParam:
		return env.args[slices.Index(env.params, t)]
	}

	if env == nil {
		env = &u.emptyEnv
	}
	if known := env.converted[t]; known != nil {
		return known
	}
	result := u.convert(t, env)
	if env.converted == nil {
		env.converted = make(map[types.Type]*Type)
	}
	env.converted[t] = result
	return result
}

// OfAll returns the types of the variables of a tuple.
func (u *Universe) OfAll(vars *types.Tuple, env *Env) []*Type {
	list := make([]*Type, vars.Len())
	for i := range list {
		list[i] = u.Of(vars.At(i).Type(), env)
	}
	return list
}

// OfList returns the types of a list of type arguments.
func (u *Universe) OfList(args *types.TypeList, env *Env) []*Type {
	list := make([]*Type, args.Len())
	for i := range list {
		list[i] = u.Of(args.At(i), env)
	}
	return list
}

// convert is Of for a type that env has not met before.
func (u *Universe) convert(t types.Type, env *Env) *Type {
	switch t := t.(type) {
	case *types.Alias:
		return u.Of(types.Unalias(t), env)
	case *types.Named:
		return u.convertNamed(t, env)
	case *types.Slice:
		return u.Of(t.Elem(), env).Slice()
	case *types.Array:
		return u.Of(t.Elem(), env).Array(t.Len())
	case *types.Map:
		elem := u.Of(t.Elem(), env)
		key := u.Of(t.Key(), env)
		return u.internSimple(simpleKey{kind: reflect.Map, elem: elem, key: key})
	case *types.Chan:
		elem := u.Of(t.Elem(), env)
		return u.internSimple(simpleKey{kind: reflect.Chan, elem: elem, n: int64(chanDirs[t.Dir()])})
	case *types.Signature:
		return u.Func(u.OfAll(t.Params(), env), u.OfAll(t.Results(), env), t.Variadic())
	case *types.Struct:
		return u.convertStruct(t, env)
	case *types.Interface:
		return u.convertInterface(t, env)
	}
	panic(fmt.Sprintf("concrete: unexpected type %v", t))
}

var chanDirs = [...]reflect.ChanDir{
	types.SendRecv: reflect.BothDir,
	types.SendOnly: reflect.SendDir,
	types.RecvOnly: reflect.RecvDir,
}

func (u *Universe) convertStruct(t *types.Struct, env *Env) *Type {
	fields := make([]Field, t.NumFields())
	for i := range fields {
		f := t.Field(i)
		fields[i] = Field{
			Name:     f.Name(),
			Tag:      t.Tag(i),
			Pkg:      qualifier(f),
			Embedded: f.Embedded(),
			Type:     u.Of(f.Type(), env),
		}
	}
	return u.intern(Type{Kind: reflect.Struct, fields: fields})
}

// convertInterface flattens t: the methods of the interfaces that it embeds become its own.
func (u *Universe) convertInterface(t *types.Interface, env *Env) *Type {
	// Through embedding, an interface literal can contain itself with no defined type in
	// between. go/types lets that pass, and converting it would never end.
	if slices.Contains(u.converting, t) {
		refuse("invalid recursive type: anonymous interface refers to itself")
	}
	u.converting = append(u.converting, t)
	defer func() { u.converting = u.converting[:len(u.converting)-1] }()

	methods := make([]*Method, t.NumMethods())
	for i := range methods {
		m := t.Method(i)
		methods[i] = &Method{Name: m.Name(), Pkg: qualifier(m), typ: u.Of(m.Type(), env)}
	}
	slices.SortFunc(methods, compareMethods)
	return u.intern(Type{Kind: reflect.Interface, methods: methods})
}

// convertNamed returns the one Type for a declaration and its type arguments.
//
// A type that is declared in a generic function is a new one for each instance of that.
// So the function's type arguments count as the type's too:
//
//	func F[A any]() { type T[B any] struct{} }
//
// In F[int], T[string] has the arguments int and string, and is called T[int;string].
func (u *Universe) convertNamed(t *types.Named, env *Env) *Type {
	origin := t.Origin()
	obj := origin.Obj()
	n := &named{obj: obj}
	var outer *Env
	if isLocal(obj) {
		outer = env.ofFunction()
	}
	if outer != nil {
		n.args = slices.Clip(outer.args)
		n.numOuter = len(outer.args)
	}
	n.args = append(n.args, u.OfList(t.TypeArgs(), env)...)

	key := namedKey{obj: u.original(obj), args: Key(n.args)}
	if known := u.nameds[key]; known != nil {
		return known
	}

	ownArgs := n.args[n.numOuter:]
	n.env = outer.With(origin.TypeParams(), ownArgs)
	if n.env != outer { // The type has parameters of its own.
		n.env.numOwn = len(ownArgs)
	}
	result := u.add(&Type{Kind: kindOf(origin.Underlying()), named: n})
	u.findDeclarer(result)
	for _, arg := range n.args {
		result.inherit(arg)
	}
	u.nameds[key] = result
	return result
}

// Identify says that obj declares the same type as earlier does, in another version of the source.
func (u *Universe) Identify(obj, earlier *types.TypeName) {
	if u.originals == nil {
		u.originals = make(map[*types.TypeName]*types.TypeName)
	}
	u.originals[obj] = u.original(earlier)
}

func (u *Universe) original(obj *types.TypeName) *types.TypeName {
	if first := u.originals[obj]; first != nil {
		return first
	}
	return obj
}

// findDeclarer records whether the new defined type t comes from the host or from loaded code.
func (u *Universe) findDeclarer(t *Type) {
	obj := t.named.obj
	if obj.Pkg() == nil {
		t.named.host = reflect.TypeFor[error]() // No other type of a value is defined outside a package.
		return
	}
	if host, ok := u.host.Type(obj); ok {
		t.named.host = host
		return
	}
	// If this is false, the type comes from the host's generic source.
	t.loaded = u.host.IsLoaded(obj.Pkg())
}

// qualifier returns the package that is part of obj's name: its own if that is not
// exported, and otherwise nil.
func qualifier(obj types.Object) *types.Package {
	if token.IsExported(obj.Name()) {
		return nil
	}
	return obj.Pkg()
}

// PathOf returns the path of pkg, which may be nil.
func PathOf(pkg *types.Package) string {
	if pkg == nil {
		return ""
	}
	return pkg.Path()
}

// isLocal reports whether obj is declared in a function.
func isLocal(obj types.Object) bool {
	return obj.Parent() != nil && obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope()
}

// kindOf returns the kind of an underlying type, without converting it.
func kindOf(under types.Type) reflect.Kind {
	switch t := under.(type) {
	case *types.Basic:
		return basicKinds[t.Kind()]
	case *types.Pointer:
		return reflect.Pointer
	case *types.Slice:
		return reflect.Slice
	case *types.Array:
		return reflect.Array
	case *types.Map:
		return reflect.Map
	case *types.Chan:
		return reflect.Chan
	case *types.Signature:
		return reflect.Func
	case *types.Struct:
		return reflect.Struct
	}
	return reflect.Interface
}

// basicKinds maps each basic type to its kind. That of an untyped constant is its default
// type, and nil counts as an unsafe.Pointer.
var basicKinds = [...]reflect.Kind{
	types.Bool:           reflect.Bool,
	types.Int:            reflect.Int,
	types.Int8:           reflect.Int8,
	types.Int16:          reflect.Int16,
	types.Int32:          reflect.Int32,
	types.Int64:          reflect.Int64,
	types.Uint:           reflect.Uint,
	types.Uint8:          reflect.Uint8,
	types.Uint16:         reflect.Uint16,
	types.Uint32:         reflect.Uint32,
	types.Uint64:         reflect.Uint64,
	types.Uintptr:        reflect.Uintptr,
	types.Float32:        reflect.Float32,
	types.Float64:        reflect.Float64,
	types.Complex64:      reflect.Complex64,
	types.Complex128:     reflect.Complex128,
	types.String:         reflect.String,
	types.UnsafePointer:  reflect.UnsafePointer,
	types.UntypedBool:    reflect.Bool,
	types.UntypedInt:     reflect.Int,
	types.UntypedRune:    reflect.Int32,
	types.UntypedFloat:   reflect.Float64,
	types.UntypedComplex: reflect.Complex128,
	types.UntypedString:  reflect.String,
	types.UntypedNil:     reflect.UnsafePointer,
}

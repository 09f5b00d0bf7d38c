package concrete

import (
	"encoding/binary"
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A Host knows the types that are compiled into the running program.
type Host interface {
	// Type returns the descriptor of a defined type, if the host has it.
	Type(*types.TypeName) (reflect.Type, bool)
	// IsLoaded reports whether pkg is loaded code, and not a package of the host.
	IsLoaded(pkg *types.Package) bool
	// Hash returns the hash in a descriptor of the host.
	Hash(reflect.Type) uint32
	// MethodEntries returns the code for m in the method table of t.
	MethodEntries(t *Type, m *Method) Entries
}

// Entries are the two ways into a method: object.Method's Ifn and Tfn.
type Entries struct{ Ifn, Tfn *ir.Symbol }

// A Universe is the set of types of one program. It is not safe for concurrent use.
type Universe struct {
	host   Host
	target *ir.Target

	basics    [reflect.UnsafePointer + 1]*Type
	simples   map[simpleKey]*Type
	literals  map[string]*Type
	nameds    map[namedKey]*Type
	plain     Env // outside generic code
	count     int32
	key       []byte
	open      []*types.Interface // that are being converted
	locals    map[*types.Package][]*types.TypeName
	requiring []*Type // see requireAll

	subjects map[*ir.Symbol]Subject
	itabs    map[Subject]*ir.Symbol
}

type simpleKey struct {
	kind      reflect.Kind
	elem, key *Type
	n         int64
}

type namedKey struct {
	obj  *types.TypeName
	args string
}

// An Env gives the type parameters in scope their arguments. Nil is the empty Env.
type Env struct {
	params []*types.TypeParam
	args   []*Type
	own    int // how many of them, at the end, are a type's and not a function's
	cache  map[types.Type]*Type
}

// With returns env extended with the given parameters, and consumes as many args.
func (env *Env) With(params *types.TypeParamList, args []*Type) *Env {
	if params.Len() == 0 {
		return env
	}
	ext := new(Env)
	if env != nil {
		ext.params, ext.args = slices.Clip(env.params), slices.Clip(env.args)
	}
	ext.params = slices.AppendSeq(ext.params, params.TypeParams())
	ext.args = append(ext.args, args[:params.Len()]...)
	return ext
}

// A LimitError is what the methods of this package panic with when a type is
// too large for Go or for Graft.
type LimitError struct{ Msg string }

func (e *LimitError) Error() string { return e.Msg }

func refuse(format string, args ...any) { panic(&LimitError{fmt.Sprintf(format, args...)}) }

// MaxDepth is how deeply a type may be nested once its type arguments are written out.
const MaxDepth = 10_000

// NewUniverse returns a universe that has only the predeclared types.
func NewUniverse(host Host, target *ir.Target) *Universe {
	u := &Universe{
		host: host, target: target,
		simples: make(map[simpleKey]*Type), literals: make(map[string]*Type), nameds: make(map[namedKey]*Type),
		subjects: make(map[*ir.Symbol]Subject), itabs: make(map[Subject]*ir.Symbol),
	}
	for _, kind := range basicKinds {
		if u.basics[kind] == nil {
			u.basics[kind] = u.literal(&Type{Kind: kind})
		}
	}
	u.basics[reflect.String].elem = u.basics[reflect.Uint8]
	return u
}

// basicKinds maps an untyped constant to its default type, and nil to unsafe.Pointer.
var basicKinds = [...]reflect.Kind{
	types.Bool: reflect.Bool, types.Int: reflect.Int, types.Int8: reflect.Int8, types.Int16: reflect.Int16,
	types.Int32: reflect.Int32, types.Int64: reflect.Int64, types.Uint: reflect.Uint, types.Uint8: reflect.Uint8,
	types.Uint16: reflect.Uint16, types.Uint32: reflect.Uint32, types.Uint64: reflect.Uint64, types.Uintptr: reflect.Uintptr,
	types.Float32: reflect.Float32, types.Float64: reflect.Float64,
	types.Complex64: reflect.Complex64, types.Complex128: reflect.Complex128,
	types.String: reflect.String, types.UnsafePointer: reflect.UnsafePointer,
	types.UntypedBool: reflect.Bool, types.UntypedInt: reflect.Int, types.UntypedRune: reflect.Int32,
	types.UntypedFloat: reflect.Float64, types.UntypedComplex: reflect.Complex128,
	types.UntypedString: reflect.String, types.UntypedNil: reflect.UnsafePointer,
}

// Basic returns a predeclared type, or unsafe.Pointer.
func (u *Universe) Basic(kind reflect.Kind) *Type { return u.basics[kind] }

// Any returns the empty interface.
func (u *Universe) Any() *Type { return u.intern(Type{Kind: reflect.Interface}) }

// Func returns a function type.
func (u *Universe) Func(params, results []*Type, variadic bool) *Type {
	return u.intern(Type{Kind: reflect.Func, params: params, results: results, variadic: variadic})
}

// Tuple returns a struct type with fields of the given types.
func (u *Universe) Tuple(list ...*Type) *Type {
	fields := make([]Field, len(list))
	for i, t := range list {
		fields[i] = Field{Name: fmt.Sprint("F", i), Type: t}
	}
	return u.intern(Type{Kind: reflect.Struct, fields: fields})
}

// Of returns the type that t stands for in env. The receiver of a signature is left out.
func (u *Universe) Of(t types.Type, env *Env) *Type {
	switch t := t.(type) {
	case *types.Basic:
		return u.basics[basicKinds[t.Kind()]]
	case *types.Pointer:
		return u.Of(t.Elem(), env).Pointer()
	case *types.TypeParam:
		return env.args[slices.Index(env.params, t)]
	}
	if env == nil {
		env = &u.plain
	}
	known := env.cache[t]
	if known == nil {
		if known = u.convert(t, env); env.cache == nil {
			env.cache = make(map[types.Type]*Type)
		}
		env.cache[t] = known
	}
	return known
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
		return u.simple(reflect.Map, u.Of(t.Elem(), env), u.Of(t.Key(), env), 0)
	case *types.Chan:
		dir := [...]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}
		return u.simple(reflect.Chan, u.Of(t.Elem(), env), nil, int64(dir[t.Dir()]))
	case *types.Signature:
		return u.Func(u.OfAll(t.Params(), env), u.OfAll(t.Results(), env), t.Variadic())
	case *types.Struct:
		fields := make([]Field, t.NumFields())
		for i := range fields {
			f := t.Field(i)
			fields[i] = Field{Name: f.Name(), Tag: t.Tag(i), Pkg: qualifier(f), Embedded: f.Embedded(), Type: u.Of(f.Type(), env)}
		}
		return u.intern(Type{Kind: reflect.Struct, fields: fields})
	case *types.Interface:
		if slices.Contains(u.open, t) { // through embedding, which go/types lets pass
			refuse("invalid recursive type: anonymous interface refers to itself")
		}
		u.open = append(u.open, t)
		defer func() { u.open = u.open[:len(u.open)-1] }()
		methods := make([]*Method, t.NumMethods())
		for i := range methods {
			m := t.Method(i)
			methods[i] = &Method{Name: m.Name(), Pkg: qualifier(m), typ: u.Of(m.Type(), env)}
		}
		slices.SortFunc(methods, compareMethods)
		return u.intern(Type{Kind: reflect.Interface, methods: methods})
	}
	panic(fmt.Sprintf("concrete: unexpected type %v", t))
}

// qualifier returns the package that is part of obj's name.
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

func (u *Universe) convertNamed(t *types.Named, env *Env) *Type {
	obj := t.Origin().Obj()
	// A type declared in a generic function is a new one for each instance.
	var outer *Env
	n := &named{obj: obj}
	if count := len(env.args) - env.own; count > 0 && isLocal(obj) {
		if outer = env; env.own > 0 {
			outer = &Env{params: env.params[:count], args: env.args[:count]}
		}
		n.args, n.outer = env.args[:count:count], count
	}
	n.args = append(n.args, u.OfList(t.TypeArgs(), env)...)
	key := namedKey{obj, Key(n.args)}
	if known := u.nameds[key]; known != nil {
		return known
	}
	if n.env = outer.With(t.Origin().TypeParams(), n.args[n.outer:]); n.env != outer {
		n.env.own = len(n.args) - n.outer
	}
	made := u.literal(&Type{Kind: kindOf(t.Origin().Underlying()), named: n})
	if obj.Pkg() == nil {
		n.host = reflect.TypeFor[error]()
	} else if host, ok := u.host.Type(obj); ok {
		n.host = host
	} else {
		made.loaded = u.host.IsLoaded(obj.Pkg())
	}
	for _, arg := range n.args {
		made.include(arg)
	}
	u.nameds[key] = made
	return made
}

// isLocal reports whether obj is declared in a function.
func isLocal(obj types.Object) bool {
	return obj.Parent() != nil && obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope()
}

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

// Key returns a string that is equal for equal lists of types.
func Key(list []*Type) string {
	key := make([]byte, 0, 16)
	for _, t := range list {
		key = binary.AppendUvarint(key, uint64(t.id))
	}
	return string(key)
}

// literal adds t, which is new, to u.
func (u *Universe) literal(t *Type) *Type {
	u.count++
	t.u, t.id = u, u.count
	for c := range t.components {
		t.include(c)
	}
	return t
}

func (t *Type) include(part *Type) {
	t.loaded = t.loaded || part.loaded
	if t.depth = max(t.depth, part.depth+1); t.depth > MaxDepth {
		refuse("type is nested more than %d deep", MaxDepth)
	}
}

func (u *Universe) simple(kind reflect.Kind, elem, key *Type, n int64) *Type {
	k := simpleKey{kind, elem, key, n}
	t := u.simples[k]
	if t == nil {
		t = u.literal(&Type{Kind: kind, elem: elem, key: key, length: n, dir: reflect.ChanDir(n)})
		u.simples[k] = t
	}
	return t
}

// intern returns the one struct, function or interface type that is identical to t.
func (u *Universe) intern(t Type) *Type {
	u.key = t.appendKey(u.key[:0])
	known := u.literals[string(u.key)]
	if known == nil {
		known = u.literal(new(t))
		u.literals[string(u.key)] = known
	}
	return known
}

// appendKey encodes a struct, function or interface literal.
func (t *Type) appendKey(key []byte) []byte {
	text := func(list ...string) {
		for _, s := range list {
			key = append(binary.AppendUvarint(key, uint64(len(s))), s...)
		}
	}
	flag := func(b bool) {
		if key = append(key, 0); b {
			key[len(key)-1] = 1
		}
	}
	key = binary.AppendUvarint(append(key, byte(t.Kind)), uint64(len(t.params)+len(t.fields)))
	flag(t.variadic)
	for _, f := range t.fields {
		text(f.Name, f.Tag, PathOf(f.Pkg))
		flag(f.Embedded)
	}
	if t.IsInterface() {
		key = binary.AppendUvarint(key, uint64(len(t.methods)))
		for _, m := range t.methods {
			text(m.Name, PathOf(m.Pkg))
		}
	}
	for c := range t.components {
		key = binary.AppendUvarint(key, uint64(c.id))
	}
	return key
}

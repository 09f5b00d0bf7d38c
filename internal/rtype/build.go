package rtype

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/graftgo/graft/internal/goabi"
	"github.com/graftgo/graft/internal/ir"
)

// Identity is the address of the descriptor, so a type that exists must be
// found, not made. Package reflect does that for the type literals that it can
// make, and so they come from there. That also keeps them the same as any that
// the program asks reflect for later. The rest is made here: defined types,
// interfaces, and structs with embedded fields.
//
// A defined type can refer to itself, so it is made in two steps. The first
// gives it all that reflect asks of a component: name, size, pointers, equality
// and the shapes of its fields. The second, later, adds the true components.

// shared has what is made once for the whole process.
var shared struct {
	sync.Mutex
	types  map[string]*goabi.Type // that mention nothing loaded
	equals map[string]*equality
}

// Resolve gives an address to each symbol that u has handed out since the last
// call. Every method must have its address.
func (u *Universe) Resolve() {
	shared.Lock()
	defer shared.Unlock()
	if shared.types == nil {
		shared.types, shared.equals = make(map[string]*goabi.Type), make(map[string]*equality)
	}
	var b builder
	for _, t := range u.descriptors {
		t.symbol.Addr = b.desc(t).Addr()
	}
	for i := 0; i < len(b.unfinished); i++ {
		b.finish(b.unfinished[i])
	}
	b.finishMaps()
	for _, t := range u.layouts {
		t.layout.Addr = layoutType(t.layout.Layout).Addr()
	}
	for pair, sym := range u.itabs {
		if sym.Addr == 0 {
			sym.Addr = uintptr(unsafe.Pointer(goabi.StaticItab(pair[0].desc, pair[1].desc)))
		}
	}
	for t, sym := range u.equals {
		sym.Addr = uintptr(goabi.Funcval(reflect.ValueOf(equalityOf(t).fn)))
	}
	u.descriptors, u.layouts = nil, nil
}

func layoutType(l *ir.Layout) *goabi.Type {
	key := string(append(binary.AppendUvarint([]byte{0, byte(l.Align)}, uint64(l.Size)), l.Mask...))
	if shared.types[key] == nil {
		shared.types[key] = goabi.NewType(goabi.TypeSpec{
			Kind: reflect.Struct, String: "struct {...}", Size: l.Size, Align: l.Align, PtrBytes: l.PtrBytes, Mask: l.Mask,
		})
	}
	return shared.types[key]
}

type builder struct {
	unfinished []*Type
	maps       []*Type // literals before the defined types that have them underneath
}

// standIns has each predeclared type, and for other kinds one with the right shape.
var standIns = [...]reflect.Type{
	reflect.Bool: reflect.TypeFor[bool](), reflect.Uintptr: reflect.TypeFor[uintptr](),
	reflect.Int: reflect.TypeFor[int](), reflect.Uint: reflect.TypeFor[uint](),
	reflect.Int8: reflect.TypeFor[int8](), reflect.Uint8: reflect.TypeFor[uint8](),
	reflect.Int16: reflect.TypeFor[int16](), reflect.Uint16: reflect.TypeFor[uint16](),
	reflect.Int32: reflect.TypeFor[int32](), reflect.Uint32: reflect.TypeFor[uint32](),
	reflect.Int64: reflect.TypeFor[int64](), reflect.Uint64: reflect.TypeFor[uint64](),
	reflect.Float32: reflect.TypeFor[float32](), reflect.Float64: reflect.TypeFor[float64](),
	reflect.Complex64: reflect.TypeFor[complex64](), reflect.Complex128: reflect.TypeFor[complex128](),
	reflect.String: reflect.TypeFor[string](), reflect.UnsafePointer: reflect.TypeFor[unsafe.Pointer](),
	reflect.Chan: reflect.TypeFor[chan int](), reflect.Func: reflect.TypeFor[func()](),
	reflect.Interface: reflect.TypeFor[any](), reflect.Map: reflect.TypeFor[map[int]int](),
	reflect.Pointer: reflect.TypeFor[*int](), reflect.Slice: reflect.TypeFor[[]int](),
}

func (b *builder) desc(t *Type) *goabi.Type {
	if t.desc == nil {
		if rt := b.fromReflect(t); rt != nil {
			t.desc = goabi.TypeOf(rt)
		} else {
			b.findOrMake(t)
		}
	}
	return t.desc
}

func (b *builder) reflect(t *Type) reflect.Type { return b.desc(t).Reflect() }

func mapSlice[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, x := range list {
		out[i] = f(x)
	}
	return out
}

// fromReflect returns t as the host or reflect has it, or nil.
func (b *builder) fromReflect(t *Type) reflect.Type {
	if t.named != nil {
		return t.named.host
	}
	withEqual := func(rt reflect.Type) reflect.Type {
		if t.shaped().comparable {
			goabi.TypeOf(rt).SetEqual(equalityOf(t).fn)
		}
		return rt
	}
	switch t.Kind {
	case reflect.Pointer:
		return reflect.PointerTo(b.reflect(t.elem))
	case reflect.Slice:
		return reflect.SliceOf(b.reflect(t.elem))
	case reflect.Array:
		return withEqual(reflect.ArrayOf(int(t.length), b.reflect(t.elem)))
	case reflect.Chan:
		return reflect.ChanOf(t.dir, b.reflect(t.elem))
	case reflect.Map:
		rt := reflect.MapOf(b.reflect(t.key), b.reflect(t.elem))
		b.maps = append(b.maps, t)
		return rt
	case reflect.Func:
		if len(t.params)+len(t.results) > 128 { // FuncOf's limit
			return nil
		}
		return reflect.FuncOf(mapSlice(t.params, b.reflect), mapSlice(t.results, b.reflect), t.variadic)
	case reflect.Struct:
		if slices.ContainsFunc(t.fields, func(f Field) bool { return f.Embedded }) {
			return nil
		}
		return withEqual(reflect.StructOf(mapSlice(t.fields, func(f Field) reflect.StructField {
			return reflect.StructField{Name: f.Name, PkgPath: pathOf(f.Pkg), Type: b.reflect(f.Type), Tag: reflect.StructTag(f.Tag)}
		})))
	case reflect.Interface:
		if len(t.methods) > 0 {
			return nil
		}
	}
	return standIns[t.Kind]
}

// findOrMake sets the descriptor of a type that reflect cannot make.
func (b *builder) findOrMake(t *Type) {
	if t.loaded {
		b.start(t)
		return
	}
	var key []byte
	address := func(c *Type) uint64 { return uint64(b.desc(c).Addr()) }
	if n := t.named; n != nil {
		key = fmt.Append([]byte{1}, n.obj.Pkg().Path(), t.LinkString(), mapSlice(n.args, address))
	} else {
		key = t.appendKey(nil, address)
	}
	if t.desc = shared.types[string(key)]; t.desc == nil {
		if t.desc = b.findInHost(t); t.desc == nil {
			b.start(t)
		}
		shared.types[string(key)] = t.desc
	}
}

// findInHost looks for t among the host's descriptors. If the linker has pruned
// the methods of one, calling them through it would be fatal, so it will not do.
// The host never puts a value of such a type in an interface.
func (b *builder) findInHost(t *Type) *goabi.Type {
	candidates := goabi.HostTypes(t.String())
	for _, p := range goabi.HostTypes("*" + t.String()) {
		candidates = append(candidates, goabi.TypeOf(p.Reflect().Elem()))
	}
	for _, c := range candidates {
		rt := c.Reflect()
		pruned := func(m goabi.Method) bool { return m.Pruned && m.PkgPath == "" }
		if b.matches(t, rt) && (t.IsInterface() || len(t.Pointer().Methods()) == 0 ||
			!slices.ContainsFunc(slices.Concat(goabi.Methods(rt), goabi.Methods(reflect.PointerTo(rt))), pruned)) {
			return c
		}
	}
	return nil
}

// matches reports whether rt, which prints like t, is t.
func (b *builder) matches(t *Type, rt reflect.Type) bool {
	if rt.Kind() != t.Kind || (rt.Name() == "") != (t.named == nil) {
		return false
	}
	if t.named != nil {
		return rt.PkgPath() == t.named.obj.Pkg().Path()
	}
	for i, f := range t.fields {
		if have := rt.Field(i); have.Name != f.Name || have.Type != b.reflect(f.Type) || have.PkgPath != pathOf(f.Pkg) {
			return false
		}
	}
	if t.IsInterface() {
		for i, m := range t.methods {
			if have := rt.Method(i); have.Type != b.reflect(m.typ) || have.PkgPath != pathOf(m.Pkg) {
				return false
			}
		}
	}
	return t.Kind != reflect.Func || slices.Equal(slices.AppendSeq(slices.Collect(rt.Ins()), rt.Outs()),
		mapSlice(slices.Concat(t.params, t.results), b.reflect))
}

// start takes the first step in making t, and its pointer type if that has methods.
func (b *builder) start(t *Type) {
	l := t.Layout().Layout
	spec := goabi.TypeSpec{
		Kind: t.Kind, String: t.String(), Named: t.named != nil, Hash: t.hash, PkgPath: t.pkgPath(),
		Size: l.Size, Align: l.Align, PtrBytes: l.PtrBytes, Mask: l.Mask, Regular: t.IsRegular(),
		Methods: len(t.entries), Params: len(t.Params()) + len(t.Results()),
	}
	if t.shaped().comparable {
		spec.Equal = equalityOf(t).fn
	}
	t.desc = goabi.NewType(spec)
	b.unfinished = append(b.unfinished, t)
	b.setAggregate(t, b.shape)
	if p := t.pointer; p != nil && len(p.entries) > 0 {
		b.start(p)
		p.desc.SetElem(t.desc)
		t.desc.SetPointer(p.desc)
	}
}

// pkgPath returns the package of a defined type, or of the one that t points to.
func (t *Type) pkgPath() string {
	if t.isLiteralPointer() {
		t = t.elem
	}
	if t.named == nil {
		return ""
	}
	return t.named.obj.Pkg().Path()
}

// shape returns a type that is laid out, hashed and scanned like t. It follows
// no reference, so it never comes back to a type that is being started.
func (b *builder) shape(t *Type) *goabi.Type {
	switch {
	case t.Kind != reflect.Array && t.Kind != reflect.Struct:
		return goabi.TypeOf(standIns[t.Kind])
	case t.named != nil && (t.loaded || t.named.host != nil):
		return b.desc(t)
	case t.Kind == reflect.Array:
		return goabi.TypeOf(reflect.ArrayOf(int(t.Len()), b.shape(t.Elem()).Reflect()))
	}
	fields := make([]reflect.StructField, len(t.Fields()))
	for i, f := range t.Fields() {
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: b.shape(f.Type).Reflect()}
	}
	return goabi.TypeOf(reflect.StructOf(fields))
}

// setAggregate gives an array or a struct its components, as seen through desc.
func (b *builder) setAggregate(t *Type, desc func(*Type) *goabi.Type) {
	switch t.Kind {
	case reflect.Array:
		t.desc.SetArray(desc(t.Elem()), desc(t.Elem().Slice()), t.Len())
	case reflect.Struct:
		fields, pkgPath := make([]goabi.Field, len(t.Fields())), ""
		for i, f := range t.Fields() {
			fields[i] = goabi.Field{Name: f.Name, Tag: f.Tag, Embedded: f.Embedded, Type: desc(f.Type), Offset: t.Offset(i)}
			if f.Pkg != nil {
				pkgPath = f.Pkg.Path()
			}
		}
		t.desc.SetFields(pkgPath, fields)
	}
}

// finish takes the second step.
func (b *builder) finish(t *Type) {
	methods := mapSlice(t.Methods(), func(m *Method) goabi.Method {
		return goabi.Method{Name: m.Name, PkgPath: pathOf(m.Pkg), Type: b.reflect(m.Type())}
	})
	switch t.Kind {
	case reflect.Interface:
		t.desc.SetInterface(t.pkgPath(), methods)
		return
	case reflect.Pointer, reflect.Slice:
		t.desc.SetElem(b.desc(t.Elem()))
	case reflect.Chan:
		t.desc.SetChan(b.desc(t.Elem()), t.Under().dir)
	case reflect.Map:
		b.desc(t.Under())
		b.maps = append(b.maps, t)
	case reflect.Func:
		t.desc.SetFunc(mapSlice(t.Params(), b.desc), mapSlice(t.Results(), b.desc), t.IsVariadic())
	default:
		b.setAggregate(t, b.desc)
	}
	for i, e := range t.entries {
		methods[i].Ifn, methods[i].Tfn = e.Ifn.Addr, e.Tfn.Addr
	}
	t.desc.SetMethods(methods)
}

// finishMaps comes last, because a hash function depends on the true components of its key.
func (b *builder) finishMaps() {
	for _, t := range b.maps {
		if t.named == nil {
			goabi.SpeedUpMap(t.desc)
		} else {
			t.desc.SetMap(t.Under().desc)
		}
	}
}

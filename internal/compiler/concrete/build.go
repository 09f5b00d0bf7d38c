package concrete

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/process/goabi"
)

// Identity is the address of the descriptor, so a type that exists must be
// found, not made. None can exist if it is declared by loaded code, or is made of
// a type that does not exist. Other type literals come from package reflect, if
// it can make them, which finds the host's. The rest is looked for among what
// Graft has made before, and among the host's types.
//
// What is left is made all at once, since types refer to each other in cycles.

// shared has what is made once for the whole process.
var shared = struct {
	sync.Mutex
	types   map[digest]uintptr // grows with reloads, so it has no pointers to scan
	equals  routines[goabi.EqualFunc]
	hashers routines[goabi.HashFunc]
}{types: make(map[digest]uintptr), equals: make(routines[goabi.EqualFunc]), hashers: make(routines[goabi.HashFunc])}

// A digest stands for a key of any length. With 128 bits no two will be equal.
type digest [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf(key []byte) digest {
	return digest{maphash.Bytes(seeds[0], key), maphash.Bytes(seeds[1], key)}
}

func sharedType(key digest) *goabi.Type { return (*goabi.Type)(goabi.Pointer(shared.types[key])) }

// Resolve gives an address to each symbol that u has handed out since the last
// call. Every method must have its address. It returns the descriptors that it
// made for loaded types.
func (u *Universe) Resolve() (made []*goabi.Type) {
	shared.Lock()
	defer shared.Unlock()
	b := builder{shapes: make(map[*Type]reflect.Type)}
	for _, t := range u.descriptors {
		b.ref(t)
	}
	made = b.make()
	for _, t := range u.descriptors {
		t.symbol.Addr = t.desc.Addr()
	}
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
	return made
}

func layoutType(l *ir.Layout) *goabi.Type {
	key := digestOf(append(binary.AppendUvarint([]byte{0, byte(l.Align)}, uint64(l.Size)), l.Mask...))
	if sharedType(key) == nil {
		shared.types[key] = goabi.NewLayout(l.Size, l.Align, l.PtrBytes, l.Mask).Addr()
	}
	return sharedType(key)
}

type builder struct {
	missing []*Type
	shapes  map[*Type]reflect.Type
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

// ref returns where the descriptor of t will be after make.
func (b *builder) ref(t *Type) goabi.Ref {
	b.exists(t)
	return &t.desc
}

// exists reports whether t has a descriptor. If not, make will give it one.
func (b *builder) exists(t *Type) bool {
	if t.desc == nil && !t.missing {
		if t.desc = b.find(t); t.desc == nil {
			t.missing, b.missing = true, append(b.missing, t)
		}
	}
	return t.desc != nil
}

func (b *builder) find(t *Type) *goabi.Type {
	parts := t.components
	if t.named != nil {
		if t.named.host != nil {
			return goabi.TypeOf(t.named.host)
		}
		if parts = slices.Values(t.named.args); t.isDeclaredByProgram() {
			return nil
		}
	}
	complete := true
	for part := range parts {
		complete = b.exists(part) && complete
	}
	switch {
	case !complete && t.named != nil:
		return findInHost(t) // which may have no descriptor for a type argument
	case !complete:
		return nil
	case t.isLeftToReflect():
		return goabi.TypeOf(fromReflect(t))
	}
	key := t.sharedKey()
	desc := sharedType(key)
	if desc == nil {
		if desc = findInHost(t); t.Kind == reflect.Func && t.named == nil {
			desc = b.settleFunc(t, desc)
		}
		shared.types[key] = desc.Addr()
	}
	return desc
}

// sharedKey identifies t in the whole process. Its parts must have descriptors.
func (t *Type) sharedKey() digest {
	address := func(c *Type) uint64 { return uint64(c.desc.Addr()) }
	if n := t.named; n != nil {
		return digestOf(fmt.Append([]byte{1}, n.obj.Pkg().Path(), t.LinkString(), mapSlice(n.args, address)))
	}
	return digestOf(t.appendKey(nil, address))
}

// settleFunc returns the descriptor of a function type whose parts exist. It may be
// the type of a method, which should not be left to reflect to make: that would put
// it on the heap, too far for an offset. But reflect has the last word, in case it has.
func (b *builder) settleFunc(t *Type, inHost *goabi.Type) *goabi.Type {
	if t.desc = inHost; inHost == nil {
		goabi.MakeTypes([]goabi.TypeSpec{b.spec(t)})
	}
	if len(t.params)+len(t.results) > 128 { // FuncOf's limit
		return t.desc
	}
	return goabi.TypeOf(reflect.FuncOf(mapSlice(t.params, (*Type).Reflect), mapSlice(t.results, (*Type).Reflect), t.variadic))
}

func mapSlice[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, x := range list {
		out[i] = f(x)
	}
	return out
}

// isLeftToReflect reports whether reflect finds or makes t, if its parts exist.
func (t *Type) isLeftToReflect() bool {
	return t.named == nil && t.Kind != reflect.Func && (!t.IsInterface() || t.IsEmptyInterface()) &&
		!slices.ContainsFunc(t.fields, func(f Field) bool { return f.Embedded })
}

func fromReflect(t *Type) reflect.Type {
	withEqual := func(rt reflect.Type) reflect.Type {
		if t.shaped().comparable {
			goabi.TypeOf(rt).SetEqual(equalityOf(t).fn)
		}
		return rt
	}
	switch t.Kind {
	case reflect.Pointer:
		return reflect.PointerTo(t.elem.Reflect())
	case reflect.Slice:
		return reflect.SliceOf(t.elem.Reflect())
	case reflect.Array:
		return withEqual(reflect.ArrayOf(int(t.length), t.elem.Reflect()))
	case reflect.Chan:
		return reflect.ChanOf(t.dir, t.elem.Reflect())
	case reflect.Map:
		return goabi.MapOf(t.key.Reflect(), t.elem.Reflect(), hasherOf(t.key).fn).Reflect()
	case reflect.Struct:
		return withEqual(reflect.StructOf(mapSlice(t.fields, func(f Field) reflect.StructField {
			return reflect.StructField{Name: f.Name, PkgPath: pathOf(f.Pkg), Type: f.Type.Reflect(), Tag: reflect.StructTag(f.Tag)}
		})))
	}
	return standIns[t.Kind]
}

package concrete

import (
	"hash/fnv"
	"io"
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// To the compiler, descriptors and itabs are only symbols. The object has a recipe
// for each type, and the linker makes them.

// A Subject is what a symbol of this package's is about.
type Subject struct {
	Type      *Type
	Interface *Type // of an itab
}

// Subject returns the types behind sym, if one of this package's methods made it.
func (u *Universe) Subject(sym *ir.Symbol) Subject { return u.subjects[sym] }

func (u *Universe) newSymbol(kind object.SymbolKind, name string, subject Subject) *ir.Symbol {
	sym := &ir.Symbol{Kind: kind, Name: name}
	u.subjects[sym] = subject
	return sym
}

// Descriptor returns the symbol of t's descriptor. Reflection can get from that
// to every type and method that t mentions, so those are required too.
func (t *Type) Descriptor() *ir.Symbol {
	if t.symbol == nil {
		t.requireAll()
		t.symbol = t.u.newSymbol(object.Descriptor, "type:"+t.String(), Subject{Type: t})
		t.symbol.Flags = ir.Unique
	}
	return t.symbol
}

// requireAll is require, except that it leaves no marks if some type is refused.
// The universe may go on to another program, which must be refused it too.
func (t *Type) requireAll() {
	u := t.u
	start := len(u.requiring)
	refused := true
	defer func() {
		if refused {
			for _, t := range u.requiring[start:] {
				t.unrequire()
			}
		}
		u.requiring = u.requiring[:start]
	}()
	t.require()
	refused = false
}

func (t *Type) unrequire() {
	t.required = false
	if t.isLiteralPointer() {
		return // its methods are required with its element
	}
	t.entries = nil
	if t.pointer != nil {
		t.pointer.entries = nil
	}
}

// require marks t and all that its descriptor mentions, and asks for the code of their methods.
func (t *Type) require() {
	if t.required || t.Host() != nil {
		return
	}
	t.required = true
	t.u.requiring = append(t.u.requiring, t)

	// Each of these refuses a type that is too large in its own way.
	t.Layout()
	_ = t.String()
	t.checkChan()

	for c := range t.Under().components {
		c.require()
	}
	if t.Origin() == object.Generic {
		for _, arg := range t.named.args {
			arg.require() // their descriptors identify t
		}
	}
	if t.IsInterface() || t.isLiteralPointer() {
		return
	}
	t.requireMethods()
	if t.Kind != reflect.Pointer && (t.named != nil || t.Kind == reflect.Struct) {
		t.Pointer().requireMethods()
	}
}

func (t *Type) isLiteralPointer() bool { return t.Kind == reflect.Pointer && t.named == nil }

func (t *Type) requireMethods() {
	if len(t.Methods()) >= 1<<16 {
		refuse("too many methods on %v", t)
	}
	for _, m := range t.Methods() {
		m.Type().require()
		t.entries = append(t.entries, t.u.host.MethodEntries(t, m))
	}
}

// Entries returns the code for each of t.Methods(), once a descriptor needs that.
// An interface has none, nor does a type whose methods the host has.
func (t *Type) Entries() []Entries { return t.entries }

// NeedsPointer reports whether t's descriptor is to refer to that of *t.
func (t *Type) NeedsPointer() bool {
	if !t.required || t.depth >= MaxDepth {
		return false
	}
	// The process is sure to have the descriptor of a predeclared type, or of a pointer to the host's.
	return t != t.u.basics[t.Kind] && !(t.isLiteralPointer() && t.elem.Host() != nil)
}

// Origin says who declares t.
func (t *Type) Origin() object.Origin {
	switch {
	case t.named == nil:
		return object.Literal
	case t.named.host != nil:
		return object.Host
	case t.u.host.IsLoaded(t.named.obj.Pkg()):
		return object.Program
	}
	return object.Generic
}

// PkgPath returns the package of a defined type, or of the one that t points to.
func (t *Type) PkgPath() string {
	if t.isLiteralPointer() {
		t = t.elem
	}
	if t.named == nil {
		return ""
	}
	return PathOf(t.named.obj.Pkg())
}

// StableHash returns the object.StableHashBits of the hash that t's descriptor will
// have. It reports false if they are not known until the type is linked.
func (t *Type) StableHash() (bits uint32, known bool) {
	switch {
	case t.isLiteralPointer() && t.elem.Host() != nil:
		// The object records this, so that the linker can check it.
		t.hash = t.u.host.Hash(reflect.PointerTo(t.elem.Host()))
	case t == t.u.basics[t.Kind]:
		t.hash = t.u.host.Hash(basicTypes[t.Kind])
	}
	hash := t.ReliedHash()
	return hash >> (32 - object.StableHashBits), hash != 0
}

// ReliedHash returns the value for object.Type.Hash.
func (t *Type) ReliedHash() uint32 {
	switch {
	case t.hash != 0:
	case t.Origin() == object.Host:
		t.hash = t.u.host.Hash(t.Host())
	case t.Origin() == object.Program, t.isLiteralPointer() && t.elem.Origin() == object.Program:
		t.hash = hashOfName(t.String())
	}
	return t.hash
}

// hashOfName returns a hash that is not 0, and whose top bits depend on all of name.
func hashOfName(name string) uint32 {
	h := fnv.New32a()
	io.WriteString(h, name)
	const golden = 0x9e3779b1 // multiplying by it carries the low bits, in which the last letters show, to the top
	return h.Sum32()*golden | 1
}

var basicTypes = [...]reflect.Type{
	reflect.Bool:          reflect.TypeFor[bool](),
	reflect.Int:           reflect.TypeFor[int](),
	reflect.Int8:          reflect.TypeFor[int8](),
	reflect.Int16:         reflect.TypeFor[int16](),
	reflect.Int32:         reflect.TypeFor[int32](),
	reflect.Int64:         reflect.TypeFor[int64](),
	reflect.Uint:          reflect.TypeFor[uint](),
	reflect.Uint8:         reflect.TypeFor[uint8](),
	reflect.Uint16:        reflect.TypeFor[uint16](),
	reflect.Uint32:        reflect.TypeFor[uint32](),
	reflect.Uint64:        reflect.TypeFor[uint64](),
	reflect.Uintptr:       reflect.TypeFor[uintptr](),
	reflect.Float32:       reflect.TypeFor[float32](),
	reflect.Float64:       reflect.TypeFor[float64](),
	reflect.Complex64:     reflect.TypeFor[complex64](),
	reflect.Complex128:    reflect.TypeFor[complex128](),
	reflect.String:        reflect.TypeFor[string](),
	reflect.UnsafePointer: reflect.TypeFor[unsafe.Pointer](),
}

// Itab returns the symbol of the itab for t in an interface that it implements.
// The symbol's content lets calls through it be resolved.
func (t *Type) Itab(iface *Type) *ir.Symbol {
	subject := Subject{Type: t, Interface: iface}
	if sym := t.u.itabs[subject]; sym != nil {
		return sym
	}
	iface.Descriptor()
	content := &ir.Data{Refs: []ir.Ref{{Offset: abi.ItabType, Sym: t.Descriptor()}}}
	for i, m := range iface.Methods() {
		// A type that mentions nothing loaded may get the host's descriptor, and its methods.
		if j := t.IndexOf(m); t.loaded && j < len(t.entries) {
			content.Refs = append(content.Refs, ir.Ref{Offset: abi.ItabFun + abi.PtrSize*int64(i), Sym: t.entries[j].Ifn})
		}
	}
	sym := t.u.newSymbol(object.Itab, "itab:"+t.String()+","+iface.String(), subject)
	sym.Flags = ir.ReadOnly | ir.Unique
	sym.Data = content
	t.u.itabs[subject] = sym
	return sym
}

// Equal returns the symbol of the funcval that compares two values of t by address.
func (t *Type) Equal() *ir.Symbol {
	t = t.Under()
	if t.equal == nil {
		t.equal = t.u.newSymbol(object.EqualFuncval, "equal:"+t.String(), Subject{Type: t})
	}
	return t.equal
}

// HostMethod returns a new symbol for a method that the host has compiled, and whose receiver is t.
func (t *Type) HostMethod(key string) *ir.Symbol {
	return t.u.newSymbol(object.HostMethod, key, Subject{Type: t})
}

// ComparedParts yields the offsets and types of what counts when a struct is
// compared. Neighbours that are plain bytes come together, as one array.
func (t *Type) ComparedParts(yield func(int64, *Type) bool) {
	fields := t.Fields()
	end := func(i int) int64 { return t.Offset(i) + fields[i].Type.Size() }
	continuesRun := func(i int) bool {
		return i < len(fields) && fields[i].Type.IsRegular() && fields[i].Name != "_" && t.Offset(i) == end(i-1)
	}
	for i := 0; i < len(fields); i++ {
		offset, part := t.Offset(i), fields[i].Type
		if fields[i].Name == "_" || part.Size() == 0 {
			continue
		}
		if part.IsRegular() {
			for continuesRun(i + 1) {
				i++
			}
			part = t.u.Basic(reflect.Uint8).Array(end(i) - offset)
		}
		if !yield(offset, part) {
			return
		}
	}
}

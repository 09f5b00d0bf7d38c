package concrete

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// To the compiler, descriptors and itabs are only symbols. The object has a recipe
// for each type, and the linker makes them.

// A Subject says which type a descriptor, an itab or a like symbol is for.
type Subject struct {
	Type      *Type
	Interface *Type // of an itab
}

// Subject returns the types behind sym, if one of this package's methods made it.
func (u *Universe) Subject(sym *ir.Symbol) Subject { return u.subjects[sym] }

func (u *Universe) newSymbol(kind object.SymbolKind, name string, subject Subject) *ir.Symbol {
	sym := &ir.Symbol{Kind: kind, Name: name, Identity: u.identity(kind, name, subject)}
	u.subjects[sym] = subject
	return sym
}

// uniqueSymbol returns the symbol of a descriptor or an itab. Content is nil for a descriptor.
func (u *Universe) uniqueSymbol(kind object.SymbolKind, name string, subject Subject, content *ir.Data) *ir.Symbol {
	sym := &ir.Symbol{Kind: kind, Name: name, Flags: ir.Unique, Identity: u.identity(kind, name, subject), Data: content}
	if content != nil {
		sym.Flags |= ir.ReadOnly
	}
	sym = u.Intern(sym)
	u.subjects[sym] = subject
	return sym
}

// Descriptor returns the symbol of t's descriptor. Reflection can get from that
// to every type and method that t mentions, so those are required too.
func (t *Type) Descriptor() *ir.Symbol {
	if t.descriptor == nil {
		t.requireOrUndo()
		t.descriptor = t.u.uniqueSymbol(object.Descriptor, "type:"+t.String(), Subject{Type: t}, nil)
	}
	return t.descriptor
}

// requireOrUndo is require, except that it leaves no marks if some type is refused. The
// universe may go on to another program. If t stayed marked, that could use t unchecked.
func (t *Type) requireOrUndo() {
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

// unrequire undoes what require has done to t itself.
func (t *Type) unrequire() {
	t.required = false
	if t.isLiteralPointer() {
		return // Its methods are required with its element.
	}
	t.entries = nil
	if t.pointer != nil {
		t.pointer.entries = nil
	}
}

// require marks t and all that its descriptor mentions, and asks for the code of their
// methods. It stops at the host's types, whose descriptors and methods exist already,
// and at imported ones, whose own packages have required them.
func (t *Type) require() {
	if t.required || t.Host() != nil {
		return
	}
	t.required = true
	t.u.requiring = append(t.u.requiring, t)
	if t.IsImported() {
		return
	}

	// Each of these refuses a type that is too large in its own way.
	t.Layout()
	_ = t.String()
	t.checkChan()

	for c := range t.Under().components {
		c.require()
	}
	if t.Origin() == object.Generic {
		for _, arg := range t.named.args {
			arg.require() // The linker identifies t by their descriptors.
		}
	}
	// An interface's methods have no code. Those of *T come with T, since reflection can
	// get from T to *T.
	if t.IsInterface() || t.isLiteralPointer() {
		return
	}
	t.requireMethods()
	if t.Kind != reflect.Pointer && (t.named != nil || t.Kind == reflect.Struct) {
		t.Pointer().requireMethods()
	}
}

// requireMethods asks for the code of each method of t, and requires its type.
func (t *Type) requireMethods() {
	const maxMethods = 1<<16 - 1 // A descriptor counts them in 16 bits.
	if len(t.Methods()) > maxMethods {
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
	isBasic := t == t.u.basics[t.Kind]
	return !isBasic && !t.pointsToHostType()
}

func (t *Type) pointsToHostType() bool { return t.isLiteralPointer() && t.elem.Host() != nil }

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

// Itab returns the symbol of the itab for t in an interface that it implements.
// The symbol's content lets calls through it be resolved.
func (t *Type) Itab(iface *Type) *ir.Symbol {
	subject := Subject{Type: t, Interface: iface}
	if sym := t.u.itabs[subject]; sym != nil {
		return sym
	}
	iface.Descriptor() // The linker makes the itab from both descriptors.
	content := &ir.Data{Refs: []ir.Ref{{Offset: abi.ItabType, Sym: t.Descriptor()}}}
	for i, m := range iface.Methods() {
		if code := t.interfaceEntry(t.IndexOf(m)); code != nil {
			offset := abi.ItabFun + abi.PtrSize*int64(i)
			content.Refs = append(content.Refs, ir.Ref{Offset: offset, Sym: code})
		}
	}
	sym := t.u.uniqueSymbol(object.Itab, "itab:"+t.String()+","+iface.String(), subject, content)
	t.u.itabs[subject] = sym
	return sym
}

// interfaceEntry returns code that does what an itab has for method i of t, or nil if that is not known.
func (t *Type) interfaceEntry(i int) *ir.Symbol {
	switch {
	case t.IsImported():
		return t.u.host.InterfaceEntry(t, t.Methods()[i])
	case t.Host() != nil || t.pointsToHostType():
		return t.u.host.HostInterfaceEntry(t, t.Methods()[i])
	case t.loaded && i < len(t.entries):
		return t.entries[i].Ifn
	}
	// A type that mentions nothing loaded may get the host's descriptor, with the host's methods.
	return nil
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

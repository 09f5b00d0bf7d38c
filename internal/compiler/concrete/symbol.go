package concrete

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/process/goabi"
)

// While a program is compiled, descriptors and itabs are only symbols. Resolve
// makes them when the program is linked, so a failed load leaves nothing behind
// in the runtime's tables.

// Descriptor returns the symbol of t's descriptor. Reflection can get from that
// to every type and method that t mentions, so those are required too.
func (t *Type) Descriptor() *ir.Symbol {
	if t.symbol == nil {
		t.requireAll()
		t.symbol = &ir.Symbol{Name: "type:" + t.String(), Flags: ir.Unique}
		t.u.descriptors = append(t.u.descriptors, t)
	}
	return t.symbol
}

// requireAll is require, except that it leaves no marks if some type is refused.
// The universe may go on to another program, which must be refused it too.
func (t *Type) requireAll() {
	u, start := t.u, len(t.u.requiring)
	defer func() {
		for _, t := range u.requiring[start:] {
			if t.required = false; t.isLiteralPointer() {
				continue // its methods are required with its element
			}
			if t.entries = nil; t.pointer != nil {
				t.pointer.entries = nil
			}
		}
		u.requiring = u.requiring[:start]
	}()
	t.require()
	u.requiring = u.requiring[:start]
}

func (t *Type) require() {
	if t.required || t.Host() != nil {
		return
	}
	t.required, t.u.requiring = true, append(t.u.requiring, t)
	t.Layout()
	_ = t.String() // refuses a name that is too long
	t.checkChan()
	for c := range t.Under().components {
		c.require()
	}
	if t.named != nil && !t.isDeclaredByProgram() {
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

// Hash returns the hash that t's descriptor will have, or 0 if that is not known yet.
func (t *Type) Hash() uint32 {
	host := t.Host()
	switch {
	case t.desc != nil:
		return t.desc.Hash()
	case t == t.u.basics[t.Kind]:
		host = standIns[t.Kind]
	case t.isLiteralPointer() && t.elem.Host() != nil:
		host = reflect.PointerTo(t.elem.Host())
	case t.hash == 0 && (t.isDeclaredByProgram() || t.isLiteralPointer() && t.elem.isDeclaredByProgram()):
		t.hash = goabi.NewHash()
	}
	if host != nil {
		return goabi.TypeOf(host).Hash()
	}
	return t.hash
}

// Itab returns the symbol of the itab for t in an interface that it implements.
// The symbol's content lets calls through it be resolved.
func (t *Type) Itab(iface *Type) *ir.Symbol {
	pair := [2]*Type{iface, t}
	sym := t.u.itabs[pair]
	if sym != nil {
		return sym
	}
	sym = &ir.Symbol{Name: "itab:" + t.String() + "," + iface.String(), Flags: ir.ReadOnly | ir.Unique, Data: new(ir.Data)}
	iface.Descriptor()
	sym.Data.Refs = []ir.Ref{{Offset: goabi.ItabType, Sym: t.Descriptor()}}
	t.u.itabs[pair] = sym
	for i, m := range iface.Methods() {
		// A type that mentions nothing loaded may get the host's descriptor, and its methods.
		if j := t.IndexOf(m); t.loaded && j < len(t.entries) {
			sym.Data.Refs = append(sym.Data.Refs, ir.Ref{Offset: goabi.ItabFun + goabi.PtrSize*int64(i), Sym: t.entries[j].Ifn})
		}
	}
	return sym
}

// Equal returns the symbol of the funcval that compares two values of t by address.
func (t *Type) Equal() *ir.Symbol {
	t = t.Under()
	if t.u.equals[t] == nil {
		t.u.equals[t] = &ir.Symbol{Name: "equal:" + t.String()}
	}
	return t.u.equals[t]
}

// Reflect returns t's descriptor, which must have been resolved.
func (t *Type) Reflect() reflect.Type { return t.desc.Reflect() }

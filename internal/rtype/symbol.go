package rtype

import (
	"reflect"

	"github.com/graftgo/graft/internal/goabi"
	"github.com/graftgo/graft/internal/ir"
)

// While a program is compiled, descriptors and itabs are only symbols. Resolve
// makes them when the program is linked, so a failed load leaves nothing behind
// in the runtime's tables.

// Descriptor returns the symbol of t's descriptor. Reflection can get from that
// to every type and method that t mentions, so those are required too.
func (t *Type) Descriptor() *ir.Symbol {
	if t.symbol == nil {
		t.symbol = &ir.Symbol{Name: "type:" + t.String(), Flags: ir.Unique}
		t.u.descriptors = append(t.u.descriptors, t)
		t.require()
	}
	return t.symbol
}

func (t *Type) require() {
	if t.required || t.Host() != nil {
		return
	}
	t.required = true
	if t.Size(); t.named != nil || t.Kind == reflect.Struct || t.Kind == reflect.Array {
		t.Layout()
		_ = t.String() // refuses a name that is too long
	}
	if t.Kind == reflect.Chan && t.Elem().Size() >= 1<<16 {
		refuse("channel element type too large (>64kB)")
	}
	for c := range t.Under().components {
		c.require()
	}
	if t.named != nil && !t.loaded {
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

// Itab returns the symbol of the itab for t in an interface that it implements.
// The symbol's content lets calls through it be resolved.
func (t *Type) Itab(iface *Type) *ir.Symbol {
	pair := [2]*Type{iface, t}
	sym := t.u.itabs[pair]
	if sym != nil {
		return sym
	}
	sym = &ir.Symbol{Name: "itab:" + t.String() + "," + iface.String(), Flags: ir.ReadOnly | ir.Unique, Data: new(ir.Data)}
	t.u.itabs[pair] = sym
	iface.Descriptor()
	sym.Data.Refs = []ir.Ref{{Offset: goabi.ItabType, Sym: t.Descriptor()}}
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

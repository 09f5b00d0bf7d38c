package concrete

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// When packages are compiled apart, each has a Universe of its own. A type is then known
// across them by a key, and one that an import declares is left to that package to describe.

// Identity returns the key that t has in every Universe of the program.
func (t *Type) Identity() object.Key {
	if t.identity == (object.Key{}) {
		t.identity = t.describe().Sum()
	}
	return t.identity
}

func (t *Type) describe() object.Description {
	if t.named != nil {
		return t.describeNamed()
	}
	d := object.Describe("literal").Number(int64(t.Kind)).Number(t.length).Number(int64(t.dir))
	d = t.appendNames(d)
	for c := range t.components {
		d = d.Key(c.Identity())
	}
	return d
}

func (t *Type) describeNamed() object.Description {
	n := t.named
	path := PathOf(n.obj.Pkg())
	d := object.Describe("named").Text(path).Text(n.obj.Name())
	switch {
	case n.host != nil:
		// The host's functions may declare several types of one name.
		d = d.Number(int64(t.u.host.Hash(n.host)))
	case t.u.host.IsSealed(n.obj.Pkg()):
		// So may the inputs of a REPL.
		d = d.Number(int64(t.id))
	case isLocal(n.obj):
		d = d.Number(int64(t.u.localNumber(n.obj)))
	default:
		d = d.Number(0)
	}
	for _, arg := range n.args {
		d = d.Key(arg.Identity())
	}
	return d
}

// IsImported reports whether another package's object has the recipe for t and the code
// of its methods. That is so for a type that it declares, and for a pointer to one. An
// instance of a generic type is made by whichever package needs it.
func (t *Type) IsImported() bool {
	if t.isLiteralPointer() {
		t = t.elem
	}
	return t.named != nil && len(t.named.args) == 0 && t.u.host.IsImported(t.named.obj.Pkg())
}

// identity returns the key for a symbol that is about some types, or zero if none is needed.
func (u *Universe) identity(kind object.SymbolKind, name string, subject Subject) object.Key {
	if !u.Separate {
		return object.Key{}
	}
	d := object.Describe("symbol").Number(int64(kind)).Key(subject.Type.Identity())
	switch kind {
	case object.Itab:
		d = d.Key(subject.Interface.Identity())
	case object.HostMethod:
		d = d.Text(name)
	}
	return d.Sum()
}

// Intern returns the one symbol for a descriptor or an itab. The first with some identity
// is that one, be it made here or read from the summary of an import.
func (u *Universe) Intern(sym *ir.Symbol) *ir.Symbol {
	if !u.Separate {
		return sym
	}
	if first := u.unique[sym.Identity]; first != nil {
		return first
	}
	u.unique[sym.Identity] = sym
	return sym
}

// A layoutKey is a layout in a form that can be compared.
type layoutKey struct {
	size, align int64
	mask        string
}

// LayoutSymbol returns the one symbol for all the layouts that are equal to l.
func (u *Universe) LayoutSymbol(l *object.Layout) *ir.Symbol {
	sym := u.layouts[layoutKey{l.Size, l.Align, string(l.Mask)}]
	if sym == nil {
		sym = &ir.Symbol{Kind: object.LayoutDescriptor, Name: "layout", Layout: l}
		u.layouts[layoutKey{l.Size, l.Align, string(l.Mask)}] = sym
	}
	return sym
}

package concrete

import (
	"cmp"
	"go/types"
	"slices"
)

// A Method is a member of a method set.
type Method struct {
	Name string
	Pkg  *types.Package // nil if Name is exported

	// These say where the method comes from. They are unset in the method set of an interface.
	Path    []int       // the embedded fields that lead to Owner
	Owner   *Type       // the defined type that declares the method, or an interface
	Decl    *types.Func // the generic origin; nil if Owner is an interface
	Pointer bool        // the declared receiver is *Owner

	typ *Type // see Type
}

// Type returns the type of m without its receiver.
func (m *Method) Type() *Type {
	if m.typ == nil {
		sig := m.Decl.Signature()
		// A method has its own names for the type parameters of its receiver.
		var empty *Env
		env := empty.With(sig.RecvTypeParams(), m.Owner.Args())
		m.typ = m.Owner.u.Of(sig, env)
	}
	return m.typ
}

// Receiver returns the type of the receiver with which m is declared.
func (m *Method) Receiver() *Type {
	if m.Pointer {
		return m.Owner.Pointer()
	}
	return m.Owner
}

// compareMethods gives the order of method tables, on which the runtime relies: the
// exported methods first, then by name, then by package.
func compareMethods(x, y *Method) int {
	if (x.Pkg == nil) != (y.Pkg == nil) {
		return cmp.Compare(len(PathOf(x.Pkg)), len(PathOf(y.Pkg))) // The exported one has no path.
	}
	return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(PathOf(x.Pkg), PathOf(y.Pkg)))
}

// MethodIndex returns the index in t.Methods() of the method with the name of obj, or -1.
func (t *Type) MethodIndex(obj types.Object) int {
	return t.IndexOf(&Method{Name: obj.Name(), Pkg: qualifier(obj)})
}

// IndexOf returns the index in t.Methods() of the method with the name of m, or -1.
func (t *Type) IndexOf(m *Method) int {
	if i, ok := slices.BinarySearchFunc(t.Methods(), m, compareMethods); ok {
		return i
	}
	return -1
}

// Implements reports whether t has all the methods of an interface.
func (t *Type) Implements(iface *Type) bool {
	for _, m := range iface.Methods() {
		i := t.IndexOf(m)
		if i < 0 || t.Methods()[i].Type() != m.Type() {
			return false
		}
	}
	return true
}

// Declared returns a method that the defined type t declares.
func (t *Type) Declared(decl *types.Func) *Method {
	_, pointer := types.Unalias(decl.Signature().Recv().Type()).(*types.Pointer)
	return &Method{Name: decl.Name(), Pkg: qualifier(decl), Owner: t, Decl: decl, Pointer: pointer}
}

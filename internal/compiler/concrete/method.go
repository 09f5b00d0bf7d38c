package concrete

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
)

// A Method is a member of a method set.
type Method struct {
	Name string
	Pkg  *types.Package // nil if Name is exported

	// The rest is unset in an interface's own list.
	Path    []int       // the embedded fields that lead to Owner
	Owner   *Type       // the defined type that declares the method, or an interface
	Decl    *types.Func // the generic origin; nil if Owner is an interface
	Pointer bool        // the declared receiver is *Owner

	typ *Type
}

// Type returns the type of m without its receiver.
func (m *Method) Type() *Type {
	if m.typ == nil {
		sig := m.Decl.Signature()
		m.typ = m.Owner.u.Of(sig, (*Env)(nil).With(sig.RecvTypeParams(), m.Owner.Args()))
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

// compareMethods gives the order of method tables.
func compareMethods(x, y *Method) int {
	if (x.Pkg == nil) != (y.Pkg == nil) {
		return cmp.Compare(len(PathOf(x.Pkg)), len(PathOf(y.Pkg)))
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
	return !slices.ContainsFunc(iface.Methods(), func(m *Method) bool {
		i := t.IndexOf(m)
		return i < 0 || t.Methods()[i].Type() != m.Type()
	})
}

// Declared returns a method that the defined type t declares.
func (t *Type) Declared(decl *types.Func) *Method {
	_, pointer := types.Unalias(decl.Signature().Recv().Type()).(*types.Pointer)
	return &Method{Name: decl.Name(), Pkg: qualifier(decl), Owner: t, Decl: decl, Pointer: pointer}
}

// Methods returns the method set of t, in the order of its table. Generic
// methods are not part of it.
func (t *Type) Methods() []*Method {
	if t.IsInterface() {
		return t.Under().methods
	}
	if !t.hasSet {
		t.hasSet = true
		if t.Kind != reflect.Pointer {
			t.methods = methodSet(t, false)
		} else if t.named == nil && t.elem.Kind != reflect.Pointer && !t.elem.IsInterface() {
			t.methods = methodSet(t.elem, true)
		}
	}
	return t.methods
}

// An embedding is a type that the search for methods has reached.
type embedding struct {
	t        *Type
	path     []int
	indirect bool // there is a pointer on the way, so pointer methods count
	several  bool // more than one way of this length leads here
}

// methodSet searches the embedded fields breadth first. A name belongs to the
// shallowest field or method that has it, and to neither if there are two.
func methodSet(t *Type, indirect bool) (set []*Method) {
	if t.named == nil && t.Kind != reflect.Struct {
		return nil
	}
	type name struct{ text, pkg string }
	type claim struct {
		depth  int
		method *Method // nil if the name is taken, but by no method of the set
	}
	claims := make(map[name]claim)
	seen := make(map[*Type]bool)
	level := []embedding{{t: t, indirect: indirect}}
	for depth := 0; len(level) > 0; depth++ {
		var next []embedding
		for _, e := range level {
			seen[e.t] = true
		}
		for _, e := range level {
			stake := func(n name, m *Method) {
				if c, taken := claims[n]; !taken && !e.several {
					claims[n] = claim{depth, m}
				} else if !taken || c.depth == depth {
					claims[n] = claim{depth, nil}
				}
			}
			for _, m := range e.t.ownMethods() {
				m.Path = e.path
				if n := (name{m.Name, PathOf(m.Pkg)}); m.Pointer && !e.indirect || m.Decl != nil && m.Decl.Signature().TypeParams().Len() > 0 {
					stake(n, nil)
				} else {
					stake(n, m)
				}
			}
			if e.t.Kind != reflect.Struct {
				continue
			}
			for i, f := range e.t.Fields() {
				if stake(name{f.Name, PathOf(f.Pkg)}, nil); !f.Embedded {
					continue
				}
				inner := embedding{f.Type, append(slices.Clip(e.path), i), e.indirect, e.several}
				if f.Type.Kind == reflect.Pointer && f.Type.named == nil {
					inner.t, inner.indirect = f.Type.elem, true
				}
				if j := slices.IndexFunc(next, func(e embedding) bool { return e.t == inner.t }); j >= 0 {
					next[j].several = true
				} else if !seen[inner.t] {
					next = append(next, inner)
				}
			}
		}
		level = next
	}
	for _, c := range claims {
		if c.method != nil {
			set = append(set, c.method)
		}
	}
	slices.SortFunc(set, compareMethods)
	return set
}

// ownMethods returns fresh copies of the methods that t has without embedding.
func (t *Type) ownMethods() (list []*Method) {
	if t.IsInterface() {
		for _, m := range t.Methods() {
			list = append(list, &Method{Name: m.Name, Pkg: m.Pkg, Owner: t, typ: m.typ})
		}
	} else if t.named != nil {
		for decl := range t.named.obj.Type().(*types.Named).Methods() {
			if decl.Name() != "_" {
				list = append(list, t.Declared(decl))
			}
		}
	}
	return list
}

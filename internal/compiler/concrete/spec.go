package concrete

import (
	"fmt"
	"reflect"

	"github.com/graftgo/graft/internal/process/goabi"
)

// make gives a descriptor to each missing type and to all that those mention. It
// returns the descriptors of the loaded ones.
func (b *builder) make() (loaded []*goabi.Type) {
	var specs []goabi.TypeSpec
	for i := 0; i < len(b.missing); i++ {
		specs = append(specs, b.spec(b.missing[i]))
	}
	goabi.MakeTypes(specs)
	for i, t := range b.missing {
		if t.loaded {
			loaded = append(loaded, t.desc)
		}
		if specs[i].Hasher != nil && !t.Under().loaded {
			t.desc.HashAsHost()
		}
		// Another program can name a loaded type too, if the host exports it. But methods end with this one.
		mortal := t.loaded && (len(t.entries) > 0 || t.pointer != nil && len(t.pointer.entries) > 0)
		if !t.isLeftToReflect() && !t.isDeclaredByProgram() && !mortal {
			shared.types[t.sharedKey()] = t.desc.Addr()
		}
	}
	return loaded
}

func (t *Type) isDeclaredByProgram() bool {
	return t.named != nil && t.u.host.IsLoaded(t.named.obj.Pkg())
}

func (b *builder) spec(t *Type) goabi.TypeSpec {
	spec := goabi.TypeSpec{
		Result: &t.desc, Kind: t.Kind, String: t.String(), Named: t.named != nil, PkgPath: t.pkgPath(),
		Hash: t.hash, Layout: layoutType(t.Layout().Layout), Regular: t.IsRegular(),
	}
	if t.IsComparable() {
		spec.Equal = equalityOf(t).fn
	}
	// Encoders ask for the pointer type of all that they see, and reflect would keep it on the heap.
	if t.missing && (t.pointer != nil || t.required && t.depth < MaxDepth) {
		spec.Pointer = b.ref(t.Pointer())
	}
	spec.Methods = mapSlice(t.Methods(), func(m *Method) goabi.MethodSpec {
		return goabi.MethodSpec{Name: m.Name, PkgPath: pathOf(m.Pkg), Type: b.ref(m.Type())}
	})
	for i, e := range t.entries {
		spec.Methods[i].Ifn, spec.Methods[i].Tfn = e.Ifn.Addr, e.Tfn.Addr
	}
	switch t.Kind {
	case reflect.Pointer, reflect.Slice:
		spec.Elem = b.ref(t.Elem())
	case reflect.Array:
		spec.Elem, spec.Slice, spec.Len = b.ref(t.Elem()), b.ref(t.Elem().Slice()), t.Len()
	case reflect.Chan:
		spec.Elem, spec.Dir = b.ref(t.Elem()), t.Under().dir
	case reflect.Map:
		if spec.Key, spec.Elem = b.ref(t.Key()), b.ref(t.Elem()); b.exists(t.Under()) {
			spec.MapLike = t.Under().desc
		} else {
			// The wrapper keeps this from being a type that a program could use.
			elem := reflect.StructOf([]reflect.StructField{{Name: "elem", PkgPath: "_", Type: b.shape(t.Elem())}})
			spec.MapLike, spec.Hasher = goabi.TypeOf(reflect.MapOf(b.shape(t.Key()), elem)), hasherOf(t.Key()).fn
		}
	case reflect.Func:
		spec.In, spec.Out, spec.Variadic = mapSlice(t.Params(), b.ref), mapSlice(t.Results(), b.ref), t.IsVariadic()
	case reflect.Struct:
		spec.Fields = make([]goabi.FieldSpec, len(t.Fields()))
		for i, f := range t.Fields() {
			spec.Fields[i] = goabi.FieldSpec{
				Name: f.Name, Tag: f.Tag, PkgPath: pathOf(f.Pkg), Embedded: f.Embedded, Type: b.ref(f.Type), Offset: t.Offset(i),
			}
		}
	}
	return spec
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

// shape returns a type that has the kinds and the layout of t, and no
// missing part. Each reload has the same shapes, so reflect keeps nothing new.
func (b *builder) shape(t *Type) reflect.Type {
	switch {
	case b.exists(t):
		return t.Reflect()
	case t.Kind == reflect.Array:
		return reflect.ArrayOf(int(t.Len()), b.shape(t.Elem()))
	case t.Kind != reflect.Struct:
		return standIns[t.Kind]
	}
	if b.shapes[t] == nil {
		fields := make([]reflect.StructField, len(t.Fields()))
		for i, f := range t.Fields() {
			fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: b.shape(f.Type)}
		}
		b.shapes[t] = reflect.StructOf(fields)
	}
	return b.shapes[t]
}

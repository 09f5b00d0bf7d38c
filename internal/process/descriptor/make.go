package descriptor

import (
	"reflect"
	"strconv"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

// makeMissing gives a descriptor to each missing type and to all that those
// mention. It returns the descriptors of the loaded ones.
func (b *builder) makeMissing() (loaded []*goabi.Type) {
	specs := make([]goabi.TypeSpec, 0, 2*len(b.missing))
	for i := 0; i < len(b.missing); i++ { // Making a spec may find more missing types.
		specs = append(specs, b.spec(b.missing[i]))
	}
	goabi.MakeTypes(specs)
	for i, t := range b.missing {
		if t.Loaded {
			loaded = append(loaded, t.desc)
		} else if len(t.Methods) > 0 && t.Kind != reflect.Interface {
			b.lendsCode = true
		}
		if specs[i].Hasher != nil && !b.entry(t.Under).Loaded {
			// Such a map can be converted to one of the host's, so both must hash alike.
			t.desc.HashAsHost()
		}
		if b.isShareable(t) {
			shared.types[b.identity(t)] = t.desc.Addr()
		}
	}
	return loaded
}

// isShareable reports whether other programs should find the descriptor that has
// been made for t. They can name even a loaded type, if the host exports it to
// them. But its methods end with this instance.
func (b *builder) isShareable(t *entry) bool {
	if t.isLeftToReflect() || t.Origin == object.Program {
		return false
	}
	return !t.Loaded || !b.hasMethods(t)
}

// ref returns where the descriptor of a type will be after makeMissing.
func (b *builder) ref(id object.TypeID) goabi.Ref {
	t := b.entry(id)
	b.lookup(t)
	return &t.desc
}

func (b *builder) refs(ids []object.TypeID) []goabi.Ref {
	list := make([]goabi.Ref, len(ids))
	for i, id := range ids {
		list[i] = b.ref(id)
	}
	return list
}

// spec translates a recipe for goabi.MakeTypes.
func (b *builder) spec(t *entry) goabi.TypeSpec {
	spec := goabi.TypeSpec{
		Result:  &t.desc,
		Kind:    t.Kind,
		String:  t.Text,
		Named:   t.Origin != object.Literal,
		PkgPath: t.PkgPath,
		Hash:    goabi.NewHash(),
		Layout:  b.layoutDescriptor(t.Layout),
		Regular: t.Regular,
		Methods: b.methodSpecs(t),
	}
	if t.Hash != 0 {
		// Type switches have been compiled for some bits of the hash. The rest stay fresh.
		spec.Hash = spec.Hash&^object.StableHashMask | t.Hash&object.StableHashMask
	}
	if t.Comparison != 0 {
		spec.Equal = b.equality(t.Comparison).fn
	}
	// The pointer type is made along with it. Encoders ask for that of every type that
	// they see, and one that reflect made would stay on the heap for good.
	if t.missing && t.Pointer != 0 {
		spec.Pointer = b.ref(t.Pointer)
	}
	if t.Elem != 0 {
		spec.Elem = b.ref(t.Elem)
	}
	switch t.Kind {
	case reflect.Array:
		spec.Slice = b.ref(t.Slice)
		spec.Len = t.Len
	case reflect.Chan:
		spec.Dir = t.Dir
	case reflect.Map:
		spec.Key = b.ref(t.Key)
		spec.MapLike, spec.Hasher = b.mapLike(t)
	case reflect.Func:
		spec.In = b.refs(t.Params)
		spec.Out = b.refs(t.Results)
		spec.Variadic = t.Variadic
	case reflect.Struct:
		spec.Fields = b.fieldSpecs(t)
	}
	return spec
}

func (b *builder) methodSpecs(t *entry) []goabi.MethodSpec {
	specs := make([]goabi.MethodSpec, len(t.Methods))
	for i, m := range t.Methods {
		specs[i] = goabi.MethodSpec{Name: m.Name, PkgPath: m.PkgPath, Type: b.ref(m.Type)}
		if m.Ifn != 0 {
			specs[i].Ifn = b.addr(m.Ifn)
			specs[i].Tfn = b.addr(m.Tfn)
		}
	}
	return specs
}

func (b *builder) fieldSpecs(t *entry) []goabi.FieldSpec {
	specs := make([]goabi.FieldSpec, len(t.Fields))
	for i, f := range t.Fields {
		specs[i] = goabi.FieldSpec{
			Name:     f.Name,
			Tag:      f.Tag,
			PkgPath:  f.PkgPath,
			Embedded: f.Embedded,
			Type:     b.ref(f.Type),
			Offset:   f.Offset,
		}
	}
	return specs
}

// mapLike returns an existing map type whose groups are laid out as those of t,
// and the hash function if that one's will not do.
func (b *builder) mapLike(t *entry) (*goabi.Type, goabi.HashFunc) {
	under := b.entry(t.Under)
	if b.lookup(under) {
		return under.desc, nil
	}
	// The wrapper keeps this from being a type that a program could use.
	elem := reflect.StructOf([]reflect.StructField{{Name: "elem", PkgPath: "_", Type: b.shape(t.Elem)}})
	like := reflect.MapOf(b.shape(t.Key), elem)
	return goabi.TypeOf(like), b.hasher(t.KeyComparison).fn
}

// shape returns a type that has the kinds and the layout of the given one, and no
// missing part. Each reload has the same shapes, so reflect keeps nothing new.
func (b *builder) shape(id object.TypeID) reflect.Type {
	t := b.entry(id)
	switch {
	case b.lookup(t):
		return t.desc.Reflect()
	case t.Kind == reflect.Array:
		return reflect.ArrayOf(int(t.Len), b.shape(t.Elem))
	case t.Kind != reflect.Struct:
		return exemplars[t.Kind]
	}
	if b.shapes[t] == nil {
		fields := make([]reflect.StructField, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: b.shape(f.Type)}
		}
		b.shapes[t] = reflect.StructOf(fields)
	}
	return b.shapes[t]
}

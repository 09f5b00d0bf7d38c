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
	for i := 0; i < len(b.missing); i++ { // Each may lead to more missing types.
		b.lookupMentioned(b.missing[i])
	}
	specs := make([]goabi.TypeSpec, len(b.missing))
	for i, t := range b.missing {
		specs[i] = b.spec(t)
	}
	b.make(specs)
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

func (b *builder) make(specs []goabi.TypeSpec) {
	goabi.MakeTypes(specs, goabi.Parts{Type: b.Descriptor, Code: b.addr})
}

// lookupMentioned looks up each type that the descriptor of a missing one will point to.
func (b *builder) lookupMentioned(t *entry) {
	lookup := func(ids ...object.TypeID) {
		for _, id := range ids {
			if id != 0 {
				b.lookup(b.entry(id))
			}
		}
	}
	for _, m := range t.Methods {
		lookup(m.Type)
	}
	// The pointer type is made along with it. Encoders ask for that of every type that they
	// see, and one that reflect made would stay on the heap for good, at each reload.
	if t.Pointer != 0 && (!b.Sole || len(b.entry(t.Pointer).Methods) > 0) {
		lookup(t.Pointer)
	}
	lookup(t.Elem, t.Key, t.Slice, t.Under)
	lookup(t.Params...)
	lookup(t.Results...)
	for _, f := range t.Fields {
		lookup(f.Type)
	}
}

// spec adds to a recipe what goabi.MakeTypes needs. The types that it mentions have been looked up.
func (b *builder) spec(t *entry) goabi.TypeSpec {
	spec := goabi.TypeSpec{Type: t.Type, Result: &t.desc, Hash: goabi.NewHash(), Layout: b.layoutDescriptor(t.Layout)}
	if t.Hash != 0 {
		// Type switches have been compiled for some bits of the hash. The rest stay fresh.
		spec.Hash = spec.Hash&^object.StableHashMask | t.Hash&object.StableHashMask
	}
	if t.Comparison != 0 {
		spec.Equal = b.equality(t.Comparison).fn
	}
	if t.missing && t.Pointer != 0 && b.entry(t.Pointer).missing {
		spec.Pointer = t.Pointer
	}
	if t.Kind == reflect.Map {
		spec.MapLike, spec.Hasher = b.mapLike(t)
	}
	return spec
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

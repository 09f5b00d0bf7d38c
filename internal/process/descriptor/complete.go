package descriptor

import (
	"reflect"
	"strconv"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// An outline is what is still needed of a recipe once its descriptor has been written.
type outline struct {
	id         object.TypeID
	hash       uint32
	layout     object.LayoutID
	comparison object.ComparisonID

	// These are only for a map.
	under         object.TypeID
	keyComparison object.ComparisonID
}

func outlineOf(id object.TypeID, t *object.Type) outline {
	o := outline{id: id, hash: t.Hash, layout: t.Layout, comparison: t.Comparison}
	if t.Kind == reflect.Map {
		o.under, o.keyComparison = t.Under, t.KeyComparison
	}
	return o
}

// complete gives descriptors that have just been written what only the process can, and publishes them.
func (b *builder) complete(types []outline) {
	// The maps come first, while it can still be seen which of their parts are new.
	for _, t := range types {
		if t.under != 0 {
			b.completeMap(t)
		}
	}
	for _, t := range types {
		hash := goabi.NewHash()
		if t.hash != 0 {
			// Type switches have been compiled for some bits of the hash. The rest stay fresh.
			hash = hash&^object.StableHashMask | t.hash&object.StableHashMask
		}
		var equal goabi.EqualFunc
		if t.comparison != 0 {
			equal = b.equality(t.comparison).fn
		}
		b.Descriptor(t.id).Complete(b.layoutDescriptor(t.layout), hash, equal)
	}
	// A literal is known to reflect by the hashes of its parts, so all must have theirs by now.
	for _, t := range types {
		b.Descriptor(t.id).Publish()
	}
}

// completeMap finds an existing map type whose groups are laid out as those of t.
func (b *builder) completeMap(t outline) {
	desc := b.Descriptor(t.id)
	if under := b.Descriptor(t.under); under.IsComplete() {
		desc.MakeMapLike(under, nil)
		return
	}
	key, elem := b.shape(desc.Reflect().Key()), b.shape(desc.Reflect().Elem())
	// The wrapper keeps this from being a type that a program could use.
	wrapped := reflect.StructOf([]reflect.StructField{{Name: "elem", PkgPath: "_", Type: elem}})
	desc.MakeMapLike(goabi.TypeOf(reflect.MapOf(key, wrapped)), b.hasher(t.keyComparison).fn)
}

// shape returns a type that has the kinds and the layout of the given one, and no
// new part. Each reload has the same shapes, so reflect keeps nothing new.
func (b *builder) shape(t reflect.Type) reflect.Type {
	switch {
	case goabi.TypeOf(t).IsComplete():
		return t
	case t.Kind() == reflect.Array:
		return reflect.ArrayOf(t.Len(), b.shape(t.Elem()))
	case t.Kind() != reflect.Struct:
		return abi.Exemplars[t.Kind()]
	}
	if b.shapes[t] == nil {
		fields := make([]reflect.StructField, t.NumField())
		for i := range fields {
			fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: b.shape(t.Field(i).Type)}
		}
		b.shapes[t] = reflect.StructOf(fields)
	}
	return b.shapes[t]
}

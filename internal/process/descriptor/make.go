package descriptor

import (
	"reflect"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

// makeMissing gives a descriptor to each missing type and to all that those
// mention. It returns the descriptors of the loaded ones.
func (b *builder) makeMissing() (loaded []*goabi.Type) {
	for i := 0; i < len(b.missing); i++ { // Each may lead to more missing types.
		t := b.missing[i]
		eachMentioned(t.Type, func(id object.TypeID) { b.lookup(b.entry(id)) })
		// The pointer type is made along with it. Encoders ask for that of every type that
		// they see, and one that reflect made would stay on the heap for good.
		if t.Pointer != 0 {
			b.lookup(b.entry(t.Pointer))
		}
	}
	b.make(b.missing...)
	for _, t := range b.missing {
		if t.Loaded {
			loaded = append(loaded, t.desc)
		} else if len(t.Methods) > 0 && t.Kind != reflect.Interface {
			b.lendsCode = true
		}
		if t.Kind == reflect.Map && b.entry(t.Under).missing && !b.entry(t.Under).Loaded {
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

// make gives descriptors to some types. All that they mention have one, or are among them.
func (b *builder) make(types ...*entry) {
	specs := make([]goabi.TypeSpec, len(types))
	outlines := make([]outline, len(types))
	for i, t := range types {
		specs[i] = goabi.TypeSpec{Type: t.Type, Result: &t.desc}
		if t.missing {
			specs[i].Pointer = t.Pointer
		}
		outlines[i] = outlineOf(t.id, t.Type)
	}
	goabi.WriteTypes(specs, b.parts())
	b.complete(outlines)
}

func (b *builder) parts() goabi.Parts { return goabi.Parts{Type: b.Descriptor, Code: b.addr} }

// eachMentioned visits the types that a descriptor of t is made from, other than its pointer type.
func eachMentioned(t *object.Type, visit func(object.TypeID)) {
	for _, m := range t.Methods {
		visit(m.Type)
	}
	for _, f := range t.Fields {
		visit(f.Type)
	}
	for _, list := range [...][]object.TypeID{{t.Elem, t.Key, t.Slice, t.Under}, t.Params, t.Results} {
		for _, id := range list {
			if id != 0 {
				visit(id)
			}
		}
	}
}

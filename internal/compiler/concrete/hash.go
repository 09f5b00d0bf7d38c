package concrete

import (
	"hash/fnv"
	"io"
	"reflect"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A type switch can search by the hash in a descriptor, but only for types whose hash the
// compiler knows. For a type of the host it reads the hash. For one that the program
// declares it chooses the top bits, and the linker keeps those. The object records each
// hash that is relied on, so that the linker can check it or keep it.

// StableHash returns the object.StableHashBits of the hash that t's descriptor will
// have. It reports false if they are not known until the type is linked.
func (t *Type) StableHash() (bits uint32, known bool) {
	// The hashes of these are relied on only once somebody has asked for them here.
	switch {
	case t.isLiteralPointer() && t.elem.Host() != nil:
		t.hash = t.u.host.Hash(reflect.PointerTo(t.elem.Host()))
	case t == t.u.basics[t.Kind]:
		t.hash = t.u.host.Hash(abi.Exemplars[t.Kind])
	}
	hash := t.ReliedHash()
	return hash >> (32 - object.StableHashBits), hash != 0
}

// ReliedHash returns the hash of t as far as code may rely on it, or 0. It is the value
// for object.Type.Hash.
func (t *Type) ReliedHash() uint32 {
	switch {
	case t.hash != 0:
	case t.Origin() == object.Host:
		t.hash = t.u.host.Hash(t.Host())
	case t.Origin() == object.Program, t.isLiteralPointer() && t.elem.Origin() == object.Program:
		t.hash = hashOfName(t.String())
	}
	return t.hash
}

// hashOfName returns a hash that is not 0, and whose top bits depend on all of name.
func hashOfName(name string) uint32 {
	h := fnv.New32a()
	io.WriteString(h, name)
	// The last letters show mostly in the low bits. Multiplying carries those to the top.
	const golden = 0x9e3779b1
	return h.Sum32()*golden | 1
}

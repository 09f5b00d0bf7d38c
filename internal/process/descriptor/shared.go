package descriptor

import (
	"encoding/binary"
	"hash/maphash"
	"reflect"
	"sync"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

// shared has what is made once for the whole process. Its lock also makes looking
// for a type and making it one step.
var shared = struct {
	sync.Mutex
	types   map[digest]uintptr // descriptors by identity; it grows with reloads, so it has no pointers to scan
	equals  routines[goabi.EqualFunc]
	hashers routines[goabi.HashFunc]
}{
	types:   make(map[digest]uintptr),
	equals:  make(routines[goabi.EqualFunc]),
	hashers: make(routines[goabi.HashFunc]),
}

// A digest stands for a key of any length. With 128 bits, a collision is too unlikely to matter.
type digest [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// A key is a list of numbers and strings, written so that different lists differ.
type key []byte

func (k *key) number(n uint64) { *k = binary.AppendUvarint(*k, n) }

func (k *key) text(s string) {
	k.number(uint64(len(s)))
	*k = append(*k, s...)
}

func (k *key) flag(set bool) {
	if set {
		k.number(1)
	} else {
		k.number(0)
	}
}

func (k key) digest() digest { return digest{maphash.Bytes(seeds[0], k), maphash.Bytes(seeds[1], k)} }

// sharedType returns the descriptor that is recorded under d, or nil.
func sharedType(d digest) *goabi.Type { return (*goabi.Type)(goabi.Pointer(shared.types[d])) }

// identity returns what t is known by in the whole process. Its parts must have descriptors.
func (tab *Table) identity(t *entry) digest {
	k := make(key, 0, 128)
	k.number(uint64(t.Kind))
	k.number(uint64(t.Origin))
	if t.Origin == object.Generic {
		k.text(t.PkgPath)
		k.text(t.LinkName)
	} else {
		k.literal(t.Type)
	}
	for _, part := range t.appendParts(make([]object.TypeID, 0, usualParts)) {
		k.number(uint64(tab.entry(part).desc.Addr()))
	}
	return k.digest()
}

// literal adds what tells a function, struct or interface literal from others with the
// same parts. Other literals are left to reflect, and need no identity.
func (k *key) literal(t *object.Type) {
	k.number(uint64(len(t.Params) + len(t.Fields)))
	k.flag(t.Variadic)
	for _, f := range t.Fields {
		k.text(f.Name)
		k.text(f.Tag)
		k.text(f.PkgPath)
		k.flag(f.Embedded)
	}
	if t.Kind == reflect.Interface {
		k.number(uint64(len(t.Methods)))
		for _, m := range t.Methods {
			k.text(m.Name)
			k.text(m.PkgPath)
		}
	}
}

// layoutDescriptor is LayoutDescriptor for a caller that has locked shared.
func (tab *Table) layoutDescriptor(id object.LayoutID) *goabi.Type {
	l := &tab.layouts[id-1]
	if l.desc != nil {
		return l.desc
	}
	k := make(key, 0, 32)
	k.number(uint64(reflect.Invalid)) // No type's key begins with this kind.
	k.number(uint64(l.Align))
	k.number(uint64(l.Size))
	d := append(k, l.Mask...).digest()
	l.desc = sharedType(d)
	if l.desc == nil {
		l.desc = goabi.NewLayout(l.Size, l.Align, l.PtrBytes, l.Mask)
		shared.types[d] = l.desc.Addr()
	}
	return l.desc
}

package descriptor

import (
	"math/bits"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// Compiled code hashes a struct or an array in line. The runtime needs a function too, to grow
// a map and for reflect, and a descriptor may outlive all the code that knew its type. So that
// function is made here, as a list of steps. Package abi defines what both must compute.

// hasher returns the routine that hashes map keys. The caller has locked shared.
func (tab *Table) hasher(id object.ComparisonID) *hasher {
	c := &tab.comparisons[id-1]
	if c.hasher == nil {
		c.hasher = shared.hashers.intern(c.Comparison, tab.hasher, tab.newHasher)
	}
	return c.hasher
}

var scalarHashers = [...]func() goabi.HashFunc{
	object.CompareFloat32:    goabi.HashFor[float32],
	object.CompareFloat64:    goabi.HashFor[float64],
	object.CompareComplex64:  goabi.HashFor[complex64],
	object.CompareComplex128: goabi.HashFor[complex128],
	object.CompareString:     goabi.HashFor[string],
	object.CompareEface:      goabi.HashFor[any],
	object.CompareIface:      goabi.HashFor[error],
}

func (tab *Table) newHasher(c *object.Comparison) goabi.HashFunc {
	switch {
	case c.Kind == object.CompareBytes && !abi.HasOwnHash(c.Size):
		return bytesHasher(c.Size)
	case c.Kind == object.CompareBytes, c.Kind == object.CompareArray, c.Kind == object.CompareStruct:
		return tab.appendHashSteps(nil, c, 0).hash
	}
	return scalarHashers[c.Kind]()
}

// bytesHasher returns the runtime's function for plain memory.
func bytesHasher(size int64) goabi.HashFunc {
	switch size {
	case 4:
		return goabi.HashFor[uint32]()
	case 8:
		return goabi.HashFor[uint64]()
	}
	return func(p unsafe.Pointer, seed uintptr) uintptr { return goabi.Memhash(p, seed, uintptr(size)) }
}

func arrayHasher(elem goabi.HashFunc, size, stride int64) goabi.HashFunc {
	return func(p unsafe.Pointer, seed uintptr) uintptr {
		for off := int64(0); off < size; off += stride {
			seed = elem(unsafe.Add(p, off), seed)
		}
		return seed
	}
}

// A hashStep takes in one part of a key: by calling fn if it has one, and otherwise as a word.
type hashStep struct {
	offset, width int64
	fn            goabi.HashFunc
}

type hashSteps []hashStep

// appendHashSteps appends the steps for a value that lies at offset in a key.
func (tab *Table) appendHashSteps(steps hashSteps, c *object.Comparison, offset int64) hashSteps {
	call := func(fn goabi.HashFunc) { steps = append(steps, hashStep{offset: offset, fn: fn}) }
	part := func(id object.ComparisonID, at int64) {
		steps = tab.appendHashSteps(steps, tab.comparisons[id-1].Comparison, offset+at)
	}
	switch {
	case c.Kind == object.CompareBytes && c.Size > abi.MaxHashedInWords:
		call(bytesHasher(c.Size))
	case c.Kind == object.CompareBytes:
		for at, width := range abi.HashWords(c.Size) {
			steps = append(steps, hashStep{offset: offset + at, width: width})
		}
	case c.Kind == object.CompareArray && c.Len > abi.MaxHashedInParts:
		call(arrayHasher(tab.hasher(c.Elem).fn, c.Size, c.Size/c.Len))
	case c.Kind == object.CompareArray:
		for i := range c.Len {
			part(c.Elem, i*(c.Size/c.Len))
		}
	case c.Kind == object.CompareStruct:
		for _, p := range c.Parts {
			part(p.Comparison, p.Offset)
		}
	default:
		call(scalarHashers[c.Kind]())
	}
	return steps
}

func (steps hashSteps) hash(key unsafe.Pointer, seed uintptr) uintptr {
	h := uint64(seed)
	factor := bits.RotateLeft64(h, 32) ^ uint64(abi.HashConstant)
	for i := range steps {
		s := &steps[i]
		p := unsafe.Add(key, s.offset)
		if s.fn != nil {
			h = uint64(s.fn(p, uintptr(h)))
		} else {
			h = fold(h^loadWord(p, s.width), factor)
		}
	}
	return uintptr(fold(h, uint64(abi.HashConstant)))
}

func fold(x, y uint64) uint64 {
	high, low := bits.Mul64(x, y)
	return high ^ low
}

// loadWord returns the width bytes at p, which need not be aligned.
//
//go:nocheckptr
func loadWord(p unsafe.Pointer, width int64) uint64 {
	switch width {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

// OwnHasher is one of Graft's own hash functions, which all have the same code. By that
// compiled code tells that a map has one, and not a function of the host's or of reflect's.
var OwnHasher = hashSteps(nil).hash

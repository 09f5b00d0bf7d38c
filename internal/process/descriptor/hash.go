package descriptor

import (
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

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
	switch c.Kind {
	case object.CompareBytes:
		return bytesHasher(c.Size)
	case object.CompareArray:
		return arrayHasher(tab.hasher(c.Elem).fn, c.Size, c.Size/c.Len)
	case object.CompareStruct:
		return tab.structHasher(c)
	}
	return scalarHashers[c.Kind]()
}

// bytesHasher agrees with the runtime's fast map functions, which hash keys of
// four and eight bytes by themselves.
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

func (tab *Table) structHasher(c *object.Comparison) goabi.HashFunc {
	type step struct {
		off int64
		fn  goabi.HashFunc
	}
	steps := make([]step, len(c.Parts))
	for i, p := range c.Parts {
		steps[i] = step{p.Offset, tab.hasher(p.Comparison).fn}
	}
	return func(p unsafe.Pointer, seed uintptr) uintptr {
		for _, s := range steps {
			seed = s.fn(unsafe.Add(p, s.off), seed)
		}
		return seed
	}
}

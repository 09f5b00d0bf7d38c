package concrete

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
)

var scalarHashes = [...]func() goabi.HashFunc{
	reflect.Float32: goabi.HashFor[float32], reflect.Float64: goabi.HashFor[float64],
	reflect.Complex64: goabi.HashFor[complex64], reflect.Complex128: goabi.HashFor[complex128],
	reflect.String: goabi.HashFor[string], reflect.Interface: goabi.HashFor[any],
}

// hasherOf returns the hasher of a comparable type.
func hasherOf(t *Type) *hasher {
	switch {
	case t.IsRegular():
		return bytesHasher(t.Size())
	case t.Kind == reflect.Array:
		elem, n, stride := hasherOf(t.Elem()), t.Len(), t.Elem().Size()
		return shared.hashers.intern(fmt.Sprint("array ", elem.id, n, stride), func(p unsafe.Pointer, seed uintptr) uintptr {
			for off := int64(0); off < n*stride; off += stride {
				seed = elem.fn(unsafe.Add(p, off), seed)
			}
			return seed
		})
	case t.Kind == reflect.Struct:
		return structHasher(t)
	case t.IsInterface() && !t.IsEmptyInterface():
		return shared.hashers.intern("error", goabi.HashFor[error]())
	}
	return shared.hashers.intern(t.Kind.String(), scalarHashes[t.Kind]())
}

// bytesHasher agrees with the runtime's fast map functions, which know these two sizes.
func bytesHasher(size int64) *hasher {
	fn := func(p unsafe.Pointer, seed uintptr) uintptr { return goabi.Memhash(p, seed, uintptr(size)) }
	switch size {
	case 4:
		fn = goabi.HashFor[uint32]()
	case 8:
		fn = goabi.HashFor[uint64]()
	}
	return shared.hashers.intern(fmt.Sprint("bytes ", size), fn)
}

func structHasher(t *Type) *hasher {
	type step struct {
		off int64
		fn  goabi.HashFunc
	}
	var steps []step
	key := []byte("struct")
	for off, part := range t.comparedParts {
		h := hasherOf(part)
		steps, key = append(steps, step{off, h.fn}), fmt.Appendf(key, " %d:%d", off, h.id)
	}
	return shared.hashers.intern(string(key), func(p unsafe.Pointer, seed uintptr) uintptr {
		for _, s := range steps {
			seed = s.fn(unsafe.Add(p, s.off), seed)
		}
		return seed
	})
}

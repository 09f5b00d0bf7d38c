package descriptor

import (
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A routine compares or hashes the values of all the types that have one shape. It is Go
// code, so it outlives any loaded package, and reloading makes no new ones.
type routine[F any] struct {
	id int // stands for it in the keys of the routines that call it
	fn F
}

type (
	equality = routine[goabi.EqualFunc]
	hasher   = routine[goabi.HashFunc]
)

// routines keeps the routines of one sort alive, by a key that says what each does.
type routines[F any] map[string]*routine[F]

// intern returns the routine for c. If the process has none yet, build makes it.
// Part returns the routines of c's parts.
func (known routines[F]) intern(c *object.Comparison, part func(object.ComparisonID) *routine[F], build func(*object.Comparison) F) *routine[F] {
	k := make(key, 0, 64)
	k.number(uint64(c.Kind))
	k.number(uint64(c.Size))
	if c.Elem != 0 {
		k.number(uint64(part(c.Elem).id))
	}
	for _, p := range c.Parts {
		k.number(uint64(p.Offset))
		k.number(uint64(part(p.Comparison).id))
	}
	r := known[string(k)]
	if r == nil {
		fn := build(c)
		r = &routine[F]{id: len(known), fn: fn}
		known[string(k)] = r
	}
	return r
}

// A comparison is a recipe, with its routines once they have been needed.
type comparison struct {
	*object.Comparison
	equality *equality
	hasher   *hasher
}

// CallEqual is how compiled code calls the function of an EqualFuncval symbol.
func CallEqual(equal goabi.EqualFunc, p, q unsafe.Pointer) bool { return equal(p, q) }

// equality returns the routine that compares. The caller has locked shared.
func (tab *Table) equality(id object.ComparisonID) *equality {
	c := &tab.comparisons[id-1]
	if c.equality == nil {
		c.equality = shared.equals.intern(c.Comparison, tab.equality, tab.newEquality)
	}
	return c.equality
}

// scalarExemplars has a type for each kind of comparison that the runtime does by itself.
var scalarExemplars = [...]reflect.Type{
	object.CompareFloat32:    reflect.TypeFor[float32](),
	object.CompareFloat64:    reflect.TypeFor[float64](),
	object.CompareComplex64:  reflect.TypeFor[complex64](),
	object.CompareComplex128: reflect.TypeFor[complex128](),
	object.CompareString:     reflect.TypeFor[string](),
	object.CompareEface:      reflect.TypeFor[any](),
	object.CompareIface:      reflect.TypeFor[error](),
}

func (tab *Table) newEquality(c *object.Comparison) goabi.EqualFunc {
	switch c.Kind {
	case object.CompareBytes:
		return bytesEquality(c.Size)
	case object.CompareArray:
		return arrayEquality(tab.equality(c.Elem).fn, c.Size, c.Size/c.Len)
	case object.CompareStruct:
		return tab.structEquality(c)
	}
	return goabi.TypeOf(scalarExemplars[c.Kind]).Equal()
}

// bytesEquality compares plain memory. For the size of an integer the runtime's own function is faster.
func bytesEquality(size int64) goabi.EqualFunc {
	for _, kind := range []reflect.Kind{reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64} {
		if word := abi.Exemplars[kind]; int64(word.Size()) == size {
			return goabi.TypeOf(word).Equal()
		}
	}
	return func(p, q unsafe.Pointer) bool {
		return unsafe.String((*byte)(p), size) == unsafe.String((*byte)(q), size)
	}
}

func arrayEquality(elem goabi.EqualFunc, size, stride int64) goabi.EqualFunc {
	return func(p, q unsafe.Pointer) bool {
		for off := int64(0); off < size; off += stride {
			if !elem(unsafe.Add(p, off), unsafe.Add(q, off)) {
				return false
			}
		}
		return true
	}
}

// mayPanic reports whether a comparison can panic, as that of an interface does for some dynamic types.
func (tab *Table) mayPanic(id object.ComparisonID) bool {
	c := tab.comparisons[id-1]
	for _, p := range c.Parts {
		if tab.mayPanic(p.Comparison) {
			return true
		}
	}
	return c.Kind == object.CompareEface || c.Kind == object.CompareIface || c.Elem != 0 && tab.mayPanic(c.Elem)
}

// An equalStep compares one part of two structs: by calling fn if it has one, and otherwise as a word.
type equalStep struct {
	offset, width int64
	fn            goabi.EqualFunc
}

type equalSteps []equalStep

// structEquality compares the fields of a struct in order. Like gc, it compares only the
// length of a string in its turn. The text, which costs more, is put off until the end,
// or until a comparison that may panic and so could show the order:
//
//	struct{ s string; n int; x any; m int }      len(s), n, s, x, m
func (tab *Table) structEquality(c *object.Comparison) goabi.EqualFunc {
	var steps equalSteps
	var texts equalSteps // those that have been put off
	for _, p := range c.Parts {
		part := tab.comparisons[p.Comparison-1]
		whole := equalStep{offset: p.Offset, fn: tab.equality(p.Comparison).fn}
		switch {
		case part.Kind == object.CompareBytes && part.Size <= abi.MaxHashedInWords:
			for at, width := range abi.HashWords(part.Size) {
				steps = append(steps, equalStep{offset: p.Offset + at, width: width})
			}
		case part.Kind == object.CompareString:
			steps = append(steps, equalStep{offset: p.Offset + abi.PtrSize, width: abi.PtrSize})
			texts = append(texts, whole)
		case tab.mayPanic(p.Comparison):
			steps = append(steps, texts...)
			steps = append(steps, whole)
			texts = nil
		default:
			steps = append(steps, whole)
		}
	}
	return append(steps, texts...).equal
}

func (steps equalSteps) equal(x, y unsafe.Pointer) bool {
	for i := range steps {
		s := &steps[i]
		p, q := unsafe.Add(x, s.offset), unsafe.Add(y, s.offset)
		if s.fn == nil && loadWord(p, s.width) != loadWord(q, s.width) {
			return false
		}
		if s.fn != nil && !s.fn(p, q) {
			return false
		}
	}
	return true
}

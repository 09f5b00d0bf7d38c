package concrete

import (
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// MaxSize is the size in bytes from which gc refuses a type.
const MaxSize = 1 << 50

// maxMasked is the size from which a value with pointers is refused, because its
// pointer mask alone would take 128 MB.
const maxMasked = 8 << 30

// The measures of a type are what follows from its underlying type alone.
type measures struct {
	size, align int64
	pointers    bool
	comparable  bool
	regular     bool    // two values are equal if and only if their bytes are
	offsets     []int64 // of the fields of a struct

	// A type is split if the ABI could pass it in registers. A value of it is then held
	// in one IR value for each of its scalar parts. Any other is held in memory:
	//
	//	struct{ s string; x float32 }    Ptr at 0, I64 at 8, F32 at 16
	//	[2]int                           not split, as it can be indexed
	split     bool
	parts     []ir.Piece
	firstPart []int // the index in parts of each field, and of the end
}

// measure returns the measures of t, and works them out on first use.
func (t *Type) measure() *measures {
	if t.measures == nil {
		t.measures = t.computeMeasures()
	}
	return t.measures
}

// Size returns the size of t in bytes.
func (t *Type) Size() int64 { return t.measure().size }

// Align returns the alignment of t in bytes.
func (t *Type) Align() int64 { return t.measure().align }

// HasPointers reports whether the collector must scan a value of t.
func (t *Type) HasPointers() bool { return t.measure().pointers }

// IsComparable reports whether values of t can be compared with ==.
func (t *Type) IsComparable() bool { return t.measure().comparable }

// IsRegular reports whether values of t can be compared and hashed as plain bytes.
func (t *Type) IsRegular() bool { return t.measure().regular }

// Offset returns the offset of field i of a struct.
func (t *Type) Offset(i int) int64 { return t.measure().offsets[i] }

// IsSplit reports whether a value of t is held as scalars, and not by address.
func (t *Type) IsSplit() bool { return t.measure().split }

// Parts returns the scalars of a split type, with their offsets in memory.
func (t *Type) Parts() []ir.Piece { return t.measure().parts }

// FieldParts returns the range of Parts that belongs to field i of a split struct.
func (t *Type) FieldParts(i int) (from, to int) {
	first := t.measure().firstPart
	return first[i], first[i+1]
}

// scalars lists the parts of the types that are not made of others. The type
// word of an interface is no Ptr, as descriptors and itabs are never freed.
var scalars = [...][]ir.Piece{
	reflect.Bool:    {{Type: ir.I32, Width: ir.U8}},
	reflect.Int8:    {{Type: ir.I32, Width: ir.S8}},
	reflect.Uint8:   {{Type: ir.I32, Width: ir.U8}},
	reflect.Int16:   {{Type: ir.I32, Width: ir.S16}},
	reflect.Uint16:  {{Type: ir.I32, Width: ir.U16}},
	reflect.Int32:   {{Type: ir.I32}},
	reflect.Uint32:  {{Type: ir.I32}},
	reflect.Int64:   {{Type: ir.I64}},
	reflect.Uint64:  {{Type: ir.I64}},
	reflect.Int:     {{Type: ir.I64}},
	reflect.Uint:    {{Type: ir.I64}},
	reflect.Uintptr: {{Type: ir.I64}},

	reflect.Float32:    {{Type: ir.F32}},
	reflect.Float64:    {{Type: ir.F64}},
	reflect.Complex64:  {{Type: ir.F32}, {Type: ir.F32, Offset: 4}},
	reflect.Complex128: {{Type: ir.F64}, {Type: ir.F64, Offset: 8}},

	reflect.Chan:          {{Type: ir.Ptr}},
	reflect.Func:          {{Type: ir.Ptr}},
	reflect.Map:           {{Type: ir.Ptr}},
	reflect.Pointer:       {{Type: ir.Ptr}},
	reflect.UnsafePointer: {{Type: ir.Ptr}},

	reflect.String:    {{Type: ir.Ptr}, {Type: ir.I64, Offset: 8}},
	reflect.Slice:     {{Type: ir.Ptr}, {Type: ir.I64, Offset: 8}, {Type: ir.I64, Offset: 16}},
	reflect.Interface: {{Type: ir.I64}, {Type: ir.Ptr, Offset: 8}},
}

// alignUp rounds n up to a multiple of to, which is a power of two.
func alignUp(n, to int64) int64 { return (n + to - 1) &^ (to - 1) }

func (t *Type) computeMeasures() *measures {
	switch {
	case t.named != nil:
		return t.Under().measure()
	case t.Kind == reflect.Array:
		return t.measureArray()
	case t.Kind == reflect.Struct:
		return t.measureStruct()
	}
	parts := scalars[t.Kind]
	partSize := parts[0].Width.Size(parts[0].Type) // The parts of one such type have the same size.
	isComparable := t.Kind != reflect.Func && t.Kind != reflect.Map && t.Kind != reflect.Slice
	return &measures{
		size:       partSize * int64(len(parts)),
		align:      partSize,
		pointers:   slices.ContainsFunc(parts, func(p ir.Piece) bool { return p.Type == ir.Ptr }),
		comparable: isComparable,
		// Strings and interfaces are compared by what they point to, and floats have NaN and -0.
		regular: isComparable && len(parts) == 1 && !parts[0].Type.IsFloat(),
		split:   true,
		parts:   parts,
	}
}

func (t *Type) measureArray() *measures {
	elem := t.elem.measure()
	if elem.size > 0 && t.length >= MaxSize/elem.size {
		refuse("type %v larger than address space", t)
	}
	m := &measures{
		size:       elem.size * t.length,
		align:      elem.align,
		pointers:   elem.pointers && t.length > 0,
		comparable: elem.comparable,
		regular:    elem.regular || elem.comparable && t.length == 0,
	}
	// The ABI never passes a longer array in registers.
	switch t.length {
	case 0:
		m.split = true
	case 1:
		m.split = elem.split
		m.parts = elem.parts
	}
	return m
}

func (t *Type) measureStruct() *measures {
	m := &measures{
		align:      1,
		comparable: true,
		regular:    true,
		offsets:    make([]int64, len(t.fields)),
	}
	for i, f := range t.fields {
		field := f.Type.measure()
		offset := alignUp(m.size, field.align)
		// Padding and blank fields take no part in a comparison.
		if !field.regular || offset != m.size || f.Name == "_" {
			m.regular = false
		}
		m.offsets[i] = offset
		m.size = offset + field.size
		m.align = max(m.align, field.align)
		m.pointers = m.pointers || field.pointers
		m.comparable = m.comparable && field.comparable
		if m.size >= MaxSize {
			refuse("type %v too large", t)
		}
	}

	// The address of a last field of size zero must not point past the struct.
	end := m.size
	if end > 0 && t.fields[len(t.fields)-1].Type.Size() == 0 {
		m.size++
	}
	m.size = alignUp(m.size, m.align)
	if m.size != end {
		m.regular = false
	}

	m.parts, m.firstPart, m.split = t.splitStruct(m.offsets)
	return m
}

// splitStruct returns the parts of a struct whose fields have the given offsets, and the
// index among them of each field and of the end. It fails if some field is not split, or
// if the parts outnumber the argument registers.
func (t *Type) splitStruct(offsets []int64) (parts []ir.Piece, firstPart []int, ok bool) {
	var needed regCount
	for i, f := range t.fields {
		if !f.Type.IsSplit() {
			return nil, nil, false
		}
		firstPart = append(firstPart, len(parts))
		for _, p := range f.Type.Parts() {
			needed.take(p.Type)
			p.Offset += offsets[i]
			parts = append(parts, p)
		}
		if !needed.fitsIn(t.u.argRegs()) {
			return nil, nil, false
		}
	}
	return parts, append(firstPart, len(parts)), true
}

// Check refuses a type that gc would refuse even if nothing used it.
func (t *Type) Check() {
	if t.checked || t.Host() != nil {
		return
	}
	t.checked = true
	t.measure() // This refuses a type that is too large.
	t.checkChan()
	for c := range t.Under().components {
		c.Check()
	}
}

// checkChan refuses a channel whose element is too large for the runtime.
func (t *Type) checkChan() {
	const maxElemSize = 1<<16 - 1
	if t.Kind == reflect.Chan && t.Elem().Size() > maxElemSize {
		refuse("channel element type too large (>64kB)")
	}
}

// Layout returns the symbol of a descriptor that has only t's size and pointers.
// That is all that allocating and copying need, and it has no methods to compile.
func (t *Type) Layout() *ir.Symbol {
	if t.named != nil {
		return t.Under().Layout()
	}
	if t.layout == nil {
		l := &object.Layout{Size: t.Size(), Align: t.Align()}
		if t.HasPointers() && l.Size >= maxMasked {
			refuse("a value of type %v is too large: Graft's limit for one with pointers is %d GB", t, maxMasked>>30)
		}
		t.markPointers(l, 0)
		t.layout = t.u.LayoutSymbol(l)
	}
	return t.layout
}

// markPointers marks in l the pointers of a value of t that lies at off.
func (t *Type) markPointers(l *object.Layout, off int64) {
	switch {
	case !t.HasPointers():
	case t.IsSplit():
		for _, p := range t.Parts() {
			if p.Type == ir.Ptr {
				l.SetPointer(off + p.Offset)
			}
		}
	case t.Kind == reflect.Array:
		t.markElements(l, off)
	default:
		for i, f := range t.Fields() {
			f.Type.markPointers(l, off+t.Offset(i))
		}
	}
}

// markElements is markPointers for an array, which may have millions of elements. Eight
// elements take a whole number of bytes of the mask, so those repeat. Only the elements at
// the two ends are marked one by one, and the bytes between them are copies.
func (t *Type) markElements(l *object.Layout, off int64) {
	const (
		endLen      = 32              // elements
		perMaskByte = 8 * abi.PtrSize // bytes of the value
	)
	elem, n := t.Elem(), t.Len()
	size := elem.Size()
	mark := func(from, to int64) {
		for i := from; i < to; i++ {
			elem.markPointers(l, off+i*size)
		}
	}
	if n <= 2*endLen {
		mark(0, n)
		return
	}

	mark(0, endLen)
	// The copies reach halfway into the last end, so that no byte is left half done.
	from := (off + endLen*size) / perMaskByte
	to := (off + (n-endLen/2)*size) / perMaskByte
	period := 8 * size / perMaskByte
	l.Mask = append(l.Mask, make([]byte, to-int64(len(l.Mask)))...)
	for b := from; b < to; b++ {
		l.Mask[b] = l.Mask[b-period]
	}
	mark(n-endLen, n)
}

// ComparedParts yields the offsets and types of what counts when a struct is
// compared. Neighbours that are plain bytes come together, as one array. So
// struct{ a, b int32; s string } yields [8]byte at 0, and string at 8.
func (t *Type) ComparedParts(yield func(int64, *Type) bool) {
	fields := t.Fields()
	end := func(i int) int64 { return t.Offset(i) + fields[i].Type.Size() }
	continuesRun := func(i int) bool {
		return i < len(fields) && fields[i].Type.IsRegular() && fields[i].Name != "_" && t.Offset(i) == end(i-1)
	}
	for i := 0; i < len(fields); i++ {
		offset, part := t.Offset(i), fields[i].Type
		if fields[i].Name == "_" || part.Size() == 0 {
			continue
		}
		if part.IsRegular() {
			for continuesRun(i + 1) {
				i++
			}
			part = t.u.Basic(reflect.Uint8).Array(end(i) - offset)
		}
		if !yield(offset, part) {
			return
		}
	}
}

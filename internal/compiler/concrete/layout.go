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

// A shape is what follows from the underlying type alone.
type shape struct {
	size, align int64
	pointers    bool
	comparable  bool
	regular     bool // two values are equal just if their bytes are
	offsets     []int64

	// A type is split if the ABI could pass it in registers. It is then held in
	// one IR value for each part.
	split bool
	parts []ir.Piece
	first []int // the index in parts of each field, and of the end
}

func (t *Type) shaped() *shape {
	if t.shape == nil {
		if t.named != nil {
			t.shape = t.Under().shaped()
		} else {
			t.shape = t.measure()
		}
	}
	return t.shape
}

// Size returns the size of t in bytes.
func (t *Type) Size() int64 { return t.shaped().size }

// Align returns the alignment of t in bytes.
func (t *Type) Align() int64 { return t.shaped().align }

// HasPointers reports whether the collector must scan a value of t.
func (t *Type) HasPointers() bool { return t.shaped().pointers }

// IsComparable reports whether values of t can be compared with ==.
func (t *Type) IsComparable() bool { return t.shaped().comparable }

// IsRegular reports whether values of t can be compared and hashed as plain bytes.
func (t *Type) IsRegular() bool { return t.shaped().regular }

// Offset returns the offset of field i of a struct.
func (t *Type) Offset(i int) int64 { return t.shaped().offsets[i] }

// IsSplit reports whether a value of t is held as scalars, and not by address.
func (t *Type) IsSplit() bool { return t.shaped().split }

// Parts returns the scalars of a split type, with their offsets in memory.
func (t *Type) Parts() []ir.Piece { return t.shaped().parts }

// FieldParts returns the range of Parts that belongs to field i of a split struct.
func (t *Type) FieldParts(i int) (from, to int) { return t.shaped().first[i], t.shaped().first[i+1] }

// scalars lists the parts of the types that are not made of others. The type
// word of an interface is no Ptr, as descriptors and itabs are never freed.
var scalars = [...][]ir.Piece{
	reflect.Bool: {{Type: ir.I32, Width: ir.U8}},
	reflect.Int8: {{Type: ir.I32, Width: ir.S8}}, reflect.Uint8: {{Type: ir.I32, Width: ir.U8}},
	reflect.Int16: {{Type: ir.I32, Width: ir.S16}}, reflect.Uint16: {{Type: ir.I32, Width: ir.U16}},
	reflect.Int32: {{Type: ir.I32}}, reflect.Uint32: {{Type: ir.I32}},
	reflect.Int64: {{Type: ir.I64}}, reflect.Uint64: {{Type: ir.I64}},
	reflect.Int: {{Type: ir.I64}}, reflect.Uint: {{Type: ir.I64}}, reflect.Uintptr: {{Type: ir.I64}},
	reflect.Float32: {{Type: ir.F32}}, reflect.Float64: {{Type: ir.F64}},
	reflect.Complex64:  {{Type: ir.F32}, {Type: ir.F32, Offset: 4}},
	reflect.Complex128: {{Type: ir.F64}, {Type: ir.F64, Offset: 8}},
	reflect.Chan:       {{Type: ir.Ptr}}, reflect.Func: {{Type: ir.Ptr}}, reflect.Map: {{Type: ir.Ptr}},
	reflect.Pointer: {{Type: ir.Ptr}}, reflect.UnsafePointer: {{Type: ir.Ptr}},
	reflect.String:    {{Type: ir.Ptr}, {Type: ir.I64, Offset: 8}},
	reflect.Slice:     {{Type: ir.Ptr}, {Type: ir.I64, Offset: 8}, {Type: ir.I64, Offset: 16}},
	reflect.Interface: {{Type: ir.I64}, {Type: ir.Ptr, Offset: 8}},
}

func alignUp(n, to int64) int64 { return (n + to - 1) &^ (to - 1) }

func (t *Type) measure() *shape {
	switch t.Kind {
	case reflect.Array:
		return t.measureArray()
	case reflect.Struct:
		return t.measureStruct()
	}
	parts := scalars[t.Kind]
	s := &shape{split: true, parts: parts, align: parts[0].Width.Size(parts[0].Type)}
	s.size = s.align * int64(len(parts))
	s.pointers = slices.ContainsFunc(parts, func(p ir.Piece) bool { return p.Type == ir.Ptr })
	s.comparable = t.Kind != reflect.Func && t.Kind != reflect.Map && t.Kind != reflect.Slice
	s.regular = s.comparable && len(parts) == 1 && !parts[0].Type.IsFloat()
	return s
}

func (t *Type) measureArray() *shape {
	elem := t.elem.shaped()
	if elem.size > 0 && t.length >= MaxSize/elem.size {
		refuse("type %v larger than address space", t)
	}
	s := &shape{size: elem.size * t.length, align: elem.align, comparable: elem.comparable}
	s.pointers = elem.pointers && t.length > 0
	s.regular = elem.regular || elem.comparable && t.length == 0
	if s.split = t.length == 0 || t.length == 1 && elem.split; s.split && t.length == 1 {
		s.parts = elem.parts
	}
	return s
}

func (t *Type) measureStruct() *shape {
	s := &shape{align: 1, comparable: true, regular: true, split: true, offsets: make([]int64, len(t.fields))}
	var ints, floats int
	for i, f := range t.fields {
		field := f.Type.shaped()
		off := alignUp(s.size, field.align)
		s.regular = s.regular && field.regular && off == s.size && f.Name != "_"
		s.offsets[i], s.size, s.align = off, off+field.size, max(s.align, field.align)
		s.pointers, s.comparable = s.pointers || field.pointers, s.comparable && field.comparable
		if s.size >= MaxSize {
			refuse("type %v too large", t)
		}
		if s.split = s.split && field.split; !s.split {
			continue
		}
		s.first = append(s.first, len(s.parts))
		for _, p := range field.parts {
			if p.Offset += off; p.Type.IsFloat() {
				floats++
			} else {
				ints++
			}
			s.parts = append(s.parts, p)
		}
		s.split = ints <= t.u.target.IntArgs && floats <= t.u.target.FloatArgs
	}
	if s.first = append(s.first, len(s.parts)); !s.split {
		s.parts, s.first = nil, nil
	}
	// The address of a last field of size zero must not point past the struct.
	end := s.size
	if n := len(t.fields); end > 0 && t.fields[n-1].Type.Size() == 0 {
		s.size++
	}
	s.size = alignUp(s.size, s.align)
	s.regular = s.regular && s.size == end
	return s
}

// Check refuses a type that gc would refuse even if nothing used it.
func (t *Type) Check() {
	if t.checked || t.Host() != nil {
		return
	}
	t.checked = true
	t.Size()
	t.checkChan()
	for c := range t.Under().components {
		c.Check()
	}
}

func (t *Type) checkChan() {
	if t.Kind == reflect.Chan && t.Elem().Size() >= 1<<16 {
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
		t.layout = &ir.Symbol{Kind: object.LayoutDescriptor, Name: "layout", Layout: l}
	}
	return t.layout
}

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

// markElements is markPointers for an array. Its mask repeats every eight
// elements, so the bytes between its two ends are copies.
func (t *Type) markElements(l *object.Layout, off int64) {
	const ends = 32
	n, size := t.Len(), t.Elem().Size()
	for i := int64(0); i < n; i++ {
		if i == ends && n > 2*ends {
			from, to := (off+i*size)/64, (off+(n-ends/2)*size)/64
			l.Mask = append(l.Mask, make([]byte, to-int64(len(l.Mask)))...)
			for b := from; b < to; b++ {
				l.Mask[b] = l.Mask[b-size/8]
			}
			i = n - ends
		}
		t.Elem().markPointers(l, off+i*size)
	}
}

// Signature returns where the arguments and results of the function type t are
// passed. It follows "Function call argument and result passing" in gc's abi-internal.md.
func (t *Type) Signature() *ir.Signature {
	t = t.Under()
	if t.sig == nil {
		t.sig = t.assignRegisters(t.u.target.IntArgs, t.u.target.FloatArgs)
	}
	return t.sig
}

// ABI0Signature is Signature for assembly, whose convention is the same but for having no registers.
func (t *Type) ABI0Signature() *ir.Signature {
	sig := t.Under().assignRegisters(0, 0)
	sig.ABI0 = true
	return sig
}

func (t *Type) assignRegisters(intRegs, floatRegs int) *ir.Signature {
	sig := new(ir.Signature)
	type inRegs struct {
		t     *Type
		first int
	}
	var spilled []inRegs
	place := func(t *Type, pieces []ir.Piece) {
		sig.Size = alignUp(sig.Size, t.Align())
		for i := range pieces {
			pieces[i].Offset += sig.Size
		}
		sig.Size += t.Size()
	}
	assign := func(list []*Type, areParams bool) (pieces []ir.Piece) {
		var ints, floats int
		for _, t := range list {
			first := len(pieces)
			if !t.IsSplit() {
				pieces = append(pieces, ir.Piece{Type: ir.Ptr, Reg: ir.OnStack, Block: t.Layout()})
				place(t, pieces[first:])
				continue
			}
			pieces = append(pieces, t.Parts()...)
			i, f := ints, floats
			for j := range pieces[first:] {
				next := &i
				if pieces[first+j].Type.IsFloat() {
					next = &f
				}
				pieces[first+j].Reg = int8(*next)
				*next++
			}
			if t.Size() > 0 && i <= intRegs && f <= floatRegs {
				if ints, floats = i, f; areParams {
					spilled = append(spilled, inRegs{t, first})
				}
				continue
			}
			for j := range pieces[first:] {
				pieces[first+j].Reg = ir.OnStack
			}
			place(t, pieces[first:])
		}
		sig.Size = alignUp(sig.Size, abi.PtrSize)
		return pieces
	}
	sig.In = assign(t.params, true)
	sig.Out = assign(t.results, false)
	for _, s := range spilled {
		place(s.t, sig.In[s.first:s.first+len(s.t.Parts())])
	}
	if sig.Size = alignUp(sig.Size, abi.PtrSize); sig.Size >= 1<<30 {
		refuse("stack frame too large (>1GB): the arguments of %v", t)
	}
	return sig
}

// NumPieces returns how many pieces of a signature a value of t takes.
func (t *Type) NumPieces() int {
	if t.IsSplit() {
		return len(t.Parts())
	}
	return 1
}

package irgen

import (
	"go/constant"
	"math"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// A Value is a Go value in the IR. If its type is split it has Parts, and otherwise an Addr.
//
// The memory at Addr may be a variable's. So the value must be used, or given to
// Snapshot, before anything else can assign to that variable.
type Value struct {
	Type    *concrete.Type
	Parts   []*ir.Value
	Addr    *ir.Value
	Private bool // nothing else refers to the memory at Addr
}

// Scalar returns the only part of a bool, a number that is not complex, or the like.
func (v Value) Scalar() *ir.Value { return v.Parts[0] }

// Ptr returns the pointer of a string or a slice, or the one that a map, a channel or a function is.
func (v Value) Ptr() *ir.Value { return v.Parts[0] }

// Len returns the length of a string or a slice.
func (v Value) Len() *ir.Value { return v.Parts[1] }

// Cap returns the capacity of a slice.
func (v Value) Cap() *ir.Value { return v.Parts[2] }

// Tab returns the first word of an interface: an itab or, if it has no methods, a type descriptor.
func (v Value) Tab() *ir.Value { return v.Parts[0] }

// Data returns the second word of an interface.
func (v Value) Data() *ir.Value { return v.Parts[1] }

// As returns v with another type of the same layout.
func (v Value) As(t *concrete.Type) Value {
	v.Type = t
	return v
}

// ValueOf returns the value of the split type t that has the given parts.
func (b *Builder) ValueOf(t *concrete.Type, parts ...*ir.Value) Value {
	v := Value{Type: t, Parts: b.F.List(len(parts))}
	copy(v.Parts, parts)
	return v
}

// BoolValue returns x as a value of type bool.
func (b *Builder) BoolValue(x *ir.Value) Value { return b.ValueOf(b.Basic(reflect.Bool), x) }

// IntValue returns x as a value of type int.
func (b *Builder) IntValue(x *ir.Value) Value { return b.ValueOf(b.Basic(reflect.Int), x) }

// Flatten appends the pieces by which values are passed to a function or returned from one.
func Flatten(pieces []*ir.Value, values []Value) []*ir.Value {
	for _, v := range values {
		pieces = append(pieces, v.Parts...)
		if v.Addr != nil {
			pieces = append(pieces, v.Addr)
		}
	}
	return pieces
}

// Unflatten is the reverse of Flatten, for parameters or results that have just arrived.
func Unflatten(list []*concrete.Type, pieces []*ir.Value) []Value {
	values := make([]Value, len(list))
	for i, t := range list {
		n := t.NumPieces()
		if t.IsSplit() {
			values[i] = Value{Type: t, Parts: pieces[:n:n]}
		} else {
			values[i] = Value{Type: t, Addr: pieces[0], Private: true}
		}
		if hasLength(t) {
			for _, size := range pieces[1:n] {
				if size.Op.Arrives() {
					size.Flags |= ir.Header
				}
			}
		}
		pieces = pieces[n:]
	}
	return values
}

// hasLength reports whether the parts of t after the first are a length and perhaps a
// capacity. Those are marked ir.Header, which tells the optimiser that they are not negative.
func hasLength(t *concrete.Type) bool { return t.Kind == reflect.Slice || t.Kind == reflect.String }

// NewObject returns fresh, zeroed memory for a value of type t. Escape analysis
// decides where it lies. Name is what tools call it.
func (b *Builder) NewObject(t *concrete.Type, name string, placement ir.Placement) *ir.Value {
	if t.Size() == 0 {
		return b.F.Addr(ir.Ptr, b.Unit.zeroBase())
	}
	return b.Alloc(ir.Object{Type: t.Layout(), Name: name, Source: b.Source, Placement: placement})
}

// NewTemp returns zeroed memory that the source does not mention.
func (b *Builder) NewTemp(t *concrete.Type) *ir.Value { return b.NewObject(t, "", ir.Declared) }

// inFrameOr returns inFrame, an ir.Optional object, if that can be used, and otherwise
// the result of onHeap. Escape analysis makes the object nil if it escapes, and
// the test then folds. The function setUp prepares it, and may still jump to giveUp.
//
//	        if inFrame == nil goto giveUp
//	        setUp
//	        goto done
//	giveUp: other = onHeap
//	done:   result = phi(inFrame, other)
func (b *Builder) inFrameOr(inFrame *ir.Value, setUp func(giveUp *ir.Block), onHeap func() *ir.Value) *ir.Value {
	giveUp := b.NewBlock()
	done := b.NewBlock()
	b.JumpIf(ir.Eq, inFrame, b.Nil(), giveUp)
	setUp(giveUp)
	b.Jump(done)

	b.Block = giveUp
	other := onHeap()
	b.FallInto(done)
	return b.Phi(inFrame, other)
}

// ZeroValue returns the zero value of t.
func (b *Builder) ZeroValue(t *concrete.Type) Value {
	if !t.IsSplit() {
		return Value{Type: t, Addr: b.NewTemp(t), Private: true}
	}
	v := Value{Type: t, Parts: b.F.List(len(t.Parts()))}
	for i, part := range t.Parts() {
		v.Parts[i] = b.F.Const(part.Type, 0)
	}
	return v
}

// InMemory returns the address of memory that holds v, which must not be written.
func (b *Builder) InMemory(v Value) *ir.Value {
	if v.Addr != nil {
		return v.Addr
	}
	addr := b.NewTemp(v.Type)
	b.StoreValue(Memory(v.Type, addr), v)
	return addr
}

// Snapshot returns v in a form that no assignment can change.
func (b *Builder) Snapshot(v Value) Value {
	if v.Addr == nil || v.Private {
		return v
	}
	copied := b.ZeroValue(v.Type)
	b.StoreValue(Memory(v.Type, copied.Addr), v)
	return copied
}

// SnapshotAll prepares values to be assigned one after another, when the first
// assignment might change the memory that a later value stands for.
func (b *Builder) SnapshotAll(values []Value) {
	if len(values) < 2 {
		return
	}
	for i, v := range values {
		values[i] = b.Snapshot(v)
	}
}

// Escape tells escape analysis that v is copied to the heap.
func (b *Builder) Escape(v Value) {
	if v.Addr != nil && v.Type.HasPointers() {
		b.EscapeContents(v.Addr)
	}
	for _, part := range v.Parts {
		if part.Type == ir.Ptr && !part.Op.Floats() {
			b.Emit(ir.OpEscape, ir.Void, part)
		}
	}
}

// EscapeContents tells escape analysis that what lies at addr is copied to the heap.
// The memory itself may stay in the frame.
func (b *Builder) EscapeContents(addr *ir.Value) {
	escape := b.Emit(ir.OpEscape, ir.Void, addr)
	escape.Aux = 1
}

// KeepAlive keeps the objects that the pointers refer to from being freed before this point.
func (b *Builder) KeepAlive(pointers []*ir.Value) {
	for _, p := range pointers {
		b.Emit(ir.OpKeepAlive, ir.Void, p)
	}
}

// Constant returns c as a value of the basic type t.
func (b *Builder) Constant(t *concrete.Type, c constant.Value) Value {
	if t.Kind == reflect.String {
		return b.StringConstant(t, constant.StringVal(c))
	}
	v := Value{Type: t, Parts: b.F.List(len(t.Parts()))}
	for i, part := range t.Parts() {
		v.Parts[i] = b.F.Const(part.Type, ConstantBits(t, c, i))
	}
	return v
}

// StringConstant returns s as a value of the string type t.
func (b *Builder) StringConstant(t *concrete.Type, s string) Value {
	if s == "" {
		return b.ZeroValue(t)
	}
	data := b.F.Addr(ir.Ptr, b.Unit.stringData(s))
	return b.ValueOf(t, data, b.Int(int64(len(s))))
}

// ConstantBits returns the bits of part i of c, as a boolean or a number of type t.
// Only a complex number has a part 1.
func ConstantBits(t *concrete.Type, c constant.Value, i int) int64 {
	switch {
	case t.Kind == reflect.Bool:
		if constant.BoolVal(c) {
			return 1
		}
		return 0
	case t.IsFloat() || t.IsComplex():
		c = constant.ToComplex(c)
		if i == 0 {
			return floatBits(t.Parts()[0].Type, constant.Real(c))
		}
		return floatBits(t.Parts()[1].Type, constant.Imag(c))
	}
	c = constant.ToInt(c)
	if x, exact := constant.Int64Val(c); exact {
		return x
	}
	x, _ := constant.Uint64Val(c)
	return int64(x)
}

// floatBits rounds c to the type t. Constants have no negative zero, even if they
// underflow, and adding zero makes one positive.
func floatBits(t ir.Type, c constant.Value) int64 {
	if t == ir.F32 {
		x, _ := constant.Float32Val(c)
		return int64(math.Float32bits(x + 0))
	}
	x, _ := constant.Float64Val(c)
	return int64(math.Float64bits(x + 0))
}

// Descriptor returns the address of t's descriptor.
func (b *Builder) Descriptor(t *concrete.Type) *ir.Value { return b.F.Addr(ir.I64, t.Descriptor()) }

// Layout returns the address of a descriptor that has only t's size and pointers.
// That is enough to allocate and copy, and brings in no methods to compile.
func (b *Builder) Layout(t *concrete.Type) *ir.Value { return b.F.Addr(ir.I64, t.Layout()) }

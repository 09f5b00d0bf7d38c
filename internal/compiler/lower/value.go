package lower

import (
	"go/constant"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// A value is the result of an expression: the parts of a split type, and
// otherwise an address. That memory may be a variable's, so the value must be
// used, or given to snapshot, before anything else can assign to it.
type value struct {
	t       *concrete.Type
	parts   []*ir.Value
	addr    *ir.Value
	private bool // nothing else refers to the memory at addr
}

// The parts of strings, slices and interfaces, and the only one of a scalar.
func (v value) scalar() *ir.Value { return v.parts[0] }
func (v value) ptr() *ir.Value    { return v.parts[0] }
func (v value) len() *ir.Value    { return v.parts[1] }
func (v value) cap() *ir.Value    { return v.parts[2] }
func (v value) tab() *ir.Value    { return v.parts[0] }
func (v value) data() *ir.Value   { return v.parts[1] }

// as returns v with another type of the same layout.
func (v value) as(t *concrete.Type) value {
	v.t = t
	return v
}

// of returns the value of type t with the given parts.
func (f *function) of(t *concrete.Type, parts ...*ir.Value) value {
	v := value{t: t, parts: f.F.List(len(parts))}
	copy(v.parts, parts)
	return v
}

func (f *function) boolean(x *ir.Value) value { return f.of(f.basic(reflect.Bool), x) }
func (f *function) integer(x *ir.Value) value { return f.of(f.basic(reflect.Int), x) }

// flatten appends the pieces by which values are passed.
func flatten(pieces []*ir.Value, values []value) []*ir.Value {
	for _, v := range values {
		if pieces = append(pieces, v.parts...); v.addr != nil {
			pieces = append(pieces, v.addr)
		}
	}
	return pieces
}

// assemble is the reverse of flatten, for pieces that have just arrived.
func assemble(list []*concrete.Type, pieces []*ir.Value) []value {
	values := make([]value, len(list))
	for i, t := range list {
		n := t.NumPieces()
		if values[i] = (value{t: t, parts: pieces[:n:n]}); !t.IsSplit() {
			values[i] = value{t: t, addr: pieces[0], private: true}
		}
		for j := 1; j < n && (t.Kind == reflect.Slice || t.Kind == reflect.String); j++ {
			if pieces[j].Op.Arrives() {
				pieces[j].Flags |= ir.Header
			}
		}
		pieces = pieces[n:]
	}
	return values
}

// object returns fresh, zeroed memory for a value of type t.
func (f *function) object(t *concrete.Type, name string, placement ir.Placement) *ir.Value {
	if t.Size() == 0 {
		return f.F.Addr(ir.Ptr, f.p.zeroBase())
	}
	return f.Alloc(ir.Object{Type: t.Layout(), Name: name, Source: f.source, Placement: placement})
}

// orElse returns an Optional object after setUp, unless that is omitted or setUp
// goes to its argument. Then it returns what instead does.
func (f *function) orElse(optional *ir.Value, setUp func(giveUp *ir.Block), instead func() *ir.Value) *ir.Value {
	giveUp, done := f.newBlock(), f.newBlock()
	f.unless(ir.Eq, optional, f.Nil(), giveUp)
	setUp(giveUp)
	f.Jump(done)
	f.Block = giveUp
	other := instead()
	f.enter(done)
	return f.Phi(optional, other)
}

// temp returns zeroed memory that the source does not mention.
func (f *function) temp(t *concrete.Type) *ir.Value { return f.object(t, "", ir.Declared) }

// zero returns the zero value of t.
func (f *function) zero(t *concrete.Type) value {
	if !t.IsSplit() {
		return value{t: t, addr: f.temp(t), private: true}
	}
	v := value{t: t, parts: f.F.List(len(t.Parts()))}
	for i, p := range t.Parts() {
		v.parts[i] = f.F.Const(p.Type, 0)
	}
	return v
}

// inMemory returns the address of memory that holds v, which must not be written.
func (f *function) inMemory(v value) *ir.Value {
	if v.addr != nil {
		return v.addr
	}
	addr := f.temp(v.t)
	f.store(memory(v.t, addr), v)
	return addr
}

// snapshot returns v in a form that no assignment can change.
func (f *function) snapshot(v value) value {
	if v.addr == nil || v.private {
		return v
	}
	c := f.zero(v.t)
	f.store(memory(v.t, c.addr), v)
	return c
}

// snapshotAll prepares values to be assigned one after another.
func (f *function) snapshotAll(values []value) {
	for i := 0; i < len(values) && len(values) > 1; i++ {
		values[i] = f.snapshot(values[i])
	}
}

// escape says that v is copied to the heap.
func (f *function) escape(v value) {
	if v.addr != nil && v.t.HasPointers() {
		f.Emit(ir.OpEscape, ir.Void, v.addr).Aux = 1
	}
	for _, p := range v.parts {
		if p.Type == ir.Ptr && !p.Op.Floats() {
			f.Emit(ir.OpEscape, ir.Void, p)
		}
	}
}

// field returns field i of the struct v.
func (f *function) field(v value, i int) value {
	t := v.t.Fields()[i].Type
	if v.addr == nil {
		from, to := v.t.FieldParts(i)
		return value{t: t, parts: v.parts[from:to]}
	}
	field := f.load(memory(t, v.addr).plus(v.t.Offset(i)))
	field.private = v.private
	return field
}

// constant returns c as a value of the basic type t.
func (f *function) constant(t *concrete.Type, c constant.Value) value {
	if t.Kind == reflect.String {
		return f.stringConstant(t, constant.StringVal(c))
	}
	v := value{t: t, parts: f.F.List(len(t.Parts()))}
	for i, p := range t.Parts() {
		v.parts[i] = f.F.Const(p.Type, constantBits(t, c, i))
	}
	return v
}

func (f *function) stringConstant(t *concrete.Type, s string) value {
	if s == "" {
		return f.zero(t)
	}
	return f.of(t, f.F.Addr(ir.Ptr, f.p.stringData(s)), f.Int(int64(len(s))))
}

// descriptor returns the address of t's descriptor.
func (f *function) descriptor(t *concrete.Type) *ir.Value { return f.F.Addr(ir.I64, t.Descriptor()) }

// layout returns the address of a descriptor that has t's size and pointers.
func (f *function) layout(t *concrete.Type) *ir.Value { return f.F.Addr(ir.I64, t.Layout()) }

package irgen

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Place is where a value is kept. It is one of three things:
//   - memory, if Addr is set;
//   - IR variables, one for each part, which the SSA pass later turns into values;
//   - or the Parts themselves, if they never change. Such a place can only be read.
type Place struct {
	Type *concrete.Type

	// In memory, the value starts Offset bytes past Addr.
	Addr         *ir.Value
	Offset       int64
	pointedTo    bool // it is *p for some p
	isHeaderData bool // it is p.Data for a pointer p to a header; see IsHeader

	// In variables, the parts have consecutive numbers.
	inVars   bool
	firstVar int32

	Parts []*ir.Value
}

// Memory returns the place of the t at addr.
func Memory(t *concrete.Type, addr *ir.Value) Place { return Place{Type: t, Addr: addr} }

// PlaceOf returns a place to read v from.
func PlaceOf(v Value) Place { return Place{Type: v.Type, Addr: v.Addr, Parts: v.Parts} }

// Plus returns the place that lies the given number of bytes after p in memory.
func (p Place) Plus(offset int64) Place {
	p.Offset += offset
	return p
}

// Field returns field i of the struct in p.
func (p Place) Field(i int) Place {
	outer := p.Type
	p.Type = outer.Fields()[i].Type
	if p.Addr != nil {
		p.isHeaderData = i == abi.HeaderDataField && p.pointedTo && IsHeader(outer)
		p.pointedTo = false
		return p.Plus(outer.Offset(i))
	}
	from, to := outer.FieldParts(i)
	if p.inVars {
		p.firstVar += int32(from)
	} else {
		p.Parts = p.Parts[from:to]
	}
	return p
}

// IsHeader reports whether t is reflect.SliceHeader or StringHeader. Their field Data is
// a uintptr, but package unsafe promises that it is treated as a pointer when it is
// reached through one.
func IsHeader(t *concrete.Type) bool {
	host := t.Host()
	return host != nil && abi.IsHeader(host.PkgPath(), host.Name())
}

// NewVars returns new IR variables for a value of the split type t.
func (b *Builder) NewVars(t *concrete.Type) Place {
	p := Place{Type: t, inVars: true, firstVar: int32(len(b.F.Vars))}
	for _, part := range t.Parts() {
		b.F.NewVar(part.Type)
	}
	return p
}

// NewPlace returns a place for a temporary that is assigned on several paths.
func (b *Builder) NewPlace(t *concrete.Type) Place {
	if t.IsSplit() {
		return b.NewVars(t)
	}
	return Memory(t, b.NewTemp(t))
}

// Address returns the address of a place in memory.
func (b *Builder) Address(p Place) *ir.Value { return b.Offset(p.Addr, p.Offset) }

// LoadValue returns the value in p. One that is not split is not copied; see Value.
func (b *Builder) LoadValue(p Place) Value {
	b.show(read, p)
	switch {
	case !p.Type.IsSplit():
		return Value{Type: p.Type, Addr: b.Address(p)}
	case p.isHeaderData:
		pointer := b.Load(ir.Ptr, ir.Full, p.Addr, p.Offset)
		return b.ValueOf(p.Type, b.Emit(ir.OpCast, ir.I64, pointer))
	case p.Addr == nil && !p.inVars:
		return Value{Type: p.Type, Parts: p.Parts}
	}
	v := Value{Type: p.Type, Parts: b.F.List(len(p.Type.Parts()))}
	for i, part := range p.Type.Parts() {
		if p.inVars {
			v.Parts[i] = b.Get(p.firstVar + int32(i))
			continue
		}
		v.Parts[i] = b.Load(part.Type, part.Width, p.Addr, p.Offset+part.Offset)
		if i > 0 && hasLength(p.Type) {
			v.Parts[i].Flags |= ir.Header
		}
	}
	return v
}

// LoadPrivate is LoadValue for a temporary that nothing writes to again, which spares a Snapshot.
func (b *Builder) LoadPrivate(p Place) Value {
	v := b.LoadValue(p)
	v.Private = true
	return v
}

// StoreValue assigns v to p.
func (b *Builder) StoreValue(p Place, v Value) {
	b.show(write, p)
	if !p.Type.IsSplit() {
		b.copyValue(p.Type, b.Address(p), v)
		return
	}
	if p.isHeaderData {
		b.storeHeaderData(p, v.Scalar())
		return
	}
	for i, part := range p.Type.Parts() {
		if p.inVars {
			b.Set(p.firstVar+int32(i), v.Parts[i])
		} else {
			b.Store(part.Width, p.Addr, p.Offset+part.Offset, v.Parts[i])
		}
	}
}

// storeHeaderData stores the integer x as a pointer, and so with a write barrier.
func (b *Builder) storeHeaderData(p Place, x *ir.Value) {
	pointer := b.Emit(ir.OpCast, ir.Ptr, x)
	b.Emit(ir.OpEscape, ir.Void, pointer)
	b.Store(ir.Full, p.Addr, p.Offset, pointer)
	// Finding the header may have taken a call, during which x kept nothing alive.
	b.KeepAlive(pointersBehind(x))
}

// pointersBehind returns the pointers from which the integer x is computed.
func pointersBehind(x *ir.Value) (pointers []*ir.Value) {
	seen := make(map[*ir.Value]bool)
	var visit func(*ir.Value)
	visit = func(v *ir.Value) {
		if seen[v] {
			return
		}
		seen[v] = true
		if v.Op == ir.OpCast && v.Type != ir.Ptr {
			pointers = append(pointers, v.Args[0])
		} else if v.Op.IsPure() {
			for _, arg := range v.Args {
				visit(arg)
			}
		}
	}
	visit(x)
	return pointers
}

// copyValue copies a value that is not split. The operands of a Move must overlap
// exactly or not at all. Only arrays can overlap in part, when they were converted
// from slices, and those that might are copied as slices are.
func (b *Builder) copyValue(t *concrete.Type, dst *ir.Value, src Value) {
	if t.Size() == 0 {
		return
	}
	mayOverlap := t.Kind == reflect.Array && !src.Private && !b.isWholeObject(t, dst) && !b.isWholeObject(t, src.Addr)
	if mayOverlap {
		b.CopyElements(t.Elem(), dst, src.Addr, b.Int(t.Len()))
	} else {
		b.Move(t.Layout(), dst, src.Addr)
	}
}

// isWholeObject reports whether the value of type t at addr is known to fill its
// object. No other value of that size can then overlap it in part.
func (b *Builder) isWholeObject(t *concrete.Type, addr *ir.Value) bool {
	var object *ir.Symbol
	switch addr.Op {
	case ir.OpAlloc:
		object = b.F.Objects[addr.Index].Type
	case ir.OpParam:
		object = b.F.Sig.In[addr.Index].Block
	}
	return object != nil && object.Layout.Size == t.Size()
}

// Clear stores the zero value in p.
func (b *Builder) Clear(p Place) {
	if p.Type.IsSplit() {
		b.StoreValue(p, b.ZeroValue(p.Type))
	} else if p.Type.Size() > 0 {
		b.show(write, p)
		b.Zero(p.Type.Layout(), b.Address(p))
	}
}

// Deref returns the place that the pointer p refers to, after a nil check.
func (b *Builder) Deref(p Value) Place {
	b.Emit(ir.OpNilCheck, ir.Void, p.Ptr())
	return Place{Type: p.Type.Elem(), Addr: p.Ptr(), pointedTo: true}
}

// FollowFields returns the field at the end of a path of field indexes, through any pointers on the way.
func (b *Builder) FollowFields(p Place, path []int) Place {
	for _, i := range path {
		if p.Type.Kind == reflect.Pointer {
			p = b.Deref(b.LoadValue(p))
		}
		p = p.Field(i)
	}
	return p
}

// Index returns the place of x[i], after a bounds check. X holds a slice, a string,
// an array or a pointer to an array.
func (b *Builder) Index(x Place, i Value) Place {
	if hasLength(x.Type) {
		s := b.LoadValue(x)
		index := b.CheckBounds(abi.BoundsIndex, i, s.Len())
		element := b.ElementAt(x.Type.Elem(), s.Ptr(), index)
		if index.Op != ir.OpConst {
			element.Addr.Flags |= ir.NotNil // as the check has passed
		}
		return element
	}
	if x.Type.Kind == reflect.Pointer {
		x = b.Deref(b.LoadValue(x))
	}
	index := b.CheckBounds(abi.BoundsIndex, i, b.Int(x.Type.Len()))
	elem := x.Type.Elem()
	if x.Addr != nil {
		return b.ElementAt(elem, x.Addr, index).Plus(x.Offset)
	}
	// An array that is split has at most one element.
	if x.Type.Len() == 0 {
		return Memory(elem, b.Nil()) // not reached, as the check has failed
	}
	x.Type = elem
	return x
}

// ElementAt returns element i of the array at base, without a check.
func (b *Builder) ElementAt(elem *concrete.Type, base, i *ir.Value) Place {
	if i.Op == ir.OpConst {
		return Memory(elem, base).Plus(i.Aux * elem.Size())
	}
	offset := b.OpConst(ir.OpMul, i, elem.Size())
	return Memory(elem, b.Op(ir.OpAdd, base, offset))
}

// CheckBounds checks an index of any integer type against a limit, and returns it as an I64.
func (b *Builder) CheckBounds(kind abi.Bounds, index Value, limit *ir.Value) *ir.Value {
	i := b.Widen(index)
	check := b.Emit(ir.OpBoundsCheck, ir.Void, i, limit)
	check.Aux = int64(kind)
	if !index.Type.IsSigned() {
		check.Flags |= ir.Unsigned // for the panic's message
	}
	return i
}

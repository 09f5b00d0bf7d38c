package irgen

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// Maps emits the operations on a map that other goroutines may have too.
type Maps interface {
	// Access returns a place from which m[key] can be read until m changes, and whether m has the key.
	Access(m, key Value) (elem Place, ok *ir.Value)
	// Store does m[key] = x.
	Store(m, key, x Value)
	// Update does m[key] = op(m[key]). The code of op must not panic, but may allocate a string.
	Update(m, key Value, op func(old Value) Value)
	// Delete does delete(m, key).
	Delete(m, key Value)
	// Clear does clear(m).
	Clear(m Value)
	// Range emits a loop over the entries of m.
	Range(m Value, body Iteration)
}

// PlainMaps does as gc does: a race that the runtime notices ends the process.
type PlainMaps struct{ B *Builder }

func (p PlainMaps) Access(m, key Value) (Place, *ir.Value) { return p.B.MapAccess(m, key) }
func (p PlainMaps) Store(m, key, x Value)                  { p.B.MapStore(m, key, x) }
func (p PlainMaps) Delete(m, key Value)                    { p.B.MapDelete(m, key) }
func (p PlainMaps) Range(m Value, body Iteration)          { p.B.RangeMap(m, body) }

func (p PlainMaps) Update(m, key Value, op func(old Value) Value) {
	elem := p.B.MapAssign(m, key)
	p.B.StoreValue(elem, op(p.B.LoadValue(elem)))
}

func (p PlainMaps) Clear(m Value) {
	p.B.CallHelper(abi.MapClear, nil, p.B.Descriptor(m.Type.Under()), m.Ptr())
}

// LockedMaps makes a race a panic. It puts each plain operation between two markers,
// together with all that the operation loads from the map or stores in it:
//
//	x = m[key]        header = BeginMapRead(m)
//	                  x = *mapaccess(header, key)
//	                  EndMapRead(m, header)
type LockedMaps struct{ B *Builder }

func (l LockedMaps) Access(m, key Value) (Place, *ir.Value) {
	header := l.begin(ir.BeginMapRead, m)
	elem, ok := l.B.MapAccess(header, key)
	end := func() { l.end(ir.EndMapRead, m, header) }
	if isIndirect(elem.Type) {
		end() // After a race, the address may be nil.
	}
	x := l.copyOut(elem)
	end()
	return PlaceOf(x), ok
}

func (l LockedMaps) Store(m, key, x Value) {
	x = l.B.Snapshot(x) // This may allocate, and so must not wait until the map is locked.
	l.checkAssignable(m, key)
	l.write(m, func(header Value) { l.B.MapStore(header, key, x) })
}

func (l LockedMaps) Update(m, key Value, op func(old Value) Value) {
	if m.Type.Elem().Kind == reflect.String {
		// The new string may be refused its memory, which must not leave the map locked.
		old, _ := l.Access(m, key)
		l.Store(m, key, op(l.B.LoadValue(old)))
		return
	}
	l.checkAssignable(m, key)
	l.write(m, func(header Value) { PlainMaps(l).Update(header, key, op) })
}

func (l LockedMaps) Delete(m, key Value) {
	if hashMayPanic(key.Type) {
		l.Access(m, key) // It panics just as the deletion would.
	}
	l.writeUnlessNil(m, func(header Value) { l.B.MapDelete(header, key) })
}

func (l LockedMaps) Clear(m Value) { l.writeUnlessNil(m, PlainMaps(l).Clear) }

// Range brackets each step, so that the body may write to the map:
//
//	      header = BeginMapStep(m); mapIterStart(header, &it)
//	head: EndMapStep(m, header)
//	      if it.key == nil goto done
//	      key, elem = *it.key, *it.elem
//	      EndMapStep(m, header)
//	      body(key, elem)
//	next: header = BeginMapStep(m); it.m = header; mapIterNext(&it)
//	      goto head
//	done:
func (l LockedMaps) Range(m Value, body Iteration) {
	b := l.B
	it := b.NewTemp(b.structOfWords(abi.MapIterWords))
	header := b.NewVars(m.Type)
	beginStep := func() *ir.Value {
		h := l.begin(ir.BeginMapStep, m)
		b.StoreValue(header, h)
		b.Store(ir.Full, it, abi.MapIterMap, h.Ptr())
		return h.Ptr()
	}
	endStep := func() { l.end(ir.EndMapStep, m, b.LoadValue(header)) }

	b.CallHelper(abi.MapIterStart, nil, b.Descriptor(m.Type.Under()), beginStep(), it)
	head := b.StartBlock()
	next := b.NewBlock()
	done := b.NewBlock()

	endStep()
	keyAddr := b.Load(ir.Ptr, ir.Full, it, abi.MapIterKey)
	b.JumpIf(ir.Eq, keyAddr, b.Nil(), done)
	key := l.copyOut(Memory(m.Type.Key(), keyAddr))
	elemAddr := b.Load(ir.Ptr, ir.Full, it, abi.MapIterElem)
	elem := l.copyOut(Memory(m.Type.Elem(), elemAddr))
	endStep()
	body(key, func() Value { return elem }, done, next)

	b.FallInto(next)
	beginStep()
	b.CallHelper(abi.MapIterNext, nil, it)
	b.Jump(head)
	b.Block = done
}

// copyOut returns a key or an element in a form that a later write cannot tear.
func (l LockedMaps) copyOut(p Place) Value {
	x := l.B.LoadValue(p)
	if isIndirect(p.Type) && !p.Type.HasPointers() {
		// It has memory of its own, which may be huge, and tearing it would corrupt nothing.
		return x
	}
	return l.B.Snapshot(x)
}

// checkAssignable raises the panics that an assignment to m[key] would raise with the map locked.
func (l LockedMaps) checkAssignable(m, key Value) {
	b := l.B
	b.PanicIf(ir.Eq, m.Ptr(), b.Nil(), b.Unit.Support(object.PanicNilMap))
	if hashMayPanic(key.Type) {
		b.CallSupport(object.HashKey, nil, b.Descriptor(m.Type.Under()), b.InMemory(key))
	}
}

// write emits op with m, which is not nil, locked.
func (l LockedMaps) write(m Value, op func(header Value)) {
	header := l.begin(ir.BeginMapWrite, m)
	op(header)
	allocatesEntries := l.B.Bool(hasIndirectEntries(m.Type))
	l.B.CallSupport(ir.EndMapWrite, nil, m.Ptr(), header.Ptr(), l.B.Descriptor(m.Type.Under()), allocatesEntries)
}

func (l LockedMaps) writeUnlessNil(m Value, op func(header Value)) {
	l.B.EmitIf(ir.Ne, m.Ptr(), l.B.Nil(), l.B.NewBlock(), func() { l.write(m, op) })
}

func (l LockedMaps) begin(key object.SupportKey, m Value) (header Value) {
	// The runtime tells the race detector only of the header that it is given, which may be a copy.
	if key == ir.BeginMapWrite {
		l.B.showWord(write, m.Ptr())
	} else {
		l.B.showWord(read, m.Ptr())
	}
	return l.B.ValueOf(m.Type, l.B.CallScalars(l.marker(key), ReturnsPointer, m.Ptr())...)
}

func (l LockedMaps) end(key object.SupportKey, m, header Value) {
	l.B.CallScalars(l.marker(key), nil, m.Ptr(), header.Ptr())
}

// marker returns the symbol of a marker, which says what the passes may assume of it.
func (l LockedMaps) marker(key object.SupportKey) *ir.Symbol {
	sym := l.B.Unit.Support(key)
	if len(sym.Leaks) == 0 {
		sym.Flags |= ir.NoWrite                                // only the operation itself writes
		sym.Leaks = []ir.Leak{{Result: ir.Itself, Results: 1}} // a header stands for its map
	}
	return sym
}

// isIndirect reports whether a map keeps a key or an element of type t outside its groups.
func isIndirect(t *concrete.Type) bool { return t.Size() > abi.MapMaxInline }

// hasIndirectEntries reports whether that is so for the keys or the elements of the map type t.
func hasIndirectEntries(t *concrete.Type) bool { return isIndirect(t.Key()) || isIndirect(t.Elem()) }

// hashMayPanic reports whether a key of type t may hold a value that cannot be hashed.
func hashMayPanic(t *concrete.Type) bool {
	switch t.Kind {
	case reflect.Array:
		return hashMayPanic(t.Elem())
	case reflect.Struct:
		for _, field := range t.Fields() {
			if field.Type.HasPointers() && hashMayPanic(field.Type) {
				return true
			}
		}
	}
	return t.IsInterface()
}

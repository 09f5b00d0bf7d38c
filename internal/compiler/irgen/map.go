package irgen

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// mapHelpers are the runtime's functions for one class of key. The general ones take
// the key by address, and the fast ones by value.
type mapHelpers struct{ access, assign, delete abi.Helper }

var (
	anyKeys     = mapHelpers{abi.MapAccess, abi.MapAssign, abi.MapDelete}
	keys32      = mapHelpers{abi.MapAccess32, abi.MapAssign32, abi.MapDelete32}
	keys64      = mapHelpers{abi.MapAccess64, abi.MapAssign64, abi.MapDelete64}
	pointerKeys = mapHelpers{abi.MapAccess64, abi.MapAssignPtr, abi.MapDelete64}
	stringKeys  = mapHelpers{abi.MapAccessStr, abi.MapAssignStr, abi.MapDeleteStr}
)

// callMapHelper has the runtime do an operation on the map m.
func (b *Builder) callMapHelper(op mapOperation, mapType, m *ir.Value, key Value, elemIsIndirect bool) []*ir.Value {
	helpers, keyArgs := b.keyOperands(key, elemIsIndirect)
	helper := helpers.access
	switch op {
	case mapAssign:
		helper = helpers.assign
	case mapDelete:
		helper = helpers.delete
	}
	return b.CallHelper(helper, op.results(), append([]*ir.Value{mapType, m}, keyArgs...)...)
}

// keyOperands returns the runtime's functions for a key, and the arguments that they take for it.
func (b *Builder) keyOperands(key Value, elemIsIndirect bool) (mapHelpers, []*ir.Value) {
	t := key.Type
	// The runtime's fast functions cannot serve elements that are stored indirectly. Nor are they
	// used for an unnamed struct: reflect.StructOf does not see that one is plain bytes, and may
	// have made the map.
	if !elemIsIndirect && !isUnnamedStruct(t) {
		switch {
		case t.Kind == reflect.String:
			return stringKeys, key.Parts
		case t.IsRegular() && t.Size() == 4:
			return keys32, []*ir.Value{b.keyAsScalar(key, ir.I32)}
		case t.IsRegular() && t.IsDirect():
			return pointerKeys, []*ir.Value{b.keyAsScalar(key, ir.Ptr)}
		case t.IsRegular() && t.Size() == 8:
			return keys64, []*ir.Value{b.keyAsScalar(key, ir.I64)}
		}
	}
	return anyKeys, []*ir.Value{b.InMemory(key)}
}

// keyAsScalar returns the bytes of key as one scalar of type t.
func (b *Builder) keyAsScalar(key Value, t ir.Type) *ir.Value {
	if len(key.Parts) == 1 {
		return key.Scalar()
	}
	return b.Load(t, ir.Full, b.InMemory(key), 0)
}

// isUnnamedStruct reports whether t is a struct type without a name, or an unnamed array of those.
func isUnnamedStruct(t *concrete.Type) bool {
	if t.Object() != nil {
		return false
	}
	return t.Kind == reflect.Struct || t.Kind == reflect.Array && isUnnamedStruct(t.Elem())
}

// MakeMap returns make(t, hint). A map that does not escape has its header in the frame, and a
// small one starts out with its one group there, provided that groups are as package abi describes them.
func (b *Builder) MakeMap(t *concrete.Type, hint *ir.Value, usualGroups bool) Value {
	isConstant := hint.Op == ir.OpConst
	isSmall := isConstant && uint64(hint.Aux) <= abi.MapGroupSlots
	onHeap := func() *ir.Value {
		if isSmall {
			return b.CallHelper(abi.MakeMapSmall, ReturnsPointer)[0]
		}
		return b.CallHelper(abi.MakeMap, ReturnsPointer, b.Descriptor(t.Under()), hint, b.Nil())[0]
	}
	if hasIndirectEntries(t) || !usualGroups {
		return b.ValueOf(t, onHeap())
	}

	// One object holds the map and then the group, which is a control word and the slots.
	room := int64(abi.MapGroupSlots)
	if isConstant && !isSmall {
		room = 0
	}
	slots := b.Unit.Types.Tuple(t.Key(), t.Elem()).Array(room)
	layout := b.Unit.Types.Tuple(b.structOfWords(abi.MapWords), b.Basic(reflect.Uint64), slots)
	groupOffset := layout.Offset(1)
	m := b.NewObject(layout, "make("+t.String()+")", ir.Optional)
	setUp := func(*ir.Block) {
		done := b.NewBlock()
		b.EmitIf(ir.GtU, hint, b.Int(abi.MapGroupSlots), b.NewBlock(), func() {
			b.CallHelper(abi.MakeMap, ReturnsPointer, b.Descriptor(t.Under()), hint, m)
			b.JumpAway(done)
		})
		seed := b.CallHelper(abi.Rand, ReturnsInt)[0]
		b.Store(ir.Full, m, abi.MapSeed, seed)
		// What a program gets out of a map has escaped already, and it never gets this pointer.
		// If escape analysis saw it, any key or element that escaped would take the map along.
		pointToGroup := b.Store(ir.Full, m, abi.MapDirPtr, b.Offset(m, groupOffset))
		pointToGroup.Flags |= ir.Hidden
		b.Store(ir.Full, m, groupOffset, b.Int(abi.MapCtrlEmpty))
		b.FallInto(done)
	}
	return b.ValueOf(t, b.inFrameOr(m, setUp, onHeap))
}

// structOfWords returns a type whose words are pointers where the list says.
func (b *Builder) structOfWords(isPointer []bool) *concrete.Type {
	words := make([]*concrete.Type, len(isPointer))
	for i := range words {
		kind := reflect.Uintptr
		if isPointer[i] {
			kind = reflect.UnsafePointer
		}
		words[i] = b.Basic(kind)
	}
	return b.Unit.Types.Tuple(words...)
}

// mapLen returns len(m), which is zero for a nil map.
func (b *Builder) mapLen(m Value) *ir.Value {
	n := b.F.NewVar(ir.I64)
	b.Set(n, b.Int(0))
	b.EmitIf(ir.Ne, m.Ptr(), b.Nil(), b.NewBlock(), func() {
		b.showWord(read, m.Ptr())
		b.Set(n, b.Load(ir.I64, ir.Full, m.Ptr(), abi.MapLen))
	})
	return b.Get(n)
}

// MapAccess returns a place from which m[key] can be read until m changes, and whether m has the key.
func (b *Builder) MapAccess(m, key Value) (elem Place, ok *ir.Value) {
	results := b.callMap(mapAccess, m, key)
	addr := results[0]
	ok = b.ExtendBool(results[1])
	t := m.Type.Elem()
	if t.Size() > abi.MapZeroSize {
		// For a missing key the runtime points to its own zeros, which are too few.
		addr = b.Select(ir.Ne, ok, b.Bool(false), addr, b.NewTemp(t))
	}
	return Memory(t, addr), ok
}

// MapAssign returns the place of m[key], which it adds if need be.
func (b *Builder) MapAssign(m, key Value) Place {
	b.Escape(key)
	addr := b.callMap(mapAssign, m, key)[0]
	return Memory(m.Type.Elem(), addr)
}

// MapStore does m[key] = x.
func (b *Builder) MapStore(m, key, x Value) {
	x = b.Snapshot(x) // it may be an element, which adding the key may move
	b.StoreValue(b.MapAssign(m, key), x)
}

// MapDelete does delete(m, key).
func (b *Builder) MapDelete(m, key Value) {
	b.callMap(mapDelete, m, key)
}

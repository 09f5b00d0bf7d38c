package ir

import (
	"math"
	"unsafe"
)

// This file makes the values that float. A function has only one of each, so two
// constants or addresses are equal just if they are the same *Value.

// Floating returns f's one value with the given floating op and fields.
func (f *Func) Floating(op Op, t Type, sym *Symbol, index int32, aux int64) *Value {
	if 2*f.numFloating >= len(f.floating) {
		f.growFloating()
	}
	key := Value{Op: op, Type: t, Sym: sym, Index: index, Aux: aux}
	entry := f.findFloating(&key)
	if *entry == nil {
		v := f.NewValue(Pos{}, op, t)
		v.Sym = sym
		v.Index = index
		v.Aux = aux
		*entry = v
		f.numFloating++
	}
	return *entry
}

// growFloating enlarges the hash table, whose size is a power of two.
func (f *Func) growFloating() {
	const minSize = 64
	old := f.floating
	f.floating = make([]*Value, max(minSize, 4*len(old)))
	for _, v := range old {
		if v != nil {
			*f.findFloating(v) = v
		}
	}
}

// findFloating returns the entry of the hash table that has a value like v, or else
// the empty one where it belongs.
func (f *Func) findFloating(v *Value) **Value {
	const multiplier = 0x9e3779b97f4a7c15 // 2**64 over the golden ratio
	// The address is only hashed. The table keeps the symbol alive, and the heap does not move.
	sym := uint64(uintptr(unsafe.Pointer(v.Sym)))
	hash := (uint64(v.Aux)*multiplier + sym + uint64(v.Index)<<8 + uint64(v.Type)) * multiplier
	for i := int(hash >> 33); ; i++ {
		entry := &f.floating[i&(len(f.floating)-1)]
		w := *entry
		if w == nil || w.Aux == v.Aux && w.Sym == v.Sym && w.Op == v.Op && w.Type == v.Type && w.Index == v.Index {
			return entry
		}
	}
}

// Const returns the constant of type t that has the low bits of c.
func (f *Func) Const(t Type, c int64) *Value {
	if t.Size() == 4 {
		c = int64(int32(c))
	}
	return f.Floating(OpConst, t, nil, 0, c)
}

// ConstFloat returns x rounded to type t.
func (f *Func) ConstFloat(t Type, x float64) *Value {
	if t == F32 {
		return f.Const(t, int64(math.Float32bits(float32(x))))
	}
	return f.Const(t, int64(math.Float64bits(x)))
}

// Addr returns the address of sym, as a Ptr or an I64.
func (f *Func) Addr(t Type, sym *Symbol) *Value { return f.Floating(OpAddr, t, sym, 0, 0) }

// SlotAddr returns the address of a slot.
func (f *Func) SlotAddr(slot int32) *Value { return f.Floating(OpSlotAddr, Ptr, nil, slot, 0) }

// Base returns InArgs, OutArgs or G.
func (f *Func) Base(op Op) *Value { return f.Floating(op, I64, nil, 0, 0) }

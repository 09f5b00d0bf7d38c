package intrinsic

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file has the expanders for packages sync and sync/atomic. A function of sync/atomic
// takes the address of a word. So does a method, as its receiver is one of abi.AtomicWords.

// wordType returns the type of the word that an atomic operation works on.
func wordType(call Call) ir.Type { return call.Args[0].Type.Elem().Parts()[0].Type }

func atomicLoad(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(b.Emit(ir.OpAtomicLoad, wordType(call), call.scalar(0)))
}

func atomicSwap(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(b.Emit(ir.OpAtomicSwap, wordType(call), call.scalar(0), call.scalar(1)))
}

// atomicAdd returns the new value, where the IR's operation returns the old.
func atomicAdd(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	delta := call.scalar(1)
	old := b.Emit(ir.OpAtomicAdd, wordType(call), call.scalar(0), delta)
	return expanded(b.Op(ir.OpAdd, old, delta))
}

func atomicCompareAndSwap(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(b.Emit(ir.OpAtomicCAS, ir.I32, call.scalar(0), call.scalar(1), call.scalar(2)))
}

// changeMutex locks or unlocks a mutex that nobody else wants:
//
//	if !compareAndSwap(&m.state, from, to) { call }
func changeMutex(from, to int64) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
			state := b.Offset(call.Args[0].Ptr(), abi.MutexState)
			swapped := b.Emit(ir.OpAtomicCAS, ir.I32, state, b.F.Const(ir.I32, from), b.F.Const(ir.I32, to))
			b.JumpIf(ir.Eq, swapped, b.Bool(false), slow)
			return nil
		})
	}
}

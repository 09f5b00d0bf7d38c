package amd64

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// memoryAt returns the memory at the address v, which is in r. If r is noReg, v has a fixed base.
func (e *emitter) memoryAt(v *ir.Value, r reg) operand {
	switch {
	case r != noReg:
		return at(r, 0)
	case v.Op == ir.OpSlotAddr:
		return e.local(e.Code.Frame.Slots[v.Index]).plus(v.Aux)
	case v.Op == ir.OpInArgs:
		return at(sp, e.spDelta()+linkSize+v.Aux)
	case v.Op == ir.OpOutArgs:
		return at(sp, v.Aux)
	}
	return at(gReg, 0) // v is an OpG.
}

// effectiveAddress returns the memory that an access or an Offset addresses: its first
// argument, plus Aux, plus its last argument if that is an index.
func (e *emitter) effectiveAddress(in *inst) operand {
	v := in.V
	m := e.memoryAt(v.Args[0], in.Src[0]).plus(v.Aux)
	if v.Flags&ir.Indexed != 0 {
		m = m.indexed(in.Src[len(v.Args)-1], v.Scale)
	}
	return m
}

// Memory encodes an operation on memory. For a store with a write barrier, that is the store alone.
func (e *emitter) Memory(in *inst) {
	v, dst := in.V, in.Dst
	switch v.Op {
	case ir.OpLoad, ir.OpAtomicLoad:
		// An ordinary load is sequentially consistent, given that atomic writes are locked.
		if v.Width == ir.Full {
			e.load(sizeOf(v), dst, e.effectiveAddress(in))
		} else {
			e.extend(v.Width, dst, e.effectiveAddress(in))
		}
	case ir.OpStore:
		n := size(v.Width.Size(v.Args[1].Type))
		if in.Src[1] == noReg {
			e.storeImm(n, e.effectiveAddress(in), v.Args[1].Aux)
		} else {
			e.store(n, e.effectiveAddress(in), in.Src[1])
		}
	case ir.OpMove:
		to := e.memoryAt(v.Args[0], in.Src[0])
		from := e.memoryAt(v.Args[1], in.Src[1])
		e.copy(to, from, v.Sym.Layout.Size)
	case ir.OpZero:
		e.clear(e.memoryAt(v.Args[0], in.Src[0]), v.Sym.Layout.Size)
	case ir.OpDepth:
		e.load(8, dst, at(gReg, abi.GStackHi))
		e.alu(aluSub, 8, dst, direct(sp))
	case ir.OpAtomicSwap:
		e.inst(opXchg, sizeOf(v), dst, e.effectiveAddress(in)) // XCHG locks by itself.
	case ir.OpAtomicAdd:
		e.inst(opXadd, sizeOf(v), dst, e.effectiveAddress(in))
	case ir.OpAtomicCAS:
		e.inst(opCmpxchg, sizeOf(v.Args[1]), in.Src[2], e.effectiveAddress(in))
		e.set(ccE, dst)
		e.load(1, dst, direct(dst)) // SET writes only the low byte.
	default:
		panic("amd64: cannot encode " + v.Describe())
	}
}

// TestBarrier jumps if write barriers are on.
//
//	LEAQ runtime.writeBarrier(SB), R12
//	CMPL (R12), $0
//	JNE  on
func (e *emitter) TestBarrier(on label) {
	e.loadAddress(scratch, e.rt.WriteBarrier, 0)
	e.Set(abi.PCUnsafe, abi.UnsafePoint)
	e.aluImm(aluCmp, 4, at(scratch, 0), 0)
	e.jumpTo(ccNE, on)
}

// RecordStores is the slow path of a write barrier. For the one store *p = x:
//
//	MOVQ (p), R12                     faults now if p is nil
//	CALL runtime.gcWriteBarrier2      R11 = room for two pointers
//	MOVQ (p), R12
//	MOVQ R12, (R11)
//	MOVQ x, 8(R11)
func (e *emitter) RecordStores(stores []inst) {
	for i := range stores {
		e.load(8, scratch, e.effectiveAddress(&stores[i]))
	}
	e.call(e.rt.BarrierHelper(len(stores)))
	for i := range stores {
		in := &stores[i]
		oldEntry := at(r11, 2*abi.PtrSize*int64(i))
		newEntry := oldEntry.plus(abi.PtrSize)
		e.load(8, scratch, e.effectiveAddress(in))
		e.store(8, oldEntry, scratch)
		if in.Src[1] == noReg {
			e.storeImm(8, newEntry, 0) // The collector has no use for a constant.
		} else {
			e.store(8, newEntry, in.Src[1])
		}
	}
}

// RecordCopy is the slow path of the write barriers of a Move or a Zero. A nil check has come before that.
func (e *emitter) RecordCopy(in *inst, offsets []int64) {
	e.call(e.rt.BarrierHelper(len(offsets)))
	for i, offset := range offsets {
		// The old pointer comes from the first argument, and the new one from the second.
		for arg := range 2 {
			entry := at(r11, abi.PtrSize*int64(2*i+arg))
			if arg == len(in.V.Args) {
				e.storeImm(8, entry, 0)
				continue
			}
			e.load(8, scratch, e.memoryAt(in.V.Args[arg], in.Src[arg]).plus(offset))
			e.store(8, entry, scratch)
		}
	}
}

// sseSize is the size of an SSE register, and so of the largest chunk.
const sseSize = 16

// A chunk is the part of a block of memory that one instruction reads or writes.
type chunk struct {
	size   size
	offset int64
	inLoop bool // the scratch register is to be added to the offset
}

// of returns the chunk's part of the block at m.
func (c chunk) of(m operand) operand {
	if c.inLoop {
		m = m.indexed(scratch, 0)
	}
	return m.plus(c.offset)
}

// copy copies n bytes through the scratch registers.
func (e *emitter) copy(dst, src operand, n int64) {
	e.eachChunk(n, func(c chunk) {
		via := scratch
		if c.size == sseSize {
			via = floatScratch
		}
		e.load(c.size, via, c.of(src))
		e.store(c.size, c.of(dst), via)
	})
	if n >= sseSize {
		e.restoreZeroReg()
	}
}

// clear sets n bytes to zero.
func (e *emitter) clear(dst operand, n int64) {
	e.eachChunk(n, func(c chunk) {
		if c.size == sseSize {
			e.store(c.size, c.of(dst), zeroReg)
		} else {
			e.storeImm(c.size, c.of(dst), 0)
		}
	})
}

// eachChunk has encode cover n bytes, the largest chunks first. So no aligned word is
// split, and nobody sees half a pointer. If the bytes are many, a loop covers most of
// them. For 300:
//
//	      MOVQ $-256, R12
//	loop: 16 bytes each at 256+R12, 272+R12, 288+R12 and 304+R12
//	      ADDQ $64, R12
//	      JNE  loop
//	      16 bytes each at 256 and 272, 8 at 288, 4 at 296
//
// Chunks of under 16 bytes come after the loop, so encode may use the scratch register for those.
func (e *emitter) eachChunk(n int64, encode func(chunk)) {
	const (
		maxUnrolled = 256
		stride      = 4 * sseSize
	)
	done := int64(0)
	if n > maxUnrolled {
		done = n &^ (stride - 1)
		e.movImm(scratch, -done)
		loop := e.Here()
		for offset := int64(0); offset < stride; offset += sseSize {
			encode(chunk{size: sseSize, offset: done + offset, inLoop: true})
		}
		e.aluImm(aluAdd, 8, direct(scratch), stride)
		e.jumpTo(ccNE, loop)
	}
	for width := int64(sseSize); width > 0; width /= 2 {
		for ; done+width <= n; done += width {
			encode(chunk{size: size(width), offset: done})
		}
	}
}

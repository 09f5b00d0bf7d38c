package amd64

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// pointee returns the memory at the address v, which is in r or else in the frame.
func (e *emitter) pointee(v *ir.Value, r reg) operand {
	switch {
	case r != noReg:
		return at(r, 0)
	case v.Op == ir.OpSlotAddr:
		return e.local(e.Code.Frame.Slots[v.Index]).plus(v.Aux)
	case v.Op == ir.OpInArgs:
		return at(sp, e.spDelta()+8+v.Aux)
	case v.Op == ir.OpOutArgs:
		return at(sp, v.Aux)
	}
	return at(gReg, 0)
}

// effective returns the memory that a Load, Store or Offset addresses.
func (e *emitter) effective(in *inst) operand {
	v := in.V
	m := e.pointee(v.Args[0], in.Src[0]).plus(v.Aux)
	if v.Flags&ir.Indexed != 0 {
		m = m.indexed(in.Src[len(v.Args)-1], v.Scale)
	}
	return m
}

func (e *emitter) Memory(in *inst) {
	v, dst := in.V, in.Dst
	switch v.Op {
	case ir.OpLoad, ir.OpAtomicLoad:
		if v.Width == ir.Full {
			e.load(sizeOf(v), dst, e.effective(in))
		} else {
			e.extend(v.Width, dst, e.effective(in))
		}
	case ir.OpStore:
		if n := size(v.Width.Size(v.Args[1].Type)); in.Src[1] == noReg {
			e.storeImm(n, e.effective(in), v.Args[1].Aux)
		} else {
			e.store(n, e.effective(in), in.Src[1])
		}
	case ir.OpMove:
		e.copy(e.pointee(v.Args[0], in.Src[0]), e.pointee(v.Args[1], in.Src[1]), v.Sym.Layout.Size)
	case ir.OpZero:
		e.clear(e.pointee(v.Args[0], in.Src[0]), v.Sym.Layout.Size)
	case ir.OpDepth:
		e.load(8, dst, at(gReg, abi.GStackHi))
		e.alu(aluSub, 8, dst, direct(sp))
	case ir.OpAtomicSwap:
		e.inst(opXchg, sizeOf(v), dst, e.effective(in))
	case ir.OpAtomicAdd:
		e.inst(opXadd, sizeOf(v), dst, e.effective(in))
	case ir.OpAtomicCAS:
		e.inst(opCmpxchg, sizeOf(v.Args[1]), in.Src[2], e.effective(in))
		e.set(ccE, dst)
		e.load(1, dst, direct(dst))
	default:
		panic("amd64: cannot encode " + v.Describe())
	}
}

func (e *emitter) copy(dst, src operand, n int64) {
	e.chunks(n, func(width size, place func(operand) operand) {
		via := scratch
		if width == 16 {
			via = floatScratch
		}
		e.load(width, via, place(src))
		e.store(width, place(dst), via)
	})
	if n >= 16 {
		e.restoreZero()
	}
}

func (e *emitter) clear(dst operand, n int64) {
	e.chunks(n, func(width size, place func(operand) operand) {
		if width == 16 {
			e.store(width, place(dst), zeroReg)
		} else {
			e.storeImm(width, place(dst), 0)
		}
	})
}

// chunks calls step to cover n bytes, in a loop if they are many. A chunk of
// under 16 bytes may use the scratch register. No aligned word is split.
func (e *emitter) chunks(n int64, step func(width size, place func(operand) operand)) {
	const unrolled, stride = 256, 64
	done := int64(0)
	if n > unrolled {
		done = n &^ (stride - 1)
		e.movImm(scratch, -done)
		loop := e.Here()
		for off := int64(0); off < stride; off += 16 {
			step(16, func(m operand) operand { return m.indexed(scratch, 0).plus(done + off) })
		}
		e.aluImm(aluAdd, 8, direct(scratch), stride)
		e.jumpTo(ccNE, loop)
	}
	for width := int64(16); done < n; {
		if width > n-done {
			width /= 2
			continue
		}
		step(size(width), func(m operand) operand { return m.plus(done) })
		done += width
	}
}

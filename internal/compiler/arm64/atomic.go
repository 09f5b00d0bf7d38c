package arm64

import "github.com/graftgo/graft/internal/compiler/ir"

// This file encodes the atomic operations. With LSE each is one instruction. Without,
// it is a loop: LDAXR loads and starts to watch the address, and STLXR stores only if
// nobody else has written there since.

func (e *emitter) atomic(in *inst) {
	v := in.V
	dst, y := in.Dst, in.Src[1]

	// These instructions take only a bare register as their address.
	p := in.Src[0]
	if m := e.effectiveAddress(in); m != at(p, 0) {
		p = temp
		e.lea(p, m)
	}

	switch v.Op {
	case ir.OpAtomicLoad:
		e.ordered(opLdar, accessSize(v), zr, dst, p)
	case ir.OpAtomicSwap:
		e.atomicSwap(sizeOf(v), dst, p, y)
	case ir.OpAtomicAdd:
		e.atomicAdd(sizeOf(v), dst, p, y)
	case ir.OpAtomicCAS:
		e.compareAndSwap(sizeOf(v.Args[1]), p, y, in.Src[2])
		e.cset(ccEQ, dst)
	}
}

// atomicSwap stores y at p, and leaves the old value in dst. Without LSE:
//
//	retry: ldaxr dst, [p]
//	       stlxr w16, y, [p]
//	       cbnz  w16, retry
func (e *emitter) atomicSwap(n size, dst, p, y reg) {
	if e.cpu.LSE {
		e.ordered(opSwpal, n, y, dst, p)
		return
	}
	retry := e.Here()
	e.ordered(opLdaxr, n, zr, dst, p)
	e.storeExclusive(n, scratch, y, p, retry)
}

// atomicAdd adds y at p, and leaves the old value in dst. Without LSE there is no third
// free register, so dst takes the status of the store, and the old value is worked out again:
//
//	retry: ldaxr x16, [p]
//	       add   x16, x16, y
//	       stlxr dst, x16, [p]
//	       cbnz  dst, retry
//	       sub   dst, x16, y
func (e *emitter) atomicAdd(n size, dst, p, y reg) {
	if e.cpu.LSE {
		e.ordered(opLdaddal, n, y, dst, p)
		return
	}
	retry := e.Here()
	e.ordered(opLdaxr, n, zr, scratch, p)
	e.alu(opAdd, n, scratch, scratch, y)
	e.storeExclusive(n, dst, scratch, p, retry)
	e.alu(opSub, n, dst, scratch, y)
}

// compareAndSwap stores new at p if old is there. It leaves ccEQ in the flags if it has.
//
//	with LSE                     without
//	mov   x16, old               retry: ldaxr x16, [p]
//	casal x16, new, [p]                 cmp   x16, old
//	cmp   x16, old                      b.ne  done
//	                                    stlxr w16, new, [p]
//	                                    cbnz  w16, retry
//	                             done:
func (e *emitter) compareAndSwap(n size, p, old, new reg) {
	if e.cpu.LSE {
		e.move(scratch, old)
		e.ordered(opCasal, n, scratch, new, p)
		e.alu(opSubs, n, zr, scratch, old)
		return
	}
	retry := e.Here()
	done := e.NewLabel()
	e.ordered(opLdaxr, n, zr, scratch, p)
	e.alu(opSubs, n, zr, scratch, old)
	e.referTo(when(ccNE), done)
	e.storeExclusive(n, scratch, new, p, retry)
	e.Bind(done)
}

// storeExclusive tries to store r at p, and jumps to retry if that fails. It overwrites status.
func (e *emitter) storeExclusive(n size, status, r, p reg, retry label) {
	e.ordered(opStlxr, n, status, r, p)
	e.referTo(whenZero(4, status).not(), retry)
}

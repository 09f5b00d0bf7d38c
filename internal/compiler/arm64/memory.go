package arm64

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// memoryAt returns the memory at the address v, which is in r. If r is zr, v has a fixed base.
func (e *emitter) memoryAt(v *ir.Value, r reg) address {
	switch {
	case r != zr:
		return at(r, 0)
	case v.Op == ir.OpSlotAddr:
		return e.local(e.Code.Frame.Slots[v.Index]).plus(v.Aux)
	case v.Op == ir.OpInArgs:
		return at(sp, e.frameSize+linkSize+v.Aux)
	case v.Op == ir.OpOutArgs:
		return at(sp, linkSize+v.Aux)
	}
	return at(gReg, 0) // v is an OpG.
}

// effectiveAddress returns the memory that an access or an Offset addresses: its first
// argument, plus Aux, plus its last argument if that is an index.
func (e *emitter) effectiveAddress(in *inst) address {
	v := in.V
	m := e.memoryAt(v.Args[0], in.Src[0]).plus(v.Aux)
	if v.Flags&ir.Indexed != 0 {
		m = m.indexed(in.Src[len(v.Args)-1], v.Scale)
	}
	return m
}

// accessSize returns the number of bytes that a load or a store moves.
func accessSize(v *ir.Value) size {
	if v.Op == ir.OpStore {
		return size(v.Width.Size(v.Args[1].Type))
	}
	return size(v.Width.Size(v.Type))
}

// Memory encodes an operation on memory. For a store with a write barrier, that is the store alone.
func (e *emitter) Memory(in *inst) {
	v, dst := in.V, in.Dst
	switch v.Op {
	case ir.OpLoad:
		t := load
		if v.Width.Signed() {
			t = loadSigned32
		}
		e.transfer(t, accessSize(v), dst, e.effectiveAddress(in))
	case ir.OpStore:
		e.store(accessSize(v), in.Src[1], e.effectiveAddress(in))
	case ir.OpMove:
		to := e.memoryAt(v.Args[0], in.Src[0])
		from := e.memoryAt(v.Args[1], in.Src[1])
		e.copy(to, from, v.Sym.Layout.Size)
	case ir.OpZero:
		e.clear(e.memoryAt(v.Args[0], in.Src[0]), v.Sym.Layout.Size)
	case ir.OpDepth:
		e.load(8, dst, at(gReg, abi.GStackHi))
		e.move(temp, sp) // SP cannot be the second operand of SUB.
		e.alu(opSub, 8, dst, dst, temp)
	case ir.OpAtomicLoad, ir.OpAtomicSwap, ir.OpAtomicAdd, ir.OpAtomicCAS:
		e.atomic(in)
	default:
		panic("arm64: cannot encode " + v.Describe())
	}
}

// TestBarrier jumps if write barriers are on.
//
//	x16 = the address of runtime.writeBarrier
//	ldr  w16, [x16]
//	cbnz w16, on
func (e *emitter) TestBarrier(on label) {
	e.loadAddress(scratch, e.rt.WriteBarrier, 0)
	e.Set(abi.PCUnsafe, abi.UnsafePoint)
	e.load(4, scratch, at(scratch, 0))
	e.jumpTo(whenZero(4, scratch).not(), on)
}

// RecordStores is the slow path of a write barrier. For the one store *p = v:
//
//	ldr x16, [p]                     faults now if p is nil
//	bl  runtime.gcWriteBarrier2      x25 = room for two pointers
//	ldr x16, [p]
//	stp x16, v, [x25]
func (e *emitter) RecordStores(stores []inst) {
	for i := range stores {
		e.load(8, scratch, e.effectiveAddress(&stores[i]))
	}
	e.call(e.rt.BarrierHelper(len(stores)))
	for i := range stores {
		in := &stores[i]
		e.load(8, scratch, e.effectiveAddress(in))
		e.pair(store, scratch, in.Src[1], r25, 2*abi.PtrSize*int64(i))
	}
}

// RecordCopy is the slow path of the write barriers of a Move or a Zero. A nil check has come before that.
func (e *emitter) RecordCopy(in *inst, offsets []int64) {
	e.call(e.rt.BarrierHelper(len(offsets)))
	for i, offset := range offsets {
		// The old pointer comes from the first argument, and the new one from the second.
		for arg := range 2 {
			pointer := zr
			if arg < len(in.V.Args) {
				pointer = scratch
				e.load(8, scratch, e.memoryAt(in.V.Args[arg], in.Src[arg]).plus(offset))
			}
			e.store(8, pointer, at(r25, abi.PtrSize*int64(2*i+arg)))
		}
	}
}

// Blocks of memory are copied and cleared in chunks, through the float registers that are
// scratch. The processor splits no aligned word of a wider access, so nobody sees half a pointer.
const (
	pairSize    = 32  // the largest chunk: what two float registers hold
	maxUnrolled = 256 // a longer block takes a loop
	loopCounter = r25
)

// copy copies n bytes.
func (e *emitter) copy(dst, src address, n int64) {
	dst = e.blockBase(dst, n, scratch)
	src = e.blockBase(src, n, temp)
	e.eachChunk(n, []reg{scratch, temp}, func(width size, offset int64) {
		e.transferChunk(load, width, f30, src.plus(offset))
		e.transferChunk(store, width, f30, dst.plus(offset))
	})
}

// clear sets n bytes to zero.
func (e *emitter) clear(dst address, n int64) {
	if n == 0 {
		return
	}
	dst = e.blockBase(dst, n, scratch)
	e.zeroVector(floatScratch)
	e.eachChunk(n, []reg{scratch}, func(width size, offset int64) {
		e.transferChunk(store, width, floatScratch, dst.plus(offset))
	})
}

// blockBase returns the address m of a block of n bytes, in a form to which an instruction
// can add the offset of any chunk. If m itself will not do, or if the block takes a loop,
// it puts the address in cursor.
func (e *emitter) blockBase(m address, n int64, cursor reg) address {
	const pairReach = 1024 // of LDP and STP, which count in units of 16 bytes
	fitsScaled := m.disp%16 == 0 && m.disp >= 0 && m.disp+n <= pairReach
	fitsUnscaled := n < pairSize && fitsSigned(m.disp, unscaledBits) && fitsSigned(m.disp+n, unscaledBits)
	if n <= maxUnrolled && (fitsScaled || fitsUnscaled) {
		return m
	}
	e.lea(cursor, m)
	return at(cursor, 0)
}

// transferChunk moves width bytes between m and floatScratch, with another register for
// the second half of a pair.
func (e *emitter) transferChunk(t transfer, width size, second reg, m address) {
	if width == pairSize {
		e.pair(t, floatScratch, second, m.base, m.disp)
	} else {
		e.access(t, width, floatScratch, m)
	}
}

// eachChunk has encode cover n bytes, the largest chunks first. If the bytes are many, a
// loop advances the cursors over most of them. For 300:
//
//	      mov  x25, #4
//	loop: 32 bytes each at 0 and 32
//	      add  cursor, cursor, #64
//	      subs x25, x25, #1
//	      b.ne loop
//	      32 bytes at 0, 8 at 32, 4 at 40
func (e *emitter) eachChunk(n int64, cursors []reg, encode func(width size, offset int64)) {
	const stride = 2 * pairSize
	if n > maxUnrolled {
		e.movImm(8, loopCounter, n/stride)
		loop := e.Here()
		encode(pairSize, 0)
		encode(pairSize, pairSize)
		for _, r := range cursors {
			e.addOffset(r, r, stride)
		}
		e.addImm(opSubs, 8, loopCounter, loopCounter, 1)
		e.referTo(when(ccNE), loop)
		n %= stride
	}
	done := int64(0)
	for width := int64(pairSize); width > 0; width /= 2 {
		for ; done+width <= n; done += width {
			encode(size(width), done)
		}
	}
}

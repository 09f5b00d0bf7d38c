package arm64

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// pointee returns the memory at the address v, which is in r or else in the frame.
func (e *emitter) pointee(v *ir.Value, r reg) address {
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
	return at(gReg, 0)
}

// effective returns the memory that an access or an Offset addresses.
func (e *emitter) effective(in *inst) address {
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
	case ir.OpLoad:
		t := load
		if v.Width.Signed() {
			t = loadSigned32
		}
		e.transfer(t, accessSize(v), dst, e.effective(in))
	case ir.OpStore:
		e.store(accessSize(v), in.Src[1], e.effective(in))
	case ir.OpMove:
		e.copy(e.pointee(v.Args[0], in.Src[0]), e.pointee(v.Args[1], in.Src[1]), v.Sym.Layout.Size)
	case ir.OpZero:
		e.clear(e.pointee(v.Args[0], in.Src[0]), v.Sym.Layout.Size)
	case ir.OpDepth:
		e.load(8, dst, at(gReg, abi.GStackHi))
		e.move(temp, sp)
		e.alu(opSub, 8, dst, dst, temp)
	case ir.OpAtomicLoad, ir.OpAtomicSwap, ir.OpAtomicAdd, ir.OpAtomicCAS:
		e.atomic(in)
	default:
		panic("arm64: cannot encode " + v.Describe())
	}
}

func (e *emitter) atomic(in *inst) {
	v, dst, p, y := in.V, in.Dst, in.Src[0], in.Src[1]
	if m := e.effective(in); m != at(p, 0) {
		p = temp
		e.compute(p, m)
	}
	switch n := sizeOf(v); {
	case v.Op == ir.OpAtomicLoad:
		e.ordered(opLdar, accessSize(v), zr, dst, p)
	case v.Op == ir.OpAtomicCAS:
		e.compareAndSwap(sizeOf(v.Args[1]), p, y, in.Src[2])
		e.cset(ccEQ, dst)
	case v.Op == ir.OpAtomicSwap && e.cpu.LSE:
		e.ordered(opSwpal, n, y, dst, p)
	case v.Op == ir.OpAtomicAdd && e.cpu.LSE:
		e.ordered(opLdaddal, n, y, dst, p)
	case v.Op == ir.OpAtomicSwap:
		retry := e.Here()
		e.ordered(opLdaxr, n, zr, dst, p)
		e.storeExclusive(n, scratch, y, p, retry)
	default:
		retry := e.Here()
		e.ordered(opLdaxr, n, zr, scratch, p)
		e.alu(opAdd, n, scratch, scratch, y)
		e.storeExclusive(n, dst, scratch, p, retry)
		e.alu(opSub, n, dst, scratch, y)
	}
}

// compareAndSwap leaves ccEQ in the flags if it succeeds.
func (e *emitter) compareAndSwap(n size, p, old, new reg) {
	if e.cpu.LSE {
		e.move(scratch, old)
		e.ordered(opCasal, n, scratch, new, p)
		e.alu(opSubs, n, zr, scratch, old)
		return
	}
	retry, done := e.Here(), e.NewLabel()
	e.ordered(opLdaxr, n, zr, scratch, p)
	e.alu(opSubs, n, zr, scratch, old)
	e.refer(when(ccNE), done)
	e.storeExclusive(n, scratch, new, p, retry)
	e.Bind(done)
}

func (e *emitter) storeExclusive(n size, status, r, p reg, retry label) {
	e.ordered(opStlxr, n, status, r, p)
	e.refer(whenZero(4, status).not(), retry)
}

// Blocks of memory go through the float registers that are scratch. The
// processor splits no aligned word of a wider access.
const (
	maxUnrolled = 256
	pairSize    = 32  // what two float registers hold
	counter     = r25 // of the loop over a longer block
)

func (e *emitter) copy(dst, src address, n int64) {
	dst, src = e.within(dst, n, scratch), e.within(src, n, temp)
	e.chunks(n, []reg{scratch, temp}, func(width size, off int64) {
		e.chunk(load, width, f30, src.plus(off))
		e.chunk(store, width, f30, dst.plus(off))
	})
}

func (e *emitter) clear(dst address, n int64) {
	if n == 0 {
		return
	}
	dst = e.within(dst, n, scratch)
	e.zeroVector(floatScratch)
	e.chunks(n, []reg{scratch}, func(width size, off int64) { e.chunk(store, width, floatScratch, dst.plus(off)) })
}

// within returns m in a form from which each chunk of n bytes is one instruction
// away. That is the cursor itself if the chunks take a loop.
func (e *emitter) within(m address, n int64, cursor reg) address {
	const pairReach = 1024
	aligned := m.disp%16 == 0 && m.disp >= 0 && m.disp+n <= pairReach
	unscaled := n < pairSize && fitsSigned(m.disp, 9) && fitsSigned(m.disp+n, 9)
	if n <= maxUnrolled && (aligned || unscaled) {
		return m
	}
	e.compute(cursor, m)
	return at(cursor, 0)
}

// chunk moves width bytes between m and floatScratch, with another register for the second half of a pair.
func (e *emitter) chunk(t transfer, width size, second reg, m address) {
	if width == pairSize {
		e.pair(t, floatScratch, second, m.base, m.disp)
	} else {
		e.access(t, width, floatScratch, m)
	}
}

// chunks calls step to cover n bytes. If they are many, a loop advances the cursors over most.
func (e *emitter) chunks(n int64, cursors []reg, step func(width size, off int64)) {
	const stride = 2 * pairSize
	if n > maxUnrolled {
		e.movImm(8, counter, n/stride)
		loop := e.Here()
		step(pairSize, 0)
		step(pairSize, pairSize)
		for _, r := range cursors {
			e.offset(r, r, stride)
		}
		e.addImm(opSubs, 8, counter, counter, 1)
		e.refer(when(ccNE), loop)
		n %= stride
	}
	for done, width := int64(0), int64(pairSize); done < n; {
		if width > n-done {
			width /= 2
			continue
		}
		step(size(width), done)
		done += width
	}
}
